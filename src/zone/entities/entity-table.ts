import type { ChunkGrid } from "../../aoi/chunk-grid.js";
import type { Target } from "../contract/api.js";
import type { ZoneEntity } from "./entity.js";

/** The entities of a zone that this shard runs or sees. */
export interface EntityTable {
  /** Ghosts included. */
  readonly entities: ReadonlyMap<number, ZoneEntity>;
  /** Ghosts included. */
  readonly players: ReadonlySet<ZoneEntity>;
  readonly movingGhosts: ReadonlySet<ZoneEntity>;
  /** Those that moved or changed since the last tick. */
  readonly touched: ZoneEntity[];
  /** Those that left since the last tick. */
  readonly removed: readonly ZoneEntity[];
  readonly grid: ChunkGrid<ZoneEntity>;
  /** A player who is joining counts, and comes before a ghost of their last login. */
  find(id: number): ZoneEntity | undefined;
  /** The object that game code holds stays usable just after its entity has gone. */
  resolve(target: Target): ZoneEntity | undefined;
  add(entity: ZoneEntity): void;
  /** Refiles an entity that this shard runs, after it has moved. */
  locate(entity: ZoneEntity): void;
}
