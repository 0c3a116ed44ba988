import type { Vec2, Vec3 } from "../../game/geometry.js";
import { segmentHitsCylinder, sphereTouchesCylinder } from "../../movement/hit-shapes.js";
import type { Physics } from "../../movement/physics.js";
import type { Filter, HitFilter, RayHit } from "../contract/api.js";
import { idOf } from "../contract/checks.js";
import type { TickState } from "../contract/tick-state.js";
import type { ZoneEntity } from "../entities/entity.js";
import type { EntityTable } from "../entities/entity-table.js";
import type { WithHost } from "../entities/host.js";
import type { History } from "./history.js";

/** A rewound test finds targets that have since moved up to this fast, in metres a second. */
const FASTEST_TARGET = 100;

export interface NearZone extends TickState, Pick<EntityTable, "grid">, WithHost<"catalog"> {}

export type HitZone = NearZone &
  Pick<EntityTable, "entities"> &
  WithHost<"now"> & {
    readonly physics: Physics;
    readonly history: Pick<History, "positionAt">;
    readonly widestRadius: number;
  };

/** Visits whatever may stand within `reach` of the box with corners `a` and `b`. */
function visitAround(
  zone: NearZone,
  [a, b]: [Vec2, Vec2],
  reach: number,
  { type, except }: Filter<string>,
  visit: (entity: ZoneEntity) => void,
): void {
  const { chunkSize, hysteresis } = zone.settings.aoi;
  const kind = type === undefined ? undefined : zone.host.catalog.entities.get(type);
  const exceptId = except === undefined ? 0 : idOf(except);
  const low = (p: number, q: number): number => Math.floor((Math.min(p, q) - reach - hysteresis) / chunkSize);
  const high = (p: number, q: number): number => Math.floor((Math.max(p, q) + reach + hysteresis) / chunkSize);
  const offer = (entity: ZoneEntity): void => {
    if ((kind === undefined || entity.kind === kind) && entity.id !== exceptId) visit(entity);
  };
  zone.grid.scan({ x: low(a.x, b.x), z: low(a.z, b.z) }, { x: high(a.x, b.x), z: high(a.z, b.z) }, (chunk) => {
    if (type === undefined || type === "player") chunk.clients.forEach(offer);
    if (type !== "player") chunk.serverEntities.forEach(offer);
  });
}

export function near(zone: NearZone, centre: Vec2, radius: number, filter: Filter<string>): ZoneEntity[] {
  const found: ZoneEntity[] = [];
  visitAround(zone, [centre, centre], radius, filter, (entity) => {
    if (squaredDistance(entity, centre) <= radius * radius) found.push(entity);
  });
  return found.sort((a, b) => squaredDistance(a, centre) - squaredDistance(b, centre));
}

export function nearest(zone: NearZone, centre: Vec2, radius: number, filter: Filter<string>): ZoneEntity | undefined {
  let found: ZoneEntity | undefined;
  let least = radius * radius;
  visitAround(zone, [centre, centre], radius, filter, (entity) => {
    const squared = squaredDistance(entity, centre);
    if (squared > least || (found && squared === least)) return;
    found = entity;
    least = squared;
  });
  return found;
}

function squaredDistance({ body }: ZoneEntity, { x, z }: Vec2): number {
  return (body.x - x) ** 2 + (body.z - z) ** 2;
}

/** The time that a player's client claims to have drawn, held within the rewind cap. */
export function viewTimeOf(zone: HitZone, playerId: number): number {
  const claimed = zone.entities.get(playerId)?.viewer?.viewTime ?? zone.time;
  return Math.min(zone.time, Math.max(claimed, zone.host.now() - zone.settings.movement.maxRewindMs));
}

export interface HitQuery extends Filter<string> {
  /** Never hit. */
  shooter: number;
  /** World time to rewind targets to, or undefined for where they are. */
  time: number | undefined;
  /** How thick the ray is. */
  radius: number;
}

export function hitQuery(zone: HitZone, { seenBy, type, except }: HitFilter<string>): HitQuery {
  const shooter = seenBy === undefined ? 0 : idOf(seenBy);
  return { type, except, shooter, radius: 0, time: shooter === 0 ? undefined : viewTimeOf(zone, shooter) };
}

function visitTargets(
  zone: HitZone,
  corners: [Vec2, Vec2],
  query: HitQuery,
  visit: (entity: ZoneEntity, base: Vec3) => void,
): void {
  const { time } = query;
  const travel = time === undefined ? 0 : (Math.max(0, zone.time - time) / 1000) * FASTEST_TARGET;
  visitAround(zone, corners, query.radius + zone.widestRadius + travel, query, (entity) => {
    if (entity.id !== query.shooter)
      visit(entity, time === undefined ? entity.body : zone.history.positionAt(entity, time));
  });
}

export function raycast(zone: HitZone, from: Vec3, to: Vec3, query: HitQuery): RayHit<ZoneEntity> | undefined {
  let first = zone.physics.raycast(from, to);
  let entity: ZoneEntity | undefined;
  const { radius } = query;
  visitTargets(zone, [from, to], query, (target, { x, y, z }) => {
    const size = target.hitSize;
    const share = segmentHitsCylinder(
      from,
      to,
      { x, y: y - radius, z },
      size.radius + radius,
      size.height + 2 * radius,
    );
    if (share >= first) return;
    first = share;
    entity = target;
  });
  if (first > 1) return undefined;
  const [x, y, z] = [(to.x - from.x) * first, (to.y - from.y) * first, (to.z - from.z) * first];
  return { entity, position: { x: from.x + x, y: from.y + y, z: from.z + z }, distance: Math.hypot(x, y, z) };
}

export function overlap(zone: HitZone, centre: Vec3, query: HitQuery): ZoneEntity[] {
  const found: ZoneEntity[] = [];
  visitTargets(zone, [centre, centre], query, (target, base) => {
    const { radius, height } = target.hitSize;
    if (sphereTouchesCylinder(centre, query.radius, base, radius, height)) found.push(target);
  });
  return found;
}
