import { readFileSync } from "node:fs";
import { NodeIO } from "@gltf-transform/core";
import { ALL_EXTENSIONS, EXTMeshoptCompression, KHRDracoMeshCompression } from "@gltf-transform/extensions";
import draco from "draco3dgltf";
import fc from "fast-check";
import { MeshoptEncoder } from "meshoptimizer/encoder";
import { Matrix4, Quaternion, Vector3 } from "three";
import { expect, test } from "vitest";
import { dataFile } from "../support/data.js";
import { load, loadFile, normalOf, refusal, trianglesOf } from "./fixtures.js";

const COMPONENTS = { Int8Array: 5120, Uint8Array: 5121, Int16Array: 5122, Uint16Array: 5123, Float32Array: 5126 };
const square = new Float32Array([0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 0]);
const pair = new Uint16Array([0, 1, 2, 0, 2, 3]);

/** A square metre of floor, unless told otherwise. Each array is a buffer, a view and an accessor. */
function gltf({
  arrays = [
    ["VEC3", square],
    ["SCALAR", pair],
  ],
  primitive = {},
  nodes = [{ mesh: 0 }],
  ...rest
} = {}) {
  const bytes = arrays.map(([, array]) => Buffer.from(array.buffer));
  return {
    asset: { version: "2.0" },
    buffers: bytes.map((data) => ({
      byteLength: data.length,
      uri: `data:application/octet-stream;base64,${data.toString("base64")}`,
    })),
    bufferViews: bytes.map(({ length }, buffer) => ({ buffer, byteLength: length })),
    accessors: arrays.map(([type, array, more], bufferView) => ({
      bufferView,
      type,
      componentType: COMPONENTS[array.constructor.name],
      count: array.length / (Number(type[3]) || 1),
      ...more,
    })),
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, indices: 1, ...primitive }] }],
    nodes,
    ...rest,
  };
}

const upwardArea = (level) => trianglesOf(level).reduce((sum, corners) => sum + normalOf(corners)[1], 0);
const wholeArea = (level) => trianglesOf(level).reduce((sum, corners) => sum + Math.hypot(...normalOf(corners)), 0);

test("tower-big.glb is the same with Draco, with meshopt, and as glTF with a buffer beside it", async () => {
  const file = dataFile("levels/tower-big.glb");
  const level = await loadFile(file, { scale: 8 });
  expect(level.mesh.triangles.length / 3).toBe(12_826);
  expect(level.bounds.max.y).toBeCloseTo(16.43527 * 8, 3);
  await MeshoptEncoder.ready;
  const encoders = { "draco3d.encoder": await draco.createEncoderModule(), "meshopt.encoder": MeshoptEncoder };
  const io = new NodeIO().registerExtensions(ALL_EXTENSIONS).registerDependencies(encoders);
  for (const extension of [KHRDracoMeshCompression, EXTMeshoptCompression]) {
    const document = await io.read(file);
    document.createExtension(extension).setRequired(true);
    const { json, resources } = await io.writeJSON(document, { basename: "a" });
    const renamed = JSON.stringify(json).replaceAll("EXT_meshopt", "KHR_meshopt");
    for (const files of [{ "a.glb": await io.writeBinary(document) }, { "a.gltf": renamed, ...resources }]) {
      expect(wholeArea(await load(files, { scale: 8 })) / wholeArea(level)).toBeCloseTo(1, 3);
    }
  }
  const { json, resources } = await io.writeJSON(await io.read(file), { basename: "my tower" });
  json.buffers[0].uri = "my%20tower.bin";
  const windows = `\ufeff${JSON.stringify(json, null, 1).replaceAll("\n", "\r\n")}`;
  expect((await load({ "a.gltf": windows, ...resources }, { scale: 8 })).hash).toBe(level.hash);
});

