import type { Area } from "../../game/geometry.js";
import { Extent } from "./face.js";
import { ENTRY_WORDS, TRIANGLE_WORDS } from "./streaming.js";
import type { TriangleTree } from "./triangle-tree.js";

/** Raise this when the same mesh would be cut into other pieces, since clients keep them. */
export const PIECE_FORMAT = 1;
/** A piece is a subtree, so however dense a level is, a reply is small and no triangle is sent twice. */
const MOST_TRIANGLES = 512;

export function piecesWithin(tree: TriangleTree, { min, max }: Area): Uint8Array {
  const branches = tree.branches(new Extent().set(min.x, -Infinity, min.z, max.x, Infinity, max.z), MOST_TRIANGLES);
  const floats = new Float32Array(ENTRY_WORDS * branches.length);
  const words = new Uint32Array(floats.buffer);
  for (const [index, { node }] of branches.entries()) {
    floats.set(tree.boxOf(node), ENTRY_WORDS * index);
    words[ENTRY_WORDS * (index + 1) - 1] = node;
  }
  return new Uint8Array(floats.buffer);
}

export function pieceBytes(tree: TriangleTree, piece: number): Uint8Array | undefined {
  const branch = tree.branchAt(piece);
  if (!branch || branch.end - branch.first > MOST_TRIANGLES) return undefined;
  const { vertices, triangles } = tree;
  const floats = new Float32Array(TRIANGLE_WORDS * (branch.end - branch.first));
  const words = new Uint32Array(floats.buffer);
  for (let at = 0, from = 4 * branch.first; at < floats.length; from++) {
    if (from % 4 === 3) words[at++] = triangles[from];
    else for (let axis = 0; axis < 3; axis++) floats[at++] = vertices[triangles[from] + axis];
  }
  return new Uint8Array(floats.buffer);
}
