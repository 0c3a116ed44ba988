import { NinegridError } from "../../game/errors.js";
import { RECORD_FORMAT } from "../../persistence/records/entity-record.js";
import type { ShardStatus } from "../../session/ports/runtime.js";
import type { ZoneSettings } from "../../zone/contract/settings.js";

export interface ZoneCard {
  /** The settings on which all shards of a zone must agree. */
  shape: Record<string, unknown>;
  columns: number;
  rows: number;
  /** Region number to its load on this shard, in players. */
  loads: Record<number, number>;
}

/** What a shard tells the others about itself, through its row in the store. */
export interface ShardCard {
  format: number;
  name: string;
  url: string;
  /** Its place in the order in which shards have started. The oldest one plans. */
  boot: number;
  state: ShardStatus["state"];
  players: number;
  /** The share of its time that ticks take. */
  tickLoad: number;
  overloaded: boolean;
  entityTypes: string[];
  zones: Record<string, ZoneCard>;
}

export function shapeOf({ world, aoi, tickMs }: ZoneSettings, regionChunks: number): ZoneCard["shape"] {
  return {
    world: [world.min.x, world.min.z, world.max.x, world.max.z],
    tickMs,
    "aoi.chunkSize": aoi.chunkSize,
    "aoi.radius": aoi.radius,
    "aoi.hysteresis": aoi.hysteresis,
    "cluster.regionChunks": regionChunks,
  };
}

export function assertCompatible(mine: ShardCard, theirs: ShardCard): void {
  const refuse = (setting: string, here: unknown, there: unknown): never => {
    const values = `${JSON.stringify(here)} here and ${JSON.stringify(there)} on the running shard ${theirs.name}`;
    throw new NinegridError(
      "incompatible_world",
      `${setting} is ${values}. Make them agree, or use another namespace.`,
    );
  };
  if (theirs.format !== RECORD_FORMAT) refuse("The stored format", RECORD_FORMAT, theirs.format);
  for (const [zone, { shape }] of Object.entries(mine.zones)) {
    for (const [key, there] of Object.entries(theirs.zones[zone]?.shape ?? {})) {
      if (JSON.stringify(shape[key]) !== JSON.stringify(there)) refuse(`${key} of the zone ${zone}`, shape[key], there);
    }
  }
}
