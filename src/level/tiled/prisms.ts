import type { LevelBuilder } from "../reading/builder.js";
import { triangulate } from "../reading/triangulate.js";
import type { Point } from "./format.js";
import type { Outline } from "./outlines.js";

/** Which cells of a rectangle are solid, row by row from its top left at `x` and `y`. */
export interface Cells extends Point {
  width: number;
  height: number;
  solid: Uint8Array;
}

const QUAD = [0, 1, 2, 0, 2, 3];

/** Raises flat shapes to walls whose faces look outwards. Lengths are in tiles, and a map's y is the level's z. */
export class Prisms {
  constructor(
    private readonly level: LevelBuilder,
    private readonly height: number,
  ) {}

  /** A rectangle that faces up. */
  slab(min: Point, max: Point, y: number): void {
    this.level.add([min.x, y, min.y, min.x, y, max.y, max.x, y, max.y, max.x, y, min.y], QUAD);
  }

  outline({ points, closed }: Outline): void {
    const next = (i: number): Point => points[(i + 1) % points.length];
    const area = closed ? points.reduce((sum, { x, y }, i) => sum + x * next(i).y - y * next(i).x, 0) : 0;
    const ring = area > 0 ? points.toReversed() : points;
    for (let i = closed ? 0 : 1; i < ring.length; i++) this.side(ring.at(i - 1) ?? ring[i], ring[i]);
    if (area === 0) return;
    const top = ring.flatMap(({ x, y }) => [x, this.height, y]);
    this.level.add(top, triangulate(top, [...ring.keys()]));
  }

  /** Only the outline gets sides, each as long as it can be, so a body that slides along a wall meets no seam. */
  cells({ x: left, y: top, width, height, solid }: Cells): void {
    const at = (x: number, y: number): number =>
      x >= 0 && x < width && y >= 0 && y < height ? solid[y * width + x] : 0;
    const point = (x: number, y: number): Point => ({ x: left + x, y: top + y });
    for (let y = 0; y <= height; y++) {
      runs(
        width,
        (x) => at(x, y - 1) - at(x, y),
        (from, to) => this.side(point(from, y), point(to, y)),
      );
    }
    for (let x = 0; x <= width; x++) {
      runs(
        height,
        (y) => at(x, y) - at(x - 1, y),
        (from, to) => this.side(point(x, from), point(x, to)),
      );
    }
    // A run that the next row repeats exactly grows downwards.
    let growing = new Map<number, { from: number; to: number; y: number }>();
    for (let y = 0; y <= height; y++) {
      const ended = growing;
      growing = new Map();
      runs(
        width,
        (x) => at(x, y),
        (from, to) => {
          const key = from * (width + 1) + to;
          growing.set(key, ended.get(key) ?? { from, to, y });
          ended.delete(key);
        },
      );
      for (const run of ended.values()) this.slab(point(run.from, run.y), point(run.to, y), this.height);
    }
  }

  /** Faces +z when it runs towards +x. */
  private side(a: Point, b: Point): void {
    this.level.add([a.x, 0, a.y, b.x, 0, b.y, b.x, this.height, b.y, a.x, this.height, a.y], QUAD);
  }
}

/** Finds each stretch on which `sign` stays 1 or -1. The ends of the second kind are given backwards. */
function runs(length: number, sign: (at: number) => number, found: (from: number, to: number) => void): void {
  let [start, current] = [0, 0];
  for (let at = 0; at <= length; at++) {
    const next = at < length ? sign(at) : 0;
    if (next === current) continue;
    if (current > 0) found(start, at);
    if (current < 0) found(at, start);
    [start, current] = [at, next];
  }
}
