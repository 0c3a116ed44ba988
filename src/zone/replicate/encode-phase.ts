import { packVelocity, packYaw, UNITS_PER_METRE } from "../../protocol/motion-record.js";
import { encodeChanges } from "../entities/encode-state.js";
import type { ZoneEntity } from "../entities/entity.js";
import type { Zone } from "../zone.js";

/** A move holds 16 bits of position, so a longer leap than this goes as a warp. */
const LONGEST_MOVE = 256;
/** A show holds a record's age in 16 bits. */
const OLDEST_RECORD = 60_000;
const reckoned = { x: 0.5, y: 0.5, z: 0.5 };

/** Decides, once for all viewers, what is said about each entity that moved or changed. */
export function encodeChangedEntities(zone: Zone): void {
  const { tick, grid } = zone;
  // A crossing wakes and stills sleepers, so every crossing comes before any record.
  for (const entity of zone.touched) if (entity.chunk !== undefined && !entity.isGhost) zone.locate(entity);
  for (const entity of zone.touched) {
    if (entity.chunk === undefined) continue;
    const { chunk, record, steering } = entity;
    const recorded = renewRecord(zone, entity);
    if (record.velocity !== 0) chunk.movedAt = tick;

    const viewer = entity.ownerId === 0 ? undefined : (entity.viewer ?? zone.entities.get(entity.ownerId)?.viewer);
    if (entity.was !== undefined && (entity.dirtyFields !== undefined || entity.ownerChanged)) {
      entity.changeBytes = encodeChanges(entity, "public");
      const secrets = viewer && encodeChanges(entity, "owner", entity.ownerChanged);
      if (secrets) viewer.privateChanges.push(secrets);
    }
    if (steering?.ackDue) {
      steering.ackDue = false;
      viewer?.acknowledge(steering);
    }
    if (recorded || entity.changeBytes !== undefined) grid.noteChange(entity, chunk);
  }
}

/** Dead reckoning: replaces the record only if what viewers compute from it has strayed from the truth. */
function renewRecord(zone: Zone, entity: ZoneEntity): boolean {
  const { body, record } = entity;
  const { tick, settings } = zone;
  const asleep = !entity.awake && !entity.isGhost;
  const yaw = packYaw(body.yaw);
  const animation = entity.animationIndex;

  record.reckon(((tick - record.tick) * settings.tickMs) / 1000, reckoned);
  const errorSquared = (reckoned.x - body.x) ** 2 + (reckoned.y - body.y) ** 2 + (reckoned.z - body.z) ** 2;
  const stopped = asleep || (body.vx === 0 && body.vy === 0 && body.vz === 0);
  const holds =
    errorSquared <= settings.aoi.tolerance ** 2 &&
    yaw === record.yaw &&
    animation === record.animation &&
    (record.velocity === 0 || (!stopped && tick - record.tick < OLDEST_RECORD));
  if (holds && !entity.mustRecord && !entity.warped) return false;

  if (errorSquared > LONGEST_MOVE ** 2 && record.tick >= 0) entity.warped = true;
  record.tick = tick;
  record.x = Math.round(body.x * UNITS_PER_METRE) | 0;
  record.y = Math.round(body.y * UNITS_PER_METRE) | 0;
  record.z = Math.round(body.z * UNITS_PER_METRE) | 0;
  record.velocity = stopped ? 0 : packVelocity(body.vx, body.vy, body.vz);
  record.yaw = yaw;
  record.animation = animation;
  zone.history.add(entity.handle, record, entity.warped);
  return true;
}

/** Every viewer and every other shard has now heard of the tick's changes. */
export function forgetChanges(zone: Zone): void {
  for (const entity of zone.touched) {
    entity.touched = entity.mustRecord = entity.warped = entity.ownerChanged = entity.traitsChanged = false;
    entity.dirtyFields = entity.changeBytes = undefined;
  }
  zone.touched.length = 0;
}
