import { undeclaredIn } from "../../game/stored.js";
import type { HitSize, Visibility } from "../contract/api.js";
import { type Origin, USUAL_SIZE, type ZoneEntity } from "./entity.js";
import type { Timer } from "./timers.js";

type Triple = [x: number, y: number, z: number];

/**
 * An entity as plain JSON, with everything named and nothing numbered, so that any build can read it.
 * It is the body of a stored record, a ghost and a handoff. What is usual is left out.
 */
export interface Snapshot {
  id: number;
  type: string;
  name: string;
  zone: string;
  position: Triple;
  yaw: number;
  state: Record<string, unknown>;
  hops: number;
  character?: string;
  velocity?: Triple;
  airborne?: boolean;
  maxSpeed?: number;
  animation?: string;
  owner?: number;
  visibility?: Visibility;
  overrides?: [viewer: number, visible: boolean][];
  groups?: [name: string, seeEachOther: boolean][];
  size?: HitSize;
  timers?: Timer[];
  areas?: string[];
  origin?: Origin;
  letterMarks?: [shard: string, letter: number][];
  home?: Home;
}

/** Where an entity that is in a room left the open world. */
export type Home = Pick<Snapshot, "zone" | "position" | "airborne" | "areas">;

/** The entity as it would be on leaving its room. */
export function homeward<S extends Snapshot>(snapshot: S): S {
  const { zone = "main", position = snapshot.position, airborne, areas } = snapshot.home ?? {};
  return { ...snapshot, zone, position, airborne, areas, velocity: undefined, home: undefined };
}

/** With `online` and `isNew`, which only a stored record has. */
const KNOWN_KEYS: Record<keyof Snapshot | "online" | "isNew", true> = {
  id: true,
  type: true,
  name: true,
  zone: true,
  position: true,
  yaw: true,
  state: true,
  hops: true,
  character: true,
  velocity: true,
  airborne: true,
  maxSpeed: true,
  animation: true,
  owner: true,
  visibility: true,
  overrides: true,
  groups: true,
  size: true,
  timers: true,
  areas: true,
  origin: true,
  letterMarks: true,
  home: true,
  online: true,
  isNew: true,
};

export function storedState(entity: ZoneEntity): Record<string, unknown> {
  const state = entity.kind.shape.toStored(entity.values);
  return entity.unknownFields ? { ...entity.unknownFields, ...state } : state;
}

export function snapshotOf(entity: ZoneEntity): Snapshot {
  const { body, zone } = entity;
  const snapshot: Snapshot = {
    id: entity.id,
    type: entity.kind.name,
    name: entity.name,
    zone: zone.name,
    position: [body.x, body.y, body.z],
    yaw: body.yaw,
    state: storedState(entity),
    hops: entity.hops,
  };
  if (entity.isPlayer) snapshot.character = entity.character;
  else if (entity.ownerId !== 0) snapshot.owner = entity.ownerId;
  // A player's velocity comes from its input, which no record keeps.
  if (!entity.isPlayer && (body.vx !== 0 || body.vy !== 0 || body.vz !== 0))
    snapshot.velocity = [body.vx, body.vy, body.vz];
  if (!body.grounded) snapshot.airborne = true;
  if (body.maxSpeed !== zone.settings.movement.maxSpeed) snapshot.maxSpeed = body.maxSpeed;
  if (entity.pose !== 0) snapshot.animation = entity.exposed.animation;
  if (entity.sight !== "nearby") snapshot.visibility = entity.sight;
  if (entity.overrides) snapshot.overrides = [...entity.overrides];
  if (entity.memberships) snapshot.groups = [...entity.memberships];
  if (entity.hitSize !== USUAL_SIZE) snapshot.size = entity.hitSize;
  if (entity.timers) snapshot.timers = entity.timers;
  if (entity.insideAreas) snapshot.areas = entity.insideAreas;
  if (entity.home) snapshot.home = entity.home;
  if (entity.origin) snapshot.origin = entity.origin;
  if (entity.letterMarks) snapshot.letterMarks = [...entity.letterMarks];
  return entity.unknownKeys ? { ...entity.unknownKeys, ...snapshot } : snapshot;
}

/** Sets the fields that `stored` names. Viewers hear only of those that differ. */
export function applyState(entity: ZoneEntity, stored: Record<string, unknown>): void {
  const { shape } = entity.kind;
  const { values } = shape.fromStored(stored);
  const before = entity.chunk && shape.toStored(entity.values);
  for (const { name, index } of shape.fields) {
    if (!Object.hasOwn(stored, name)) continue;
    if (before && JSON.stringify(before[name]) === JSON.stringify(stored[name])) continue;
    entity.willChange(index);
    entity.values[index] = values[index];
  }
}

export function applyPose(entity: ZoneEntity, animation: string | undefined): void {
  entity.pose = Math.max(0, entity.zone.host.catalog.animations.indexOf(animation ?? "idle"));
}

/** Makes an entity match a snapshot, in all but its chunk. */
export function applySnapshot(entity: ZoneEntity, snapshot: Snapshot): void {
  const { body, zone } = entity;
  applyState(entity, snapshot.state);
  entity.unknownFields = entity.kind.shape.fromStored(snapshot.state).unknown;
  entity.unknownKeys = undeclaredIn(KNOWN_KEYS, snapshot);
  [body.x, body.y, body.z] = snapshot.position;
  [body.vx, body.vy, body.vz] = snapshot.velocity ?? [0, 0, 0];
  body.yaw = snapshot.yaw;
  body.grounded = !snapshot.airborne;
  body.maxSpeed = snapshot.maxSpeed ?? zone.settings.movement.maxSpeed;
  applyPose(entity, snapshot.animation);
  if (snapshot.size) entity.resize(snapshot.size);
  entity.character = snapshot.character ?? "";
  entity.hops = snapshot.hops;
  entity.timers = snapshot.timers;
  entity.insideAreas = snapshot.areas;
  entity.origin = snapshot.origin;
  entity.home = snapshot.home;
  entity.letterMarks = snapshot.letterMarks && new Map(snapshot.letterMarks);
  zone.sight.update(entity, () => {
    if (!entity.isPlayer) entity.setOwner(snapshot.owner ?? 0);
    entity.sight = snapshot.visibility ?? "nearby";
    entity.overrides = snapshot.overrides && new Map(snapshot.overrides);
    entity.memberships = snapshot.groups && new Map(snapshot.groups);
  });
}
