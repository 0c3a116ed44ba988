import { UNBOUNDED } from "../../game/built-ins.js";
import { NinegridError } from "../../game/errors.js";
import type { Area } from "../../game/geometry.js";
import type { PartBox } from "../../movement/level/collider.js";
import { pieceBytes, piecesWithin } from "../../movement/level/pieces.js";
import { levelIdOf } from "../../zone/simulate/doorways.js";
import type { Zone } from "../../zone/zone.js";

type Args = Record<string, unknown>;

/** Metres beyond a chunk from which pieces are listed too, so that a body is never at the end of what is known. */
const PIECE_MARGIN = 2;

/** The commands with which a client learns what it needs to predict its own movement. They change nothing. */
export const SURROUNDINGS: ReadonlyMap<string, (zone: Zone, args: Args) => object> = new Map([
  ["$surroundings", surroundings],
  ["$scenery", scenery],
  ["$piece", piece],
]);

function surroundings(zone: Zone, args: Args): object {
  const { doors } = zone;
  // A client that knows nothing of levels then takes the ground to be at its feet, which is right on any floor.
  if (doors.collider.hasMesh) throw new NinegridError("not_found", "This zone has a level. Call $scenery.");
  const { ground, boxes } = chunkOf(zone, args);
  return { ground, obstacles: boxes.filter(({ part }) => !doors.isOpen(part)).map(sidesOf) };
}

function scenery(zone: Zone, args: Args): object {
  const { ground, boxes } = chunkOf(zone, args);
  const obstacles = boxes.map((box) => ({ ...sidesOf(box), part: box.part }));
  return { ground, obstacles, pieces: piecesWithin(zone.doors.collider.tree, areaOf(zone, args, PIECE_MARGIN)) };
}

function piece({ doors }: Zone, { level, piece }: Args): object {
  const triangles = level === levelIdOf(doors) ? pieceBytes(doors.collider.tree, Number(piece)) : undefined;
  if (!triangles) throw new NinegridError("not_found", "This zone has no such level, or its level no such piece.");
  return { triangles };
}

function chunkOf(zone: Zone, args: Args): { ground: Uint8Array; boxes: PartBox[] } {
  const ground = zone.map.terrain.chunkBytes(Number(args.x), Number(args.z), 0);
  return { ground, boxes: zone.doors.collider.boxes.within(areaOf(zone, args, 0)) };
}

/** What a body in a chunk can touch, and `margin` more. */
function areaOf({ settings }: Zone, args: Args, margin: number): Area {
  const { chunkSize } = settings.aoi;
  const reach = settings.movement.bodyRadius + margin;
  const [x, z] = [Number(args.x) * chunkSize, Number(args.z) * chunkSize];
  return { min: { x: x - reach, z: z - reach }, max: { x: x + chunkSize + reach, z: z + chunkSize + reach } };
}

function sidesOf({ min, max }: PartBox): object {
  return { minX: min.x, minY: min.y ?? -UNBOUNDED, minZ: min.z, maxX: max.x, maxY: max.y ?? UNBOUNDED, maxZ: max.z };
}
