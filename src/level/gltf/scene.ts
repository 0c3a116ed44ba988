import { MathUtils, type mat4, type vec3, type vec4 } from "@gltf-transform/core";
import type { Marker } from "../contract/level.js";
import { IDENTITY, type LevelBuilder, MAX_TRIANGLES, type Matrix } from "../reading/builder.js";
import { checkSolidNames, isCollisionName, partNames } from "../reading/solid-names.js";
import { checkLimit, damaged } from "../reading/source.js";
import { decodeAccessors } from "./accessors.js";
import { checkGltf, type Gltf, type GltfNode, item, type Primitive, splitGlb } from "./format.js";

const [TRIANGLES, STRIP] = [4, 5];

type Numbers = (accessor: number) => ArrayLike<number>;

interface Placed {
  node: GltfNode;
  matrix: Matrix;
  /** Points and lines are left out. */
  surfaces: (Primitive & { attributes: { POSITION: number } })[];
  /** Whether `level.solid` or a collision name picks it out. */
  picked: boolean;
  children: Placed[];
}

export function readGlb(file: string, bytes: Buffer, solid: string[] | undefined, level: LevelBuilder): Promise<void> {
  const { json, binary } = splitGlb(bytes);
  return readGltf(file, json, binary, solid, level);
}

export async function readGltf(
  file: string,
  json: unknown,
  binary: Buffer | undefined,
  solid: string[] | undefined,
  level: LevelBuilder,
): Promise<void> {
  const gltf = checkGltf(json);
  const { roots, all } = placeNodes(gltf, solid);
  checkSolidNames(
    solid,
    all.map(({ node }) => node.name),
    "node",
  );
  const meshes = all.filter(({ surfaces }) => surfaces.length > 0);
  const picked = meshes.filter((placed) => placed.picked);
  const solids = new Set(solid || picked.length > 0 ? picked : meshes);
  const primitives = [...new Set([...solids].flatMap(({ surfaces }) => surfaces))];
  const numbers = await decodeAccessors(file, gltf, binary, accessorsOf(gltf, solids), primitives);

  const add = (placed: Placed): void => {
    const { node, matrix, surfaces, children } = placed;
    const first = level.triangleCount;
    if (node.mesh === undefined) level.mark(markerOf(placed));
    for (const surface of solids.has(placed) ? surfaces : []) {
      const points = numbers(surface.attributes.POSITION);
      const corners = cornersOf(surface, points.length / 3, numbers);
      for (const instance of instancesOf(node, numbers)) level.add(points, corners, multiply(matrix, instance));
    }
    children.forEach(add);
    level.name(partNames(node.name), first);
  };
  roots.forEach(add);
}

/** The nodes of the default scene, or of the whole file if it has none. */
function placeNodes(gltf: Gltf, solid: string[] | undefined): { roots: Placed[]; all: Placed[] } {
  const all = new Map<number, Placed>();
  const place = (at: number, parent: Matrix, handedDown: boolean): Placed => {
    if (all.has(at)) throw damaged(`the node ${at} is in its scene twice`);
    const node = item(gltf.nodes, at, "node");
    const mesh = node.mesh === undefined ? undefined : item(gltf.meshes, node.mesh, "mesh");
    const surfaces = (mesh?.primitives ?? []).filter(
      (primitive): primitive is Placed["surfaces"][0] =>
        primitive.mode >= TRIANGLES && primitive.attributes.POSITION !== undefined,
    );
    const named = solid ? solid.includes(node.name) : isCollisionName(node.name) || isCollisionName(mesh?.name ?? "");
    const matrix = multiply(parent, node.matrix ?? compose(node.translation, node.rotation, node.scale));
    const placed: Placed = { node, matrix, surfaces, picked: named || handedDown, children: [] };
    all.set(at, placed);
    // A collision name is about one mesh. Optimisers move that to a child, and leave the name behind.
    const handsDown = placed.picked && (solid !== undefined || !mesh);
    placed.children = node.children.map((child) => place(child, matrix, handsDown));
    return placed;
  };
  const children = new Set(gltf.nodes.flatMap((node) => node.children));
  const orphans = [...gltf.nodes.keys()].filter((at) => !children.has(at));
  const tops = gltf.scenes.length > 0 ? item(gltf.scenes, gltf.scene, "scene").nodes : orphans;
  return { roots: tops.map((at) => place(at, IDENTITY, false)), all: [...all.values()] };
}

