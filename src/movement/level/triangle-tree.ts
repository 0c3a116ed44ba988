import type { Vec3 } from "../../game/geometry.js";
import type { LevelMesh } from "../level-mesh.js";
import { type Extent, Face, type Faces } from "./face.js";

const LEAF_TRIANGLES = 6;
/** Below this depth a node is halved by count, so that no mesh makes the tree much deeper. */
const BALANCED_BELOW = 40;
/** A node is the six numbers of its box, then the node after its subtree, then its first triangle. */
const NODE = 8;
const SKIP = 6;
const FIRST = 7;

/** A subtree, which has the triangles from `first` up to `end`. */
export interface Branch {
  node: number;
  first: number;
  end: number;
}

/** A tree of boxes over a mesh's triangles. Its nodes lie in the order of a walk, so that a search needs no stack. */
export class TriangleTree {
  readonly vertices: Float32Array;
  /** For each triangle, in the tree's order: where its three corners start in `vertices`, and then its part. */
  readonly triangles: Uint32Array;
  /** After `raycast` met a triangle: whether it met its back. */
  hitBehind = false;
  #boxes: Float32Array;
  #links: Uint32Array;
  #end = 0;
  readonly #face = new Face();

  /** `parts` has a number for each of the mesh's triangles. */
  constructor(mesh: Pick<LevelMesh, "vertices" | "triangles">, parts: Uint32Array) {
    const { vertices } = mesh;
    const count = mesh.triangles.length / 3;
    this.vertices = vertices;
    this.triangles = new Uint32Array(4 * count);
    const centres = new Float32Array(3 * count);
    for (let at = 0; at < count; at++) {
      for (let corner = 0; corner < 3; corner++) this.triangles[4 * at + corner] = 3 * mesh.triangles[3 * at + corner];
      this.triangles[4 * at + 3] = parts[at];
      for (let axis = 0; axis < 3; axis++) {
        const a = vertices[this.triangles[4 * at] + axis];
        const b = vertices[this.triangles[4 * at + 1] + axis];
        const c = vertices[this.triangles[4 * at + 2] + axis];
        centres[3 * at + axis] = (Math.min(a, b, c) + Math.max(a, b, c)) / 2;
      }
    }
    this.#boxes = new Float32Array(NODE * (2 + Math.ceil(count / 2)));
    this.#links = new Uint32Array(this.#boxes.buffer);
    if (count > 0) this.#build(centres, 0, count, 0);
    // One more node tells where the last leaf's triangles end.
    this.#links[this.#end + FIRST] = count;
    this.#boxes = this.#boxes.slice(0, this.#end + NODE);
    this.#links = new Uint32Array(this.#boxes.buffer);
  }

  /** The lowest corner of a node's box, then the highest. Node 0 has the whole mesh. */
  boxOf(node: number): Float32Array {
    return this.#boxes.subarray(node, node + 6);
  }

  /** Leaves out the triangles of each part for which `open` is not 0. */
  gather(faces: Faces, open: Uint32Array | undefined): void {
    const { vertices, triangles } = this;
    const boxes = this.#boxes;
    const links = this.#links;
    const { extent } = faces;
    for (let node = 0, end = this.#end; node < end; ) {
      const skip = links[node + SKIP];
      if (!extent.meets(boxes, node)) {
        node = skip;
        continue;
      }
      node += NODE;
      if (node !== skip) continue;
      for (let at = 4 * links[node - NODE + FIRST], last = 4 * links[node + FIRST]; at < last; at += 4) {
        if (!open?.[triangles[at + 3]]) faces.offer(vertices, triangles[at], triangles[at + 1], triangles[at + 2]);
      }
    }
  }

  /** The fraction of a segment at which it first meets a triangle. */
  raycast(from: Vec3, to: Vec3, open: Uint32Array | undefined): number {
    const { vertices, triangles } = this;
    const links = this.#links;
    const face = this.#face;
    let first = Infinity;
    for (let node = 0; node < this.#end; ) {
      const skip = links[node + SKIP];
      if (!this.#isCrossed(node, from, to, Math.min(1, first))) {
        node = skip;
        continue;
      }
      node += NODE;
      if (node !== skip) continue;
      for (let at = 4 * links[node - NODE + FIRST], last = 4 * links[node + FIRST]; at < last; at += 4) {
        if (open?.[triangles[at + 3]]) continue;
        face.read(vertices, triangles[at], triangles[at + 1], triangles[at + 2]);
        const fraction = face.hit(from, to);
        if (fraction >= first) continue;
        first = fraction;
        this.hitBehind = face.hitBehind;
      }
    }
    return first;
  }

