import { z } from "zod";
import { checked, damaged, FileFault } from "../reading/source.js";

const GEOMETRY_EXTENSIONS =
  /^(KHR_draco_mesh_compression|(EXT|KHR)_meshopt_compression|KHR_mesh_quantization|EXT_mesh_gpu_instancing)$/;
/** These change how a level looks or sounds, but not where its triangles are. */
const LOOKS = /material|texture|image|light|technique|animation|audio|visibility|xmp|metadata|physics|shape/i;

const index = z.int().min(0);
const offset = index.default(0);
const numbers = (length: number) => z.array(z.number()).length(length).optional();
const list = <T extends z.ZodType>(item: T) => z.array(item).default([]);
const name = z.string().catch("");
const position = z.object({ POSITION: index.optional() });
const component = z.literal([5120, 5121, 5122, 5123, 5125, 5126]);
const range = { buffer: index, byteOffset: offset, byteLength: index };
const meshopt = z.looseObject({ ...range, count: index, byteStride: index }).optional();

const accessor = z.object({
  bufferView: index.optional(),
  byteOffset: offset,
  componentType: component,
  normalized: z.boolean().default(false),
  count: index,
  type: z.enum(["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]),
  sparse: z
    .object({
      count: index,
      indices: z.object({ bufferView: index, byteOffset: offset, componentType: component }),
      values: z.object({ bufferView: index, byteOffset: offset }),
    })
    .optional(),
});

const primitive = z.object({
  attributes: position,
  indices: index.optional(),
  mode: index.max(6).default(4),
  extensions: z
    .object({ KHR_draco_mesh_compression: z.object({ bufferView: index, attributes: position }).optional() })
    .optional(),
});

const instancing = z.object({
  attributes: z.object({ TRANSLATION: index.optional(), ROTATION: index.optional(), SCALE: index.optional() }),
});

const node = z.object({
  name,
  mesh: index.optional(),
  children: list(index),
  matrix: numbers(16),
  translation: numbers(3),
  rotation: numbers(4),
  scale: numbers(3),
  extras: z.record(z.string(), z.unknown()).catch({}),
  extensions: z.object({ EXT_mesh_gpu_instancing: instancing.optional() }).optional(),
});

/** What shapes a level. All else is dropped, so no texture, material or animation can stop it from loading. */
const gltf = z.object({
  scene: index.default(0),
  scenes: list(z.object({ nodes: list(index) })),
  nodes: list(node),
  meshes: list(z.object({ name, primitives: list(primitive) })),
  accessors: list(accessor),
  bufferViews: list(
    z.object({
      ...range,
      byteStride: index.optional(),
      extensions: z.object({ EXT_meshopt_compression: meshopt, KHR_meshopt_compression: meshopt }).optional(),
    }),
  ),
  buffers: list(z.object({ uri: z.string().optional() })),
});

const header = z.object({ asset: z.object({ version: z.coerce.string() }), extensionsRequired: list(z.string()) });

export type Gltf = z.output<typeof gltf>;
export type GltfNode = z.output<typeof node>;
export type Primitive = z.output<typeof primitive>;

export function checkGltf(json: unknown): Gltf {
  const { asset, extensionsRequired } = checked(header, json);
  if (!/^2\b/.test(asset.version)) throw wrongVersion(asset.version);
  const unknown = extensionsRequired.find((name) => !GEOMETRY_EXTENSIONS.test(name) && !LOOKS.test(name));
  if (unknown) throw new FileFault(`needs the extension ${unknown}, which is not supported. Export it without.`);
  return checked(gltf, json);
}

export function splitGlb(bytes: Buffer): { json: unknown; binary: Buffer } {
  if (bytes.length < 20) throw damaged(`it is cut short at ${bytes.length} bytes`);
  const [version, length, jsonLength] = [4, 8, 12].map((at) => bytes.readUInt32LE(at));
  if (version !== 2) throw wrongVersion(version);
  if (bytes.length < length) throw damaged(`it is cut short at ${bytes.length} of ${length} bytes`);
  // Some writers pad the JSON with zeros, where the format asks for spaces.
  const text = new TextDecoder().decode(bytes.subarray(20, 20 + jsonLength)).replaceAll("\0", "");
  return { json: JSON.parse(text), binary: bytes.subarray(28 + jsonLength) };
}

export function item<T>(items: T[], at: number, what: string): T {
  if (at >= items.length) throw damaged(`it uses the ${what} ${at}, of only ${items.length}`);
  return items[at];
}

function wrongVersion(version: string | number): FileFault {
  return new FileFault(`is glTF ${version}. Export it as glTF 2.`);
}
