import type { Vec3 } from "../game/geometry.js";
import { NavMesh } from "./nav-mesh.js";
import type { Scenery } from "./scenery.js";
import type { Effort, TileStore } from "./tile-store.js";
import { Vicinity } from "./vicinity.js";
import { locate, Way } from "./way.js";

/** For each millisecond of a tick's length. Used up, it is about a twentieth of the tick. */
const STEPS_PER_MS = 400;

export interface Searcher {
  /** Returns whether it has finished. It must not throw. */
  search(effort: Effort): boolean;
}

/** Finds ways in one zone: at once for game code, and within each tick's budget for entities. */
export class Navigator {
  readonly mesh: NavMesh;
  /** What is left of this tick's budget. */
  readonly budget: Effort = { steps: 0, waits: false };
  private readonly queue = new Set<Searcher>();
  /** A spawner, or a herd, asks about one circle many times in a row. */
  private latest: { centre: Vec3; radius: number; vicinity: Vicinity } | undefined;

  constructor(
    scenery: Scenery,
    store: TileStore,
    private readonly tickMs: number,
  ) {
    this.mesh = new NavMesh(scenery, store);
    this.budget.steps = STEPS_PER_MS * tickMs;
  }

  /** Both points are on floors. */
  findPath(from: Vec3, to: Vec3): Vec3[] | undefined {
    const corners = new Way(this.mesh, from, to).find({ steps: Infinity, waits: true });
    return corners === "none" ? undefined : corners?.map((corner) => this.onFloor(corner));
  }

  /** Undefined only if `effort` does not suffice yet. */
  randomPoint(centre: Vec3, radius: number, random: () => number, effort: Effort): Vec3 | "none" | undefined {
    const { mesh, latest } = this;
    const known =
      latest?.radius === radius && latest.vicinity.version === mesh.version && isSame(latest.centre, centre);
    let vicinity = known ? latest.vicinity : undefined;
    if (!vicinity) {
      const spot = locate(mesh, centre, effort);
      if (typeof spot !== "object") return spot;
      vicinity = new Vicinity(mesh, spot, centre, radius);
      this.latest = { centre, radius, vicinity };
    }
    return vicinity.explore(effort) ? this.onFloor(vicinity.pick(random)) : undefined;
  }

  /** Searches now if the budget allows, and otherwise in turn. */
  ask(searcher: Searcher): void {
    if (this.queue.has(searcher)) return;
    if (this.budget.steps <= 0 || !searcher.search(this.budget)) this.queue.add(searcher);
  }

  /** Renews the budget and gives it to those who wait. One who does not finish goes to the back. */
  beginTick(): void {
    const { queue, budget } = this;
    budget.steps = STEPS_PER_MS * this.tickMs;
    let turns = queue.size;
    for (const searcher of queue) {
      if (budget.steps <= 0 || turns-- === 0) break;
      queue.delete(searcher);
      if (!searcher.search(budget)) queue.add(searcher);
    }
  }

  /** The navmesh's own heights are rough. */
  private onFloor(point: Vec3): Vec3 {
    const { x, y, z } = point;
    if (!("polygon" in point)) return { x, y, z };
    const { scenery } = this.mesh;
    const margin = scenery.layout.walker.bodyHeight / 2;
    const floor = scenery.footingOf({ x, y: y + margin, z }).y;
    return { x, y: Math.abs(floor - y) < margin ? floor : y, z };
  }
}

const isSame = (a: Vec3, b: Vec3): boolean => a.x === b.x && a.y === b.y && a.z === b.z;
