import { NinegridError } from "../game/errors.js";
import type { Scenery } from "./scenery.js";
import type { BakedTile, Baker, TileGrid } from "./tile.js";
import { jobFor } from "./tile-job.js";

/** What may still be spent on a piece of work. */
export interface Effort {
  /** One is about the work of searching one polygon. Counting them, and not time, keeps a seeded run the same. */
  steps: number;
  /** Whether to wait for a tile to be baked. Otherwise it is asked for, and the work is left for later. */
  waits: boolean;
}

const STEPS_TO_LOOK = 15;
const NUMBERS_PER_STEP = 16;
const MOST_KEPT = 50_000;
/** Tiles that may never be needed are asked for only while the baker has fewer than this to do. */
const SHORT_BACKLOG = 64;

/** One map's baked tiles. Its rooms share them wherever their doors stand alike. */
export class TileStore {
  private readonly tiles = new Map<string, BakedTile | Error | "baking">();

  constructor(private readonly baker: Baker) {}

  get hasTimeToSpare(): boolean {
    return this.baker.backlog < SHORT_BACKLOG;
  }

  /** Without waiting, it is "asked" for the first time, and then "baking". */
  get(
    scenery: Scenery,
    grid: TileGrid,
    x: number,
    z: number,
    effort: Effort,
  ): BakedTile | "open" | "empty" | "asked" | "baking" {
    const { tiles, baker } = this;
    const area = grid.surroundingsOf(x, z);
    const key = `${x} ${z} ${scenery.openDoorsIn(area)}`;
    effort.steps -= STEPS_TO_LOOK;
    const known = tiles.get(key);
    if (!known || (effort.waits && known === "baking")) {
      const job = jobFor(scenery, grid, x, z);
      if (typeof job === "string") return job;
      effort.steps -= (job.floors.length + job.walls.length) / NUMBERS_PER_STEP;
      if (tiles.size >= MOST_KEPT) tiles.clear();
      tiles.set(key, effort.waits ? baker.bakeNow(job) : "baking");
      if (!effort.waits) baker.bakeSoon(job, (tile) => tiles.set(key, tile));
    }
    const tile = tiles.get(key) ?? "baking";
    if (!(tile instanceof Error)) return tile === "baking" && !known ? "asked" : tile;
    const where = `x ${Math.round(area.min.x)}, z ${Math.round(area.min.z)}`;
    throw new NinegridError("limit_reached", `The navmesh near ${where} cannot be built: ${tile.message}.`);
  }
}