test.each([
  ["a fan without indices", { primitive: { mode: 6, indices: undefined } }],
  [
    "a strip with joins",
    {
      arrays: [
        ["VEC3", square],
        ["SCALAR", new Uint8Array([1, 1, 1, 2, 0, 3, 3])],
      ],
      primitive: { mode: 5 },
    },
  ],
  [
    "quantized positions",
    {
      arrays: [
        ["VEC3", Int16Array.from(square, (v) => v * 32767), { normalized: true }],
        ["SCALAR", pair],
      ],
      extensionsRequired: ["KHR_mesh_quantization"],
    },
  ],
  [
    "positions among other attributes",
    {
      arrays: [
        ["VEC4", new Int8Array([9, 0, 0, 0, 9, 0, 0, 1, 9, 1, 0, 1, 9, 1, 0, 0]), { type: "VEC3", byteOffset: 1 }],
        ["SCALAR", pair],
      ],
      bufferViews: [
        { buffer: 0, byteLength: 16, byteStride: 4 },
        { buffer: 1, byteLength: 12 },
      ],
    },
  ],
  [
    "sparse positions",
    {
      arrays: [
        [
          "VEC3",
          square,
          {
            bufferView: undefined,
            sparse: {
              count: 3,
              indices: { bufferView: 2, componentType: 5121 },
              values: { bufferView: 0, byteOffset: 12 },
            },
          },
        ],
        ["SCALAR", pair],
        ["SCALAR", new Uint8Array([1, 2, 3])],
      ],
    },
  ],
  [
    "textures that are missing",
    { images: [{ uri: "gone.ktx2" }], primitive: { material: 3 }, extensionsRequired: ["KHR_texture_basisu"] },
  ],
  [
    "a second scene",
    { nodes: [{ mesh: 0, scale: [5, 5, 5] }, { mesh: 0 }], scenes: [{ nodes: [0] }, { nodes: [1] }], scene: 1 },
  ],
])("a floor with %s faces up and is a square metre", async (_, changes) => {
  const level = await load({ "a.gltf": gltf(changes) });
  expect([upwardArea(level), trianglesOf(level).length]).toEqual([1, 2]);
  expect(level.bounds).toEqual({ min: { x: 0, y: 0, z: 0 }, max: { x: 1, y: 0, z: 1 } });
});

