import type { Catalog } from "../../game/catalog.js";
import type { Room, WorldRooms } from "../contract/room-api.js";
import type { Zone } from "../zone.js";
import type { ZoneEntity } from "./entity.js";

export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** A message, event or kick with its arguments by name, so that a shard on another build can read it. */
export interface Letter {
  kind: "message" | "event" | "kick";
  name: string;
  args: Record<string, unknown>;
  from: number;
}

export type Phase = "logic" | "move" | "encode" | "share" | "send";

/** Totals since the shard started. */
export class ZoneCounters {
  readonly phaseMs: Record<Phase, number> = { logic: 0, move: 0, encode: 0, share: 0, send: 0 };
  frames = 0;
  bytes = 0;
  shows = 0;
  hides = 0;
  hookFailures = 0;
}

type Fields = Record<string, unknown>;

/** The object behind the public `Records`. */
export interface UntypedRecords {
  get(type: string, key: string): Promise<Fields | undefined>;
  update(type: string, key: string, change: (record: Fields) => void): Promise<Fields>;
  delete(type: string, key: string): Promise<void>;
}

/** What a zone needs from the shard that runs it. */
export interface ZoneHost {
  readonly catalog: Catalog;
  readonly log: Log;
  readonly counters: ZoneCounters;
  readonly records: UntypedRecords;
  /** World time in milliseconds. */
  now(): number;
  random(): number;
  mintId(): number;

  spawned(entity: ZoneEntity): void;
  despawn(entity: ZoneEntity): void;
  /** Its chunk or owner changed, so it may belong on another shard. */
  displaced(entity: ZoneEntity): void;
  /** Start of a tick: time to run the messages that wait for this zone's entities. */
  deliver(zone: Zone): void;
  /** The tick's changes are encoded, and about to go to viewers. */
  share(zone: Zone): void;

  post(target: ZoneEntity, letter: Letter): boolean;
  /** An event for other shards' players: those of a zone, or of a group in any zone. */
  broadcast(scope: { zone: string } | { group: string }, letter: Letter, except: number, source: Zone): void;
  mail(character: string, letter: Letter, keep: boolean): Promise<boolean>;
  save(entities: readonly ZoneEntity[]): Promise<void>;
  transact<R>(zone: Zone, ids: readonly number[], change: (entities: ZoneEntity[]) => R): Promise<R>;
  transfer(entity: ZoneEntity, destination: Destination): void;
  kick(player: ZoneEntity, reason: string): void;
  roomsOf(zone: Zone): WorldRooms;
}

/** What a zone that is a room tells that room. */
export interface RoomLink {
  readonly handle: Room;
  /** The player's client has just been welcomed. */
  greet(player: ZoneEntity): void;
  /** The player is about to change zone or log out. */
  leaving(player: ZoneEntity): void;
}

export interface Destination {
  zone: string;
  position: { x: number; y?: number; z: number };
  /** The trigger areas that it counts as being in already. */
  areas?: string[];
}
