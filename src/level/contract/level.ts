import type { Place, Vec3 } from "../../game/geometry.js";
import type { LevelMesh } from "../../movement/level-mesh.js";

/** A place that a level's designer marked: a Tiled object, or a glTF node without a mesh. */
export interface Marker {
  name: string;
  /** A Tiled object's class, or `type` in a node's extras. Empty if it has none. */
  type: string;
  /** The centre, on the floor. */
  position: Vec3;
  /** The sides of the upright box round it. A point has none, and a Tiled object has no `y`. */
  size?: Place;
  properties: Record<string, unknown>;
}

export interface Level {
  mesh: LevelMesh;
  markers: Marker[];
  bounds: { min: Vec3; max: Vec3 };
  /** It was raised from a map in two dimensions. */
  flat: boolean;
  /** Of the mesh and the markers, so it is the same however the file was saved. */
  hash: string;
}
