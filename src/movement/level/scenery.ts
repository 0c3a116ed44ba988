import type { Area, Ground, Vec3 } from "../../game/geometry.js";
import type { Bounds, Solids } from "../boxes.js";
import { Faces } from "./face.js";

/** The triangles of a level that are solid now. */
export interface Triangles {
  /** Offers `faces` at least those within its extent. */
  gather(faces: Faces): void;
  /** The fraction of a segment at which it first meets one, or Infinity. */
  raycast(from: Vec3, to: Vec3): number;
}

/** All that stops a body. The server has a zone's whole scenery, and a client what is near its player. */
export interface Scenery {
  ground: Ground;
  /** Where the ground is missing. */
  holes: readonly Area[];
  boxes: Solids;
  triangles: Triangles;
}

/** The hole of a zone that has no terrain. */
export const EVERYWHERE: Area = { min: { x: -1e9, z: -1e9 }, max: { x: 1e9, z: 1e9 } };

const column = new Faces();

/** The height of the highest triangle at or under a point, or -Infinity. */
export function triangleUnder(triangles: Triangles, { x, y, z }: Vec3): number {
  column.extent.set(x, -Infinity, z, x, y, z);
  column.count = 0;
  triangles.gather(column);
  let floor = -Infinity;
  for (let at = 0; at < column.count; at++) {
    const face = column.list[at];
    if (face.covers(x, z) && face.heightAt(x, z) <= y) floor = Math.max(floor, face.heightAt(x, z));
  }
  return floor;
}

export function inHole({ holes }: Scenery, x: number, z: number): boolean {
  for (const { min, max } of holes) if (x > min.x && x < max.x && z > min.z && z < max.z) return true;
  return false;
}

/** The terrain's height, or -Infinity where there is none. */
export function terrainAt(scenery: Scenery, x: number, z: number): number {
  return inHole(scenery, x, z) ? -Infinity : scenery.ground.heightAt(x, z);
}

/** A box's twelve triangles, wound outwards. Bits 0, 1 and 2 of a corner choose the far side on X, Y and Z. */
const BOX_FACES = [
  0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4, 2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6,
];
const corners = new Float64Array(24);

export function offerBox(faces: Faces, box: Bounds): void {
  // An unbounded box is cut off just outside the extent.
  const bottom = Math.max(box.bottom, faces.extent.minY - 1);
  const top = Math.min(box.top, faces.extent.maxY + 1);
  if (bottom > top) return;
  for (let corner = 0; corner < 8; corner++) {
    corners[3 * corner] = corner & 1 ? box.maxX : box.minX;
    corners[3 * corner + 1] = corner & 2 ? top : bottom;
    corners[3 * corner + 2] = corner & 4 ? box.maxY : box.minY;
  }
  for (let at = 0; at < BOX_FACES.length; at += 3) {
    faces.offer(corners, 3 * BOX_FACES[at], 3 * BOX_FACES[at + 1], 3 * BOX_FACES[at + 2]);
  }
}
