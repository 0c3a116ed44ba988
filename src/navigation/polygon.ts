import type { Ground, Vec2, Vec3 } from "../game/geometry.js";
import { WALL } from "./tile.js";

/** Square metres. A point this close to an edge is on it. */
export const SLACK = 1e-7;

/** The stretch of an edge by which a body leaves for another polygon. Left and right are as it sees them. */
export interface Link {
  to: Polygon;
  leftX: number;
  leftZ: number;
  rightX: number;
  rightZ: number;
}

/** A point on the navmesh. */
export interface Spot extends Vec3 {
  polygon: Polygon;
}

export interface Tile {
  x: number;
  z: number;
  /** Metres by which a polygon's height may differ from that of its floor, or of a neighbour on the same floor. */
  tolerance: number;
  polygons: Polygon[];
  /** Each polygon's least and greatest X, then Z, side by side so that they are quick to scan. */
  bounds: number[];
}

/** Negative if (x, z) is to the right of the line from a to b. */
export function sideOf(ax: number, az: number, bx: number, bz: number, x: number, z: number): number {
  return (bx - ax) * (z - az) - (bz - az) * (x - ax);
}

export function distanceBetween(a: Vec2, b: Vec2): number {
  return Math.sqrt((a.x - b.x) ** 2 + (a.z - b.z) ** 2);
}

/** A convex piece of floor, anywhere on which a body's centre can be. */
export class Polygon {
  /** Found when a search first leaves it, which is what makes the next tiles be built. */
  links: Link[] | undefined = undefined;
  /** The latest search to reach it, and the number of that search's visit. */
  search = 0;
  visit = 0;
  /** Its only way out is the way in. */
  readonly isDeadEnd: boolean;
  readonly minX: number = Infinity;
  readonly minZ: number = Infinity;
  readonly maxX: number = -Infinity;
  readonly maxZ: number = -Infinity;

  /** `corners` has X and Z of each, with the inside to the right. `across` is as in `BakedTile`. */
  constructor(
    readonly tile: Tile,
    readonly corners: readonly number[],
    readonly across: readonly number[],
    readonly floor: Ground,
  ) {
    this.isDeadEnd = across.filter((beyond) => beyond !== WALL).length === 1 && across.some((beyond) => beyond >= 0);
    for (let at = 0; at < corners.length; at += 2) {
      this.minX = Math.min(this.minX, corners[at]);
      this.maxX = Math.max(this.maxX, corners[at]);
      this.minZ = Math.min(this.minZ, corners[at + 1]);
      this.maxZ = Math.max(this.maxZ, corners[at + 1]);
    }
  }

  contains(x: number, z: number): boolean {
    const { corners } = this;
    if (x < this.minX - SLACK || x > this.maxX + SLACK || z < this.minZ - SLACK || z > this.maxZ + SLACK) return false;
    for (let at = 0, last = corners.length - 2; at < corners.length; last = at, at += 2) {
      if (sideOf(corners[last], corners[last + 1], corners[at], corners[at + 1], x, z) > SLACK) return false;
    }
    return true;
  }

  spotAt(x: number, z: number): Spot {
    return { x, y: this.floor.heightAt(x, z), z, polygon: this };
  }

  nearestTo(point: Vec2): Spot {
    if (this.contains(point.x, point.z)) return this.spotAt(point.x, point.z);
    const { corners } = this;
    let nearest = { x: Infinity, z: Infinity };
    for (let at = 0, last = corners.length - 2; at < corners.length; last = at, at += 2) {
      const onEdge = nearestOnSegment(corners[last], corners[last + 1], corners[at], corners[at + 1], point);
      if (distanceBetween(onEdge, point) < distanceBetween(nearest, point)) nearest = onEdge;
    }
    return this.spotAt(nearest.x, nearest.z);
  }
}

export function nearestOnSegment(ax: number, az: number, bx: number, bz: number, { x, z }: Vec2): Vec2 {
  const dx = bx - ax;
  const dz = bz - az;
  const along = Math.max(0, Math.min(1, ((x - ax) * dx + (z - az) * dz) / (dx * dx + dz * dz) || 0));
  return { x: ax + along * dx, z: az + along * dz };
}

/** The heights of a baked polygon. */
export class Surface implements Ground {
  constructor(
    private readonly triangles: Float32Array,
    private readonly first: number,
    private readonly end: number,
    private readonly origin: Vec2,
  ) {}

  /** By the triangle that the point is furthest inside, as rounding can leave it just outside all of them. */
  heightAt(worldX: number, worldZ: number): number {
    const t = this.triangles;
    const x = worldX - this.origin.x;
    const z = worldZ - this.origin.z;
    let height = t[this.first + 1];
    let deepest = -Infinity;
    for (let at = this.first; at < this.end && deepest < 0; at += 9) {
      const area = sideOf(t[at], t[at + 2], t[at + 3], t[at + 5], t[at + 6], t[at + 8]);
      if (Math.abs(area) < 1e-5) continue;
      const a = sideOf(t[at + 3], t[at + 5], t[at + 6], t[at + 8], x, z) / area;
      const b = sideOf(t[at + 6], t[at + 8], t[at], t[at + 2], x, z) / area;
      const depth = Math.min(a, b, 1 - a - b);
      if (depth <= deepest) continue;
      deepest = depth;
      height = a * t[at + 1] + b * t[at + 4] + (1 - a - b) * t[at + 7];
    }
    return height;
  }
}
