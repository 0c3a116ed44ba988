import type { Ground, Vec2, Vec3 } from "../game/geometry.js";
import { WALL } from "./tile.js";

/** Square metres. A point this close to an edge is on it. */
export const SLACK = 1e-7;

/** The stretch of an edge by which a body leaves for another polygon. Left and right are as it sees them. */
export class Link {
  /** `left` and `right` are where each end's X and Z are in `points`. */
  constructor(
    readonly to: Polygon,
    private readonly points: readonly number[],
    private readonly left = 0,
    private readonly right = 2,
  ) {}

  get leftX(): number {
    return this.points[this.left];
  }

  get leftZ(): number {
    return this.points[this.left + 1];
  }

  get rightX(): number {
    return this.points[this.right];
  }

  get rightZ(): number {
    return this.points[this.right + 1];
  }
}

/** A point on the navmesh. */
export interface Spot extends Vec3 {
  polygon: Polygon;
}

/** Holds its polygons' numbers. In a field, each fraction would be one more object for the garbage collector to move. */
export interface Tile {
  x: number;
  z: number;
  /** Metres by which a polygon's height may differ from that of its floor, or of a neighbour on the same floor. */
  tolerance: number;
  polygons: Polygon[];
  /** X and Z of each polygon's corners, with its inside to the right. */
  corners: number[];
  /** One for each corner, as in `BakedTile`. */
  across: number[];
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
  /** Where its numbers start and end in the tile's `corners`, and start in its `bounds`. */
  readonly first: number;
  readonly end: number;
  private readonly boundsAt: number;

  /** Adds its `corners` and `across` to the tile's. */
  constructor(
    readonly tile: Tile,
    corners: readonly number[],
    across: readonly number[],
    readonly floor: Ground,
  ) {
    this.isDeadEnd = across.filter((beyond) => beyond !== WALL).length === 1 && across.some((beyond) => beyond >= 0);
    this.first = tile.corners.length;
    this.end = tile.corners.push(...corners);
    this.boundsAt = tile.bounds.length;
    tile.across.push(...across);
    for (let axis = 0; axis < 2; axis++) {
      let least = Infinity;
      let greatest = -Infinity;
      for (let at = axis; at < corners.length; at += 2) {
        least = Math.min(least, corners[at]);
        greatest = Math.max(greatest, corners[at]);
      }
      tile.bounds.push(least, greatest);
    }
  }

  get corners(): number[] {
    return this.tile.corners.slice(this.first, this.end);
  }

  /** Its least and greatest X, then Z. */
  get bounds(): number[] {
    return this.tile.bounds.slice(this.boundsAt, this.boundsAt + 4);
  }

  /** Where the corner after the one at `at` is in the tile's `corners`. */
  after(at: number): number {
    return at + 2 < this.end ? at + 2 : this.first;
  }

  contains(x: number, z: number): boolean {
    const { first, end, boundsAt } = this;
    const { corners, bounds } = this.tile;
    if (x < bounds[boundsAt] - SLACK || x > bounds[boundsAt + 1] + SLACK) return false;
    if (z < bounds[boundsAt + 2] - SLACK || z > bounds[boundsAt + 3] + SLACK) return false;
    for (let at = first, last = end - 2; at < end; last = at, at += 2) {
      if (sideOf(corners[last], corners[last + 1], corners[at], corners[at + 1], x, z) > SLACK) return false;
    }
    return true;
  }

  spotAt(x: number, z: number): Spot {
    return { x, y: this.floor.heightAt(x, z), z, polygon: this };
  }

  nearestTo(point: Vec2): Spot {
    if (this.contains(point.x, point.z)) return this.spotAt(point.x, point.z);
    const { corners } = this.tile;
    let nearest = { x: Infinity, z: Infinity };
    for (let at = this.first, last = this.end - 2; at < this.end; last = at, at += 2) {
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
