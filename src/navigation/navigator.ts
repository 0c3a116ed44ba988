import type { Vec3 } from "../game/geometry.js";
import { NavMesh } from "./nav-mesh.js";
import type { Scenery } from "./scenery.js";
import type { Effort, TileStore } from "./tile-store.js";
import { Vicinity } from "./vicinity.js";
import { Way } from "./way.js";
import { locate } from "./whereabouts.js";

/** Entities' searches may take this share of a tick, up to a limit in milliseconds. */
const SHARE_OF_TICK = 0.05;
const MOST_MS = 10;
/** They are also counted in steps, which bounds them on a test's clock, as that stands still in a tick. */
const STEPS_PER_MS = 16_000;
/** The clock is read after this many. */
const STEPS_PER_SLICE = 2500;

export interface Searcher {
  /** Returns whether it has finished. It must not throw. */
  search(effort: Effort): boolean;
}

/** Finds ways in one zone: at once for game code, and within each tick's budget for entities. */
export class Navigator {
  readonly mesh: NavMesh;
  private msLeft = 0;
  private stepsLeft = 0;
  private readonly queue = new Set<Searcher>();
  /** A spawner, or a herd, asks about one circle many times in a row. */
  private latest: { centre: Vec3; radius: number; vicinity: Vicinity } | undefined;

  constructor(
    scenery: Scenery,
    store: TileStore,
    private readonly tickMs: number,
    private readonly now: () => number,
  ) {
    this.mesh = new NavMesh(scenery, store);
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

  /** Searches now if the tick's budget allows, and otherwise in turn. */
  ask(searcher: Searcher): void {
    if (!this.queue.has(searcher) && !this.serve(searcher)) this.queue.add(searcher);
  }

  /** Renews the budget and gives it to those who wait. One who does not finish goes to the back. */
  beginTick(): void {
    const { queue } = this;
    this.msLeft = Math.min(MOST_MS, SHARE_OF_TICK * this.tickMs);
    this.stepsLeft = STEPS_PER_MS * this.msLeft;
    let turns = queue.size;
    for (const searcher of queue) {
      if (this.isSpent || turns-- === 0) break;
      queue.delete(searcher);
      if (!this.serve(searcher)) queue.add(searcher);
    }
  }

  private get isSpent(): boolean {
    return this.msLeft <= 0 || this.stepsLeft <= 0;
  }

  private serve(searcher: Searcher): boolean {
    while (!this.isSpent) {
      const slice = { steps: STEPS_PER_SLICE, waits: false };
      const startedAt = this.now();
      const finished = searcher.search(slice);
      this.msLeft -= this.now() - startedAt;
      this.stepsLeft -= STEPS_PER_SLICE - slice.steps;
      // With steps to spare, it is waiting for a tile.
      if (finished || slice.steps > 0) return finished;
    }
    return false;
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
