import type { LevelMesh } from "../../movement/level-mesh.js";

/** For pages that draw a level: the number of vertices, their x, y and z, and three indices a triangle, in 32-bit words. */
export function meshBytes({ vertices, triangles }: LevelMesh): Uint8Array[] {
  const parts = [Uint32Array.of(vertices.length / 3), vertices, triangles];
  return parts.map(({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength));
}
