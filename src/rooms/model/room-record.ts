import { z } from "zod";
import type { Properties, RoomIdentity, RoomListing, RoomPlayer, RoomSettings } from "../../game/room-types.js";
import type { Step } from "../../persistence/contract/store.js";
import { encodeRecord, parseVersioned } from "../../persistence/records/entity-record.js";
import { type Spawner, spawnerSchema } from "../../zone/simulate/spawners.js";
import { listed } from "./properties.js";

/** One row for each room, by name. Its owner is the room's host. */
export const ROOMS = "rooms";
/** The names of the rooms that a shard hosts, so that others can find them if it dies. */
export const hostedBy = (shard: string): string => `hosted:${shard}`;

export interface Seat {
  character: string;
  /** The player's id; 0 while the seat is only reserved. */
  id: number;
  name: string;
  properties: Properties;
  groups: string[];
  /** World time at which the seat is freed. Absent while its player is in the room. */
  until?: number;
  /** The server wants the player brought in. */
  summoned?: boolean;
}

export interface RaisedEvent {
  from: number;
  name: string;
  args: Record<string, unknown>;
}

/** All of a room but its entities: the body of its row, and of its move to another shard. */
export interface RoomRecord extends RoomIdentity {
  /** Names the request that made the room, so that a repeat of it is not told that the name is taken. */
  token: string;
  phase: "new" | "live" | "closing";
  settings: RoomSettings;
  properties: Properties;
  /** Players in the order of joining, and reservations. */
  seats: Seat[];
  cache: RaisedEvent[];
  /** The names that `world.setSolid` has opened. */
  openDoors?: string[];
  spawners?: Spawner[];
}

const properties = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));
/** Loose, so that what a newer build stored is kept. */
const recordSchema: z.ZodType<RoomRecord> = z.looseObject({
  id: z.string(),
  name: z.string(),
  zone: z.string(),
  lobby: z.string(),
  token: z.string(),
  phase: z.enum(["new", "live", "closing"]),
  settings: z.looseObject({
    open: z.boolean(),
    visible: z.boolean(),
    maxPlayers: z.int(),
    scene: z.string(),
    started: z.boolean(),
    master: z.int(),
  }),
  properties,
  seats: z.array(
    z.looseObject({
      character: z.string(),
      id: z.int(),
      name: z.string(),
      properties,
      groups: z.array(z.string()),
      until: z.number().optional(),
      summoned: z.boolean().optional(),
    }),
  ),
  cache: z.array(z.looseObject({ from: z.int(), name: z.string(), args: z.record(z.string(), z.unknown()) })),
  openDoors: z.array(z.string()).optional(),
  spawners: z.array(spawnerSchema).optional(),
});

export function decodeRoom(name: string, text: string): RoomRecord {
  return parseVersioned(`room:${name}`, text, recordSchema);
}

/** A zone's name has no slash, so an id both marks an entity as being in a room and leads to the room's row. */
export const roomId = (zone: string, serial: number, name: string): string => `${zone}/${serial}/${name}`;

export function parseRoomId(id: string): { zone: string; name: string } | undefined {
  const [zone, serial, ...name] = id.split("/");
  return serial === undefined ? undefined : { zone, name: name.join("/") };
}

export const playerOf = ({ id, name, properties }: Seat): RoomPlayer => ({ id, name, properties });

export function listingOf({ id, name, zone, lobby, seats, settings, properties }: RoomRecord): RoomListing {
  const { maxPlayers, open, started } = settings;
  return { id, name, zone, lobby, players: seats.length, maxPlayers, open, started, properties: listed(properties) };
}

export function putSteps(record: RoomRecord, host: string, ifMine: boolean): Step[] {
  return [
    { op: "put", table: ROOMS, key: record.name, owner: host, value: encodeRecord(record), ifMine },
    { op: "put", table: hostedBy(host), key: record.name, owner: "", value: "" },
  ];
}

export const unlistRoomStep = (name: string, host: string): Step => ({
  op: "delete",
  table: hostedBy(host),
  key: name,
});

export function deleteSteps(name: string, host: string, ifMine: boolean): Step[] {
  return [{ op: "delete", table: ROOMS, key: name, ifMine }, unlistRoomStep(name, host)];
}
