import { TOUCH } from "../contacts.js";
import type { Face, Faces } from "./face.js";
import { type Band, type Figure, SKIN } from "./figure.js";

/** What is under and over a body at one spot. Each answer is a closed form, so no fall is too fast. */
export class Column {
  /** Where its feet would come to rest; -Infinity over a drop. */
  floor = 0;
  /** The walkable ground that a step is measured from. If the feet are on it, `highestTread` may find a higher one. */
  base = 0;
  /** Whether a face passes through it. */
  pierced = false;
  /** From its axis to the point that it would rest on. */
  contactX = 0;
  contactZ = 0;
  /** The slope there if that is within a face, and 0 on an edge. */
  contactSlope = 0;
  /** The same three for the latest `#peak`. */
  #peakX = 0;
  #peakZ = 0;
  #peakSlope = 0;
  #highest = 0;
  #x = 0;
  #z = 0;

  constructor(
    private readonly figure: Figure,
    private readonly faces: Faces,
    private readonly band: Band,
  ) {}

  /** `terrain` is the ground's height if that is under the body, or else -Infinity. */
  measure(x: number, z: number, terrain: number): void {
    const { list, count } = this.faces;
    const { band } = this;
    const { radius, walkable, taper } = this.figure;
    this.#x = x;
    this.#z = z;
    this.floor = this.base = terrain;
    this.pierced = false;
    this.contactX = this.contactZ = this.contactSlope = 0;
    // What is right under the feet comes first, since it rules out most other faces.
    for (let at = 0; at < count; at++) {
      const face = list[at];
      if (!face.isNear(x, z, 0) || !face.covers(x, z)) continue;
      const height = face.heightAt(x, z);
      if (height > band.knee(face.slope) + TOUCH) continue;
      if (height > this.floor) this.floor = height;
      if (height > this.base && face.slope <= walkable) this.base = height;
    }
    for (let at = 0; at < count; at++) {
      const face = list[at];
      if (face.maxY <= this.floor || face.minY >= band.head) continue;
      const gap = Math.max(face.minX - x, x - face.maxX, face.minZ - z, z - face.maxZ, 0);
      if (gap >= radius - SKIN) continue;
      // The body's underside rises faster than a gentle face does.
      if (face.slope <= taper && face.heightAt(x, z) - (taper - face.slope) * gap <= this.floor + TOUCH) continue;
      this.#rest(face);
    }
    if (this.floor > this.base) this.base = this.highestTread(x, this.floor, z, this.base);
  }

  /** The highest walkable ground under any part of a body that is clear at (x, y, z), if that is above `least`. */
  highestTread(x: number, y: number, z: number, least: number): number {
    const { list, count } = this.faces;
    const { radius, walkable, taper, tread } = this.figure;
    this.#x = x;
    this.#z = z;
    let highest = least;
    for (let at = 0; at < count; at++) {
      const face = list[at];
      const { slope } = face;
      if (slope > walkable || face.maxY + slope * tread <= highest || !face.isNear(x, z, radius - tread)) continue;
      if (face.heightAt(x, z) + slope * radius <= highest + TOUCH) continue;
      const top = this.#peak(face, radius - tread, 0, 1);
      if (top <= y + taper * radius) highest = Math.max(highest, top + slope * tread);
    }
    return highest;
  }

  /** After `measure`: the lowest thing over the body's head, or `limit` if that is lower. */
  ceiling(limit: number): number {
    const { list, count } = this.faces;
    const { head } = this.band;
    const reach = this.figure.radius - SKIN;
    const x = this.#x;
    const z = this.#z;
    const above = this.pierced ? this.floor : head - 2 * TOUCH;
    let lowest = limit;
    for (let at = 0; at < count; at++) {
      const face = list[at];
      if (face.minY >= lowest || face.maxY < above || !face.isNear(x, z, reach)) continue;
      const underside = -this.#peak(face, reach, 0, -1);
      if (underside >= head - 2 * TOUCH) lowest = Math.min(lowest, underside);
      // A body that was put down with a face through it still does not rise past that face.
      else if (face.covers(x, z) && face.heightAt(x, z) > this.floor + TOUCH) lowest = Math.min(lowest, head);
    }
    return lowest;
  }

  #rest(face: Face): void {
    const reach = this.figure.radius - SKIN;
    const height = this.#peak(face, reach, this.figure.taper, 1);
    if (height > this.band.knee(face.slope) + TOUCH) {
      this.pierced ||= -this.#peak(face, reach, 0, -1) < this.band.head - 2 * TOUCH;
    } else if (height > this.floor) {
      this.floor = height;
      this.contactX = this.#peakX;
      this.contactZ = this.#peakZ;
      this.contactSlope = this.#peakSlope;
    }
  }

  /** The most that `up * height - taper * distance` comes to on a face, within `reach` of the axis. */
  #peak(face: Face, reach: number, taper: number, up: number): number {
    const { slope } = face;
    const x = this.#x;
    const z = this.#z;
    if (slope !== Infinity) {
      const uphill = slope > taper ? (up * reach) / slope : 0;
      this.#peakX = face.slopeX * uphill;
      this.#peakZ = face.slopeZ * uphill;
      this.#peakSlope = slope;
      if (face.covers(x + this.#peakX, z + this.#peakZ)) {
        return up * face.heightAt(x, z) + Math.max(0, slope - taper) * reach;
      }
    }
    this.#highest = -Infinity;
    this.#peakSlope = 0;
    const { ax, ay, az, bx, by, bz, cx, cy, cz } = face;
    this.#climbEdge(ax - x, up * ay, az - z, bx - ax, up * (by - ay), bz - az, reach, taper);
    this.#climbEdge(bx - x, up * by, bz - z, cx - bx, up * (cy - by), cz - bz, reach, taper);
    this.#climbEdge(cx - x, up * cy, cz - z, ax - cx, up * (ay - cy), az - cz, reach, taper);
    return this.#highest;
  }

  /** For the edge from (x, y, z) by (dx, dy, dz), seen from the axis. The other edges have both ends of an upright one. */
  #climbEdge(x: number, y: number, z: number, dx: number, dy: number, dz: number, reach: number, taper: number): void {
    const squared = dx * dx + dz * dz;
    const cross = x * dz - z * dx;
    const room = reach * reach * squared - cross * cross;
    if (room <= 0) return;
    const nearest = -(x * dx + z * dz) / squared;
    const half = Math.sqrt(room) / squared;
    const first = Math.max(0, nearest - half);
    const last = Math.min(1, nearest + half);
    if (first > last) return;
    const flatter = taper * taper * squared - dy * dy;
    let share = dy > 0 ? last : first;
    if (flatter > 0) {
      share = Math.max(first, Math.min(last, nearest + (dy * Math.abs(cross)) / (squared * Math.sqrt(flatter))));
    }
    const atX = x + dx * share;
    const atZ = z + dz * share;
    const height = y + dy * share - taper * Math.sqrt(atX * atX + atZ * atZ);
    if (height <= this.#highest) return;
    this.#highest = height;
    this.#peakX = atX;
    this.#peakZ = atZ;
  }
}
