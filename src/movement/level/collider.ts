import type { Box } from "../../game/geometry.js";
import { Boxes } from "../boxes.js";
import type { LevelMesh } from "../level-mesh.js";
import { Extent } from "./face.js";
import { TriangleTree } from "./triangle-tree.js";

export interface NamedBox extends Box {
  name?: string;
}

export interface PartBox extends Box {
  part: number;
}

/** All that has one name. */
interface Door {
  /** Runs of part numbers, each from its first up to its end. */
  runs: [first: number, end: number][];
  extent: Extent;
}

export interface LevelSolids {
  mesh: LevelMesh;
  /** Differs between any two meshes. */
  hash: string;
  /** It was raised from a map in two dimensions, so nothing belongs on top of its walls. */
  flat?: boolean;
}

const NO_LEVEL: LevelSolids = {
  mesh: { vertices: new Float32Array(), triangles: new Uint32Array(), parts: [] },
  hash: "",
};

/**
 * A map's triangles and boxes, indexed once for all its rooms. They are numbered by part: a stretch of the mesh within
 * which no named run starts or ends, or a named box. Part 0 is the boxes that have no name.
 */
export class Collider {
  readonly tree: TriangleTree;
  readonly boxes: Boxes<PartBox>;
  readonly doors = new Map<string, Door>();
  readonly parts: number;
  readonly hash: string;
  readonly flat: boolean;
  /** The height of the lowest thing that can be stood on, or Infinity. */
  readonly bottom: number;

  constructor({ mesh, hash, flat = false }: LevelSolids = NO_LEVEL, obstacles: readonly NamedBox[] = []) {
    this.hash = hash;
    this.flat = flat;
    const count = mesh.triangles.length / 3;
    const ends = mesh.parts.flatMap(({ first, count }) => [first, first + count]);
    const cuts = [...new Set([0, count, ...ends])].sort((a, b) => a - b);
    const partAt = new Map(cuts.map((cut, index) => [cut, index + 1]));
    const partOf = new Uint32Array(count);
    for (let part = 1; part < cuts.length; part++) partOf.fill(part, cuts[part - 1], cuts[part]);
    const extents = extentsOf(mesh, cuts);
    for (const { name, first, count } of mesh.parts) {
      const run = [first, first + count].map((cut) => partAt.get(cut)) as [number, number];
      this.#name(name, run, extents.slice(run[0] - 1, run[1] - 1));
    }
    let parts = cuts.length;
    const boxes = obstacles.map(({ name, min, max }) => {
      if (name === undefined) return { min, max, part: 0 };
      const extent = new Extent().set(min.x, min.y ?? -Infinity, min.z, max.x, max.y ?? Infinity, max.z);
      this.#name(name, [parts, parts + 1], [extent]);
      return { min, max, part: parts++ };
    });
    this.parts = parts;
    this.boxes = new Boxes(boxes);
    this.tree = new TriangleTree(mesh, partOf);
    const lowest = count > 0 ? this.tree.boxOf(0)[1] : Infinity;
    this.bottom = boxes.reduce((low, { max }) => Math.min(low, max.y ?? Infinity), lowest);
  }

  get hasMesh(): boolean {
    return this.tree.triangles.length > 0;
  }

  #name(name: string, run: [number, number], extents: Extent[]): void {
    const door = this.doors.get(name) ?? { runs: [], extent: new Extent() };
    this.doors.set(name, door);
    door.runs.push(run);
    for (const { minX, minY, minZ, maxX, maxY, maxZ } of extents) {
      include(door.extent, minX, minY, minZ);
      include(door.extent, maxX, maxY, maxZ);
    }
  }
}

/** The box of the triangles between each cut and the next. */
function extentsOf({ vertices, triangles }: LevelMesh, cuts: number[]): Extent[] {
  return cuts.slice(1).map((end, index) => {
    const extent = new Extent();
    for (let at = 3 * cuts[index]; at < 3 * end; at++) {
      const corner = 3 * triangles[at];
      include(extent, vertices[corner], vertices[corner + 1], vertices[corner + 2]);
    }
    return extent;
  });
}

function include(extent: Extent, x: number, y: number, z: number): void {
  const { minX, minY, minZ, maxX, maxY, maxZ } = extent;
  extent.set(
    Math.min(minX, x),
    Math.min(minY, y),
    Math.min(minZ, z),
    Math.max(maxX, x),
    Math.max(maxY, y),
    Math.max(maxZ, z),
  );
}
