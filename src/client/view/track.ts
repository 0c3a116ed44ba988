import type { Quaternion } from "../../game/fields.js";
import type { Vec3 } from "../../game/geometry.js";
import { type Motion, type Replica, reckon } from "./replica.js";

const HISTORY_MS = 3000;
const MAX_EXTRAPOLATION_MS = 250;
/** An entity that a fresh view shows this far from where it was believed to be has teleported meanwhile. */
const WARP_METRES = 8;

/** Where an entity is drawn, before any correction is eased in. */
export interface Placement {
  position: Vec3;
  yaw: number;
  /** Differs on the two sides of a teleport. */
  leg: number;
}

interface Key {
  readonly fromMs: number;
  readonly motion: Motion;
  readonly leg: number;
  readonly animation: string;
  readonly quaternions: Record<string, Quaternion>;
}

/** An entity's last few seconds. A key is kept only for a tick that changed something; those between are reckoned. */
export class Track {
  #keys: Key[] = [];

  record(entity: Replica, timeMs: number, fresh: boolean): void {
    const { motion, animation } = entity;
    const last = this.#keys.at(-1);
    const quaternions = quaternionsOf(entity);
    const turned = Object.keys(quaternions).some((name) => quaternions[name] !== last?.quaternions[name]);
    if (last?.motion === motion && !turned) return;
    let leg = last?.leg ?? 0;
    if (last && last.motion !== motion) {
      if (motion.warp || (fresh && distance(reckon(last.motion, timeMs), entity.position) > WARP_METRES)) leg++;
    }
    // After a welcome a tick may repeat or fall, and the new word on it replaces the old.
    this.#keys = this.#keys.filter((key) => key.fromMs < timeMs);
    this.#keys.push({ fromMs: timeMs, motion, leg, animation, quaternions });
    while (this.#keys.length > 1 && this.#keys[1].fromMs < timeMs - HISTORY_MS) this.#keys.shift();
  }

  /** Blends the ticks on either side of `timeMs`, or runs on a little from `latestMs` if the later is overdue. */
  at(timeMs: number, tickMs: number, latestMs: number): Placement & Pick<Key, "animation" | "quaternions"> {
    const boundedMs = Math.min(timeMs, latestMs + MAX_EXTRAPOLATION_MS);
    const startMs = Math.floor(boundedMs / tickMs) * tickMs;
    const share = (boundedMs - startMs) / tickMs;
    const before = this.#keyAt(startMs);
    const next = this.#keyAt(startMs + tickMs);
    const after = next.leg === before.leg ? next : before;
    const from = reckon(before.motion, Math.max(startMs, before.motion.atMs));
    const to = reckon(after.motion, Math.max(startMs + tickMs, after.motion.atMs));
    const quaternions: Record<string, Quaternion> = {};
    for (const [name, end] of Object.entries(after.quaternions)) {
      quaternions[name] = slerp(before.quaternions[name] ?? end, end, share);
    }
    return {
      position: {
        x: from.x + (to.x - from.x) * share,
        y: from.y + (to.y - from.y) * share,
        z: from.z + (to.z - from.z) * share,
      },
      yaw: turn(0, before.motion.yaw + turn(before.motion.yaw, after.motion.yaw) * share),
      leg: before.leg,
      animation: (share < 0.5 ? before : after).animation,
      quaternions,
    };
  }

  #keyAt(timeMs: number): Key {
    return this.#keys.findLast((key) => key.fromMs <= timeMs) ?? this.#keys[0];
  }
}

function quaternionsOf({ shape, state }: Replica): Record<string, Quaternion> {
  const found: Record<string, Quaternion> = {};
  for (const { name, field } of shape.fields) {
    if (field.kind === "quaternion" && state[name]) found[name] = state[name] as Quaternion;
  }
  return found;
}

export function distance(a: Vec3, b: Vec3): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

/** The signed angle of the shorter way from one yaw to another. */
export function turn(from: number, to: number): number {
  return to - from - 2 * Math.PI * Math.round((to - from) / (2 * Math.PI));
}

function slerp(a: Quaternion, b: Quaternion, share: number): Quaternion {
  const dot = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
  const angle = Math.acos(Math.min(1, Math.abs(dot)));
  const weight = (part: number): number => (angle < 1e-3 ? part : Math.sin(part * angle) / Math.sin(angle));
  const ofA = weight(1 - share);
  // q and -q are one rotation; the nearer of the two is the short way round.
  const ofB = dot < 0 ? -weight(share) : weight(share);
  return { x: a.x * ofA + b.x * ofB, y: a.y * ofA + b.y * ofB, z: a.z * ofA + b.z * ofB, w: a.w * ofA + b.w * ofB };
}