/** Also counts the triangles, so that too many are refused before any is decoded. */
function accessorsOf(gltf: Gltf, solids: Set<Placed>): Set<number> {
  const wanted = new Set<number>();
  const want = (at: number | undefined, type: string): number | undefined => {
    if (at === undefined) return undefined;
    const accessor = item(gltf.accessors, at, "accessor");
    if (accessor.type !== type) throw damaged(`the accessor ${at} is ${accessor.type} where ${type} is needed`);
    wanted.add(at);
    return accessor.count;
  };
  let triangles = 0;
  for (const { node, surfaces } of solids) {
    const { TRANSLATION, ROTATION, SCALE } = node.extensions?.EXT_mesh_gpu_instancing?.attributes ?? {};
    const counts = new Set([want(TRANSLATION, "VEC3"), want(ROTATION, "VEC4"), want(SCALE, "VEC3")]);
    counts.delete(undefined);
    if (counts.size > 1) throw damaged(`the instances of the node ${node.name} differ in number`);
    const [instances = 1] = counts;
    for (const { attributes, indices, mode } of surfaces) {
      const points = want(attributes.POSITION, "VEC3") ?? 0;
      const corners = want(indices, "SCALAR") ?? points;
      triangles += instances * Math.max(1, mode === TRIANGLES ? corners / 3 : corners - 2);
    }
  }
  checkLimit(triangles, MAX_TRIANGLES, "solid triangles");
  return wanted;
}

function cornersOf({ indices, mode, extensions }: Primitive, points: number, numbers: Numbers): ArrayLike<number> {
  const order = indices === undefined ? new Uint32Array(points).map((_, i) => i) : numbers(indices);
  // Draco gives back a list, whatever went in.
  if (mode === TRIANGLES || extensions?.KHR_draco_mesh_compression) return order;
  const corners = new Uint32Array(3 * Math.max(0, order.length - 2));
  for (let i = 0; i < order.length - 2; i++) {
    const [a, b, c] = mode === STRIP ? [i, i + 1 + (i % 2), i + 2 - (i % 2)] : [0, i + 1, i + 2];
    corners.set([order[a], order[b], order[c]], 3 * i);
  }
  return corners;
}

function* instancesOf(node: GltfNode, numbers: Numbers): Generator<Matrix> {
  const { TRANSLATION, ROTATION, SCALE } = node.extensions?.EXT_mesh_gpu_instancing?.attributes ?? {};
  const [moves, turns, scales] = [TRANSLATION, ROTATION, SCALE].map((at) => (at === undefined ? at : numbers(at)));
  const count = turns ? turns.length / 4 : ((moves ?? scales)?.length ?? 3) / 3;
  for (let i = 0; i < count; i++) {
    const part = (values: ArrayLike<number> | undefined, length: number): number[] | undefined =>
      values && Array.from({ length }, (_, axis) => values[length * i + axis]);
    yield compose(part(moves, 3), part(turns, 4), part(scales, 3));
  }
}

/** An area is the cube from -1 to 1 that Blender draws for an empty. Any other node is a point. */
function markerOf({ node: { name, extras }, matrix: m }: Placed): Marker {
  const type = typeof extras.type === "string" ? extras.type : "";
  const [x, y, z] = [0, 1, 2].map((row) => 2 * (Math.abs(m[row]) + Math.abs(m[4 + row]) + Math.abs(m[8 + row])));
  const size = type === "area" ? { x, y, z } : undefined;
  return { name, type, position: { x: m[12], y: m[13], z: m[14] }, size, properties: extras };
}

function compose(translation = [0, 0, 0], rotation = [0, 0, 0, 1], scale = [1, 1, 1]): Matrix {
  return MathUtils.compose(translation as vec3, rotation as vec4, scale as vec3, [...IDENTITY] as mat4);
}

function multiply(a: Matrix, b: Matrix): Matrix {
  return IDENTITY.map((_, i) => {
    const [row, column] = [i % 4, i - (i % 4)];
    return a[row] * b[column] + a[4 + row] * b[column + 1] + a[8 + row] * b[column + 2] + a[12 + row] * b[column + 3];
  });
}
