/** A level's solid triangles, in metres, with its scale and offset applied. */
export interface LevelMesh {
  /** x, y and z of each vertex. */
  vertices: Float32Array;
  /** Three vertex indices for each triangle. */
  triangles: Uint32Array;
  /** Runs of triangles that `world.setSolid` can name. Runs may nest, and several may share a name. */
  parts: { name: string; first: number; count: number }[];
}
