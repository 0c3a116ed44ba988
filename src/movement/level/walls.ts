import { TOUCH } from "../contacts.js";
import type { Face, Faces } from "./face.js";
import type { Band, Figure } from "./figure.js";

/** A path that turns towards a wall by less than this for each metre runs along it. */
const PARALLEL = 1e-9;

/** The outlines, seen from above, of whatever is between a body's knee and its head. It meets them as a circle. */
export class Walls {
  /** After `sweep` or `nearest` found a wall: the direction from the body into it. */
  normalX = 0;
  normalZ = 0;
  /** Each edge's two ends, as x and z from the body. */
  #edges = new Float64Array(256);
  #size = 0;
  /** The x and z of one outline's corners. */
  readonly #outline = new Float64Array(18);
  #corners = 0;
  #free = 0;
  #facing = 0;

  constructor(
    private readonly figure: Figure,
    private readonly faces: Faces,
    private readonly band: Band,
  ) {}

  /** Finds the walls that a body at (x, z) could touch within `metres`. */
  collect(x: number, z: number, metres: number): void {
    const { list, count } = this.faces;
    const reach = metres + this.figure.radius;
    const head = this.band.head - TOUCH;
    const lowestKnee = this.band.knee(0);
    this.#size = 0;
    for (let at = 0; at < count; at++) {
      const face = list[at];
      if (face.maxY <= lowestKnee || face.minY >= head || !face.isNear(x, z, reach)) continue;
      const knee = this.band.knee(face.slope);
      if (face.maxY > knee) this.#trace(face, x, z, knee, head);
    }
  }

  /** How far the body can go in a direction of length 1, up to `metres`. If it is too near a wall it can still leave. */
  sweep(dx: number, dz: number, metres: number): number {
    const edges = this.#edges;
    const { radius } = this.figure;
    this.#free = metres;
    this.#facing = Infinity;
    for (let at = 0; at < this.#size; at += 4) {
      const x = edges[at];
      const z = edges[at + 1];
      const ex = edges[at + 2] - x;
      const ez = edges[at + 3] - z;
      const aside = x * dz - z * dx;
      const otherAside = aside + ex * dz - ez * dx;
      const inner = radius - TOUCH;
      if ((aside >= inner && otherAside >= inner) || (aside <= -inner && otherAside <= -inner)) continue;
      // Where the body first touches the edge's line tells which part of the edge it meets.
      const length = Math.sqrt(ex * ex + ez * ez);
      if (length > TOUCH) {
        const side = x * ez - z * ex < 0 ? -1 : 1;
        const nx = (side * ez) / length;
        const nz = (-side * ex) / length;
        const approach = nx * dx + nz * dz;
        const gap = x * nx + z * nz - radius;
        if (gap > -TOUCH && approach <= PARALLEL) continue;
        const travel = gap > 0 ? gap / approach : 0;
        const along = ((dx * travel - x) * ex + (dz * travel - z) * ez) / length;
        if (along >= 0 && along <= length) {
          if (approach > PARALLEL) this.#meet(travel, nx, nz, approach);
          continue;
        }
        if (along > length) {
          this.#meetCorner(x + ex, z + ez, dx, dz);
          continue;
        }
      }
      this.#meetCorner(x, z, dx, dz);
    }
    return this.#free;
  }

  /** The distance from the body's axis to the nearest wall. */
  nearest(): number {
    const edges = this.#edges;
    let least = Infinity;
    for (let at = 0; at < this.#size; at += 4) {
      const ex = edges[at + 2] - edges[at];
      const ez = edges[at + 3] - edges[at + 1];
      const share = Math.max(0, Math.min(1, -(edges[at] * ex + edges[at + 1] * ez) / (ex * ex + ez * ez) || 0));
      const x = edges[at] + ex * share;
      const z = edges[at + 1] + ez * share;
      const distance = Math.sqrt(x * x + z * z);
      if (distance >= least) continue;
      least = distance;
      const length = Math.sqrt(ex * ex + ez * ez);
      this.normalX = distance > TOUCH ? x / distance : ez / length || 0;
      this.normalZ = distance > TOUCH ? z / distance : -ex / length || 0;
    }
    return least;
  }

  #meetCorner(x: number, z: number, dx: number, dz: number): void {
    const { radius } = this.figure;
    const ahead = x * dx + z * dz;
    const aside = x * dz - z * dx;
    if (ahead <= PARALLEL || Math.abs(aside) >= radius - TOUCH) return;
    const travel = Math.max(0, ahead - Math.sqrt(radius * radius - aside * aside));
    const left = ahead - travel;
    const distance = Math.sqrt(left * left + aside * aside);
    this.#meet(travel, (x - dx * travel) / distance, (z - dz * travel) / distance, left / distance);
  }

  /** Of several walls that it touches already, the one most in its way counts, whatever their order. */
  #meet(travel: number, nx: number, nz: number, facing: number): void {
    const metres = travel < TOUCH ? 0 : travel;
    if (metres > this.#free || (metres === this.#free && facing <= this.#facing)) return;
    this.#free = metres;
    this.#facing = facing;
    this.normalX = nx;
    this.normalZ = nz;
  }

  #trace(face: Face, x: number, z: number, knee: number, head: number): void {
    const { ax, ay, az, bx, by, bz, cx, cy, cz } = face;
    this.#corners = 0;
    this.#cut(ax - x, ay, az - z, bx - ax, by, bz - az, knee, head);
    this.#cut(bx - x, by, bz - z, cx - bx, cy, cz - bz, knee, head);
    this.#cut(cx - x, cy, cz - z, ax - cx, ay, az - cz, knee, head);
    const outline = this.#outline;
    const end = this.#corners;
    if (face.slope !== Infinity) {
      for (let at = 0, before = end - 2; at < end; before = at, at += 2) this.#addEdge(before, at);
      return;
    }
    // An upright face's outline is one line.
    const axis = face.maxX - face.minX > face.maxZ - face.minZ ? 0 : 1;
    let first = 0;
    let last = 0;
    for (let at = 2; at < end; at += 2) {
      if (outline[at + axis] < outline[first + axis]) first = at;
      if (outline[at + axis] > outline[last + axis]) last = at;
    }
    this.#addEdge(first, last);
  }

  /** Adds the ends of the part of an edge, from height `y` to `toY`, that lies in the band. */
  #cut(x: number, y: number, z: number, dx: number, toY: number, dz: number, knee: number, head: number): void {
    if ((y < knee && toY < knee) || (y > head && toY > head)) return;
    const outline = this.#outline;
    const enters = y < knee ? (knee - y) / (toY - y) : y > head ? (head - y) / (toY - y) : 0;
    outline[this.#corners++] = x + dx * enters;
    outline[this.#corners++] = z + dz * enters;
    if (toY >= knee && toY <= head) return;
    const leaves = ((toY < knee ? knee : head) - y) / (toY - y);
    outline[this.#corners++] = x + dx * leaves;
    outline[this.#corners++] = z + dz * leaves;
  }

  #addEdge(from: number, to: number): void {
    if (this.#size === this.#edges.length) {
      const larger = new Float64Array(2 * this.#size);
      larger.set(this.#edges);
      this.#edges = larger;
    }
    const edges = this.#edges;
    edges[this.#size++] = this.#outline[from];
    edges[this.#size++] = this.#outline[from + 1];
    edges[this.#size++] = this.#outline[to];
    edges[this.#size++] = this.#outline[to + 1];
  }
}