test("nested nodes and instances land where three.js puts them, and mirrored ones keep their side", async () => {
  const three = (item) => fc.tuple(item, item, item);
  const small = fc.integer({ min: -5, max: 5 });
  const pose = fc.record({
    translation: three(small),
    rotation: three(small).map((axis) => new Quaternion(...axis, 2).normalize().toArray()),
    scale: three(fc.constantFrom(-2, -1, 0.5, 3)),
  });
  const matrixOf = ({ translation, rotation, scale }) =>
    new Matrix4().compose(new Vector3(...translation), new Quaternion(...rotation), new Vector3(...scale));
  await fc.assert(
    fc.asyncProperty(pose, pose, fc.tuple(pose, pose), async (parent, child, instances) => {
      const floats = (key) => new Float32Array(instances.flatMap((instance) => instance[key]));
      const extensions = { EXT_mesh_gpu_instancing: { attributes: { TRANSLATION: 2, ROTATION: 3, SCALE: 4 } } };
      const file = gltf({
        arrays: [
          ["VEC3", square],
          ["SCALAR", pair],
          ["VEC3", floats("translation")],
          ["VEC4", floats("rotation")],
          ["VEC3", floats("scale")],
        ],
        nodes: [
          { matrix: matrixOf(parent).toArray(), children: [1] },
          { ...child, mesh: 0, extensions },
        ],
      });
      const triangles = trianglesOf(await load({ "a.gltf": file }));
      for (const [i, instance] of instances.entries()) {
        const matrix = matrixOf(parent).multiply(matrixOf(child)).multiply(matrixOf(instance));
        const [corner, above] = [0, 1].map((y) => new Vector3(1, y, 1).applyMatrix4(matrix));
        expect(Math.min(...triangles[2 * i].map((point) => corner.distanceTo(new Vector3(...point))))).toBeLessThan(
          1e-4,
        );
        expect(above.sub(corner).dot(new Vector3(...normalOf(triangles[2 * i])))).toBeGreaterThan(0);
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each([
  ...["gate-col", "gate-colonly", "gate_convcol", "gate-ConvColOnly", "gate$col", "UCX_gate", "UBX_gate_02"].map(
    (name) => [name, 2, 2],
  ),
  ["gate-col.001", 2, 0],
  ...["gate-column", "protocol", "gate-collar", "BUCX_gate"].map((name) => [name, 4, 0]),
])("beside a node named %s, %i triangles are solid and %i are the gate", async (name, solid, gate) => {
  const level = await load({
    "a.gltf": gltf({
      nodes: [
        { name: "decor", mesh: 0 },
        { name, mesh: 0 },
      ],
    }),
  });
  expect([trianglesOf(level).length, trianglesOf(level, "gate").length]).toEqual([solid, gate]);
});

test("a node's name covers its children, and level.solid picks nodes whatever their names", async () => {
  const nodes = [
    { name: "keep", mesh: 0, children: [1, 2] },
    { name: "door", mesh: 0 },
    { mesh: 0 },
    { name: "fog", mesh: 0 },
  ];
  const level = await load({ "a.gltf": gltf({ nodes }) });
  expect(["keep", "door", "fog"].map((name) => trianglesOf(level, name).length)).toEqual([6, 2, 2]);
  expect(trianglesOf(await load({ "a.gltf": gltf({ nodes }) }, { solid: ["keep"] }))).toHaveLength(6);
  expect(await refusal({ "a.gltf": gltf({ nodes }) }, { solid: ["kep"] })).toContain(
    'no node "kep", which level.solid names. It has keep, door, fog.',
  );
});

test("nodes without a mesh are markers", async () => {
  const nodes = [
    { mesh: 0, translation: [10, 0, 0], children: [1, 2] },
    { name: "den", translation: [1, 2, 3], extras: { type: "spawn", count: 3 } },
    { name: "camp", scale: [2, 1, 3], extras: { type: "area" } },
    { name: "bare", extras: "text" },
  ];
  const { markers } = await load({ "a.json": gltf({ nodes }) }, { scale: 2, offset: { y: 1 } });
  expect(markers).toEqual([
    { name: "den", type: "spawn", position: { x: 22, y: 5, z: 6 }, properties: { type: "spawn", count: 3 } },
    {
      name: "camp",
      type: "area",
      position: { x: 20, y: 1, z: 0 },
      size: { x: 8, y: 4, z: 12 },
      properties: { type: "area" },
    },
    { name: "bare", type: "", position: { x: 0, y: 1, z: 0 }, properties: {} },
  ]);
});

test.each([
  [{ asset: { version: "1.0" } }, "is glTF 1.0"],
  [{ extensionsRequired: ["ACME_mesh_zip"] }, "needs the extension ACME_mesh_zip"],
  [{ buffers: [{ uri: "gone.bin" }] }, "needs the buffer gone.bin, which does not exist"],
  [{ buffers: [{ uri: "short.bin" }] }, "its buffer short.bin is cut short at 5 of 48 bytes"],
  [{ buffers: [{ uri: "http://127.0.0.1:1/a.bin" }] }, "is not a file beside it"],
  [
    {
      arrays: [
        ["VEC3", square, { count: 5 }],
        ["SCALAR", pair],
      ],
    },
    "the accessor 0 does not fit",
  ],
  [
    {
      arrays: [
        ["VEC3", square],
        ["SCALAR", pair.with(5, 4)],
      ],
    },
    "a triangle has the vertex 4, of only 4",
  ],
  [
    {
      arrays: [
        ["VEC3", square.with(3, Number.NaN)],
        ["SCALAR", pair],
      ],
    },
    "a vertex is at NaN",
  ],
  [
    {
      arrays: [
        ["VEC3", square],
        ["SCALAR", pair, { bufferView: undefined, count: 3e9 }],
      ],
    },
    "limit of 4,000,000 solid triangles",
  ],
  [{ nodes: [{ mesh: 1 }] }, "it uses the mesh 1, of only 1"],
  [{ nodes: [{ mesh: 0, scale: "big" }] }, "nodes.0.scale is wrong"],
  [{ nodes: [{ mesh: 0, children: [0] }], scenes: [{ nodes: [0] }] }, "the node 0 is in its scene twice"],
  [{ primitive: { mode: 1 } }, "has no solid triangles"],
])("a wrong file is refused with its cause (%#)", async (changes, cause) => {
  const message = await refusal({ "a.gltf": gltf(changes), "short.bin": "short" });
  expect(message).toMatch(/^invalid_level level.file: a.gltf .*\.$/);
  expect(message).toContain(cause);
});

test("a GLB that is cut anywhere is refused", async () => {
  const whole = readFileSync(dataFile("levels/tower-big.glb"));
  for (const length of [3, 4, 19, 20, 1000, 300_000, whole.length - 1]) {
    expect(await refusal({ "a.glb": whole.subarray(0, length) })).toMatch(
      /^invalid_level level.file: a.glb is damaged/,
    );
  }
});
