import type { Ground, Vec3 } from "../game/geometry.js";
import { type Bounds, type Solids, segmentHitsBox } from "./boxes.js";
import { BODY_HEIGHT } from "./contacts.js";

/** Metres between looks at the ground along a ray; more on a ray longer than MAX_SAMPLES of them. */
const SAMPLE = 0.5;
const MAX_SAMPLES = 8192;
/** Metres under the ground that a ray must go, so that one along the surface is clear. */
const DEPTH = 1e-3;
/** Metres that a real path may stray from the straight line between two reported positions. */
export const SLACK = 0.5;

export function rayHitsObstacles(obstacles: Solids, from: Vec3, to: Vec3): number {
  let first = Infinity;
  for (const box of obstacles.around(from, to, 0))
    first = Math.min(first, segmentHitsBox(from, to, box, box.bottom, box.top));
  return first;
}

/** Looks no further than the fraction `until`. */
export function rayHitsGround(ground: Ground, from: Vec3, to: Vec3, until: number): number {
  const dx = to.x - from.x;
  const dy = to.y - from.y;
  const dz = to.z - from.z;
  const depthAt = (fraction: number): number =>
    ground.heightAt(from.x + dx * fraction, from.z + dz * fraction) - (from.y + dy * fraction);
  if (depthAt(0) > DEPTH) return 0;
  const samples = Math.min(MAX_SAMPLES, Math.max(1, Math.ceil((Math.sqrt(dx * dx + dz * dz) * until) / SAMPLE)));
  for (let sample = 1; sample <= samples; sample++) {
    let below = (until * sample) / samples;
    if (!(depthAt(below) > DEPTH)) continue;
    let above = (until * (sample - 1)) / samples;
    for (let halvings = 0; halvings < 24; halvings++) {
      const middle = (above + below) / 2;
      if (depthAt(middle) > 0) below = middle;
      else above = middle;
    }
    return above;
  }
  return Infinity;
}

/** Whether a reported move passes through an obstacle, even allowing for a path that bent round a corner or jumped. */
export function moveIsBlocked(obstacles: Solids, from: Vec3, to: Vec3): boolean {
  // A body that starts inside a box may walk out of it.
  const boxes = obstacles.around(from, to, SLACK).filter((box) => bodyHits([box], from, from) === Infinity);
  const fraction = bodyHits(boxes, from, to);
  if (fraction === Infinity) return false;
  const dx = to.x - from.x;
  const dz = to.z - from.z;
  const run = Math.sqrt(dx * dx + dz * dz);
  if (run === 0) return true;
  // The bend is tried where the line meets the box and a little further on, where a clipped corner would be.
  for (const along of [fraction, Math.min(1, fraction + SLACK / 2 / run), Math.min(1, fraction + SLACK / run)]) {
    for (const aside of [SLACK / run, -SLACK / run]) {
      const via = {
        x: from.x + dx * along - dz * aside,
        y: from.y + (to.y - from.y) * along,
        z: from.z + dz * along + dx * aside,
      };
      if (bodyHits(boxes, from, via) === Infinity && bodyHits(boxes, via, to) === Infinity) return false;
    }
  }
  return true;
}

function bodyHits(boxes: Bounds[], from: Vec3, to: Vec3): number {
  let first = Infinity;
  for (const box of boxes) {
    first = Math.min(first, segmentHitsBox(from, to, box, box.bottom - BODY_HEIGHT + SLACK, box.top - SLACK));
  }
  return first;
}