  /** The largest subtrees of at most `most` triangles that touch `extent`. They are the same for every extent. */
  branches(extent: Extent, most: number): Branch[] {
    const found: Branch[] = [];
    for (let node = 0; node < this.#end; ) {
      const branch = this.branchAt(node) as Branch;
      const near = extent.meets(this.#boxes, node);
      const small = branch.end - branch.first <= most;
      if (near && small) found.push(branch);
      node = near && !small ? node + NODE : this.#links[node + SKIP];
    }
    return found;
  }

  branchAt(node: number): Branch | undefined {
    if (node % NODE !== 0 || node >= this.#end) return undefined;
    return { node, first: this.#links[node + FIRST], end: this.#links[this.#links[node + SKIP] + FIRST] };
  }

  #isCrossed(node: number, from: Vec3, to: Vec3, until: number): boolean {
    const boxes = this.#boxes;
    let enter = 0;
    let leave = until;
    for (let axis = 0; axis < 3; axis++) {
      const start = axis === 0 ? from.x : axis === 1 ? from.y : from.z;
      const run = (axis === 0 ? to.x : axis === 1 ? to.y : to.z) - start;
      // A little wider, so that rounding loses no hit on the box's very side.
      const low = (boxes[node + axis] - 1e-6 - start) / run;
      const high = (boxes[node + axis + 3] + 1e-6 - start) / run;
      enter = Math.max(enter, Math.min(low, high));
      leave = Math.min(leave, Math.max(low, high));
    }
    return enter <= leave;
  }

  #build(centres: Float32Array, first: number, end: number, depth: number): void {
    const node = this.#end;
    this.#end += NODE;
    if (this.#end + NODE > this.#links.length) {
      const larger = new Uint32Array(2 * this.#links.length);
      larger.set(this.#links);
      this.#links = larger;
      this.#boxes = new Float32Array(larger.buffer);
    }
    if (end - first <= LEAF_TRIANGLES) this.#boundLeaf(node, first, end);
    else {
      const split = depth < BALANCED_BELOW ? this.#split(centres, first, end) : first;
      const middle = split > first && split < end ? split : (first + end) >>> 1;
      this.#build(centres, first, middle, depth + 1);
      const right = this.#end;
      this.#build(centres, middle, end, depth + 1);
      const boxes = this.#boxes;
      for (let at = 0; at < 3; at++) {
        boxes[node + at] = Math.min(boxes[node + NODE + at], boxes[right + at]);
        boxes[node + at + 3] = Math.max(boxes[node + NODE + at + 3], boxes[right + at + 3]);
      }
    }
    this.#links[node + SKIP] = this.#end;
    this.#links[node + FIRST] = first;
  }

  #boundLeaf(node: number, first: number, end: number): void {
    for (let axis = 0; axis < 3; axis++) {
      let low = Infinity;
      let high = -Infinity;
      for (let at = 4 * first; at < 4 * end; at++) {
        if (at % 4 === 3) continue;
        const value = this.vertices[this.triangles[at] + axis];
        if (value < low) low = value;
        if (value > high) high = value;
      }
      this.#boxes[node + axis] = low;
      this.#boxes[node + axis + 3] = high;
    }
  }

  /** Sorts triangles to either side of the middle of their longest axis, and returns where the second side starts. */
  #split(centres: Float32Array, first: number, end: number): number {
    let axis = 0;
    let longest = -1;
    let middle = 0;
    for (let tried = 0; tried < 3; tried++) {
      let low = Infinity;
      let high = -Infinity;
      for (let at = 3 * first + tried; at < 3 * end; at += 3) {
        if (centres[at] < low) low = centres[at];
        if (centres[at] > high) high = centres[at];
      }
      if (high - low <= longest) continue;
      axis = tried;
      longest = high - low;
      middle = (low + high) / 2;
    }
    let left = first;
    for (let right = end - 1; left <= right; ) {
      if (centres[3 * left + axis] < middle) left++;
      else if (centres[3 * right + axis] >= middle) right--;
      else {
        swap(centres, 3, left, right);
        swap(this.triangles, 4, left++, right--);
      }
    }
    return left;
  }
}

function swap(rows: Float32Array | Uint32Array, width: number, a: number, b: number): void {
  for (let at = 0; at < width; at++) {
    const held = rows[a * width + at];
    rows[a * width + at] = rows[b * width + at];
    rows[b * width + at] = held;
  }
}
