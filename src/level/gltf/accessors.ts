import { dirname, resolve } from "node:path";
import { unescape as decodePath } from "node:querystring";
import { Accessor, type GLTF, Logger, MathUtils, NodeIO } from "@gltf-transform/core";
import { EXTMeshoptCompression, KHRDracoMeshCompression } from "@gltf-transform/extensions";
import { MAX_TRIANGLES } from "../reading/builder.js";
import { checkLimit, damaged, FileFault, needing, readBytes } from "../reading/source.js";
import { type Gltf, item, type Primitive } from "./format.js";

const MAX_ELEMENTS = 6 * MAX_TRIANGLES;
const MAX_UNPACKED_BYTES = 1_000_000_000;

/**
 * Decodes the accessors that are `wanted` to plain numbers. The library is handed only those, and they are checked
 * first, since it reads past the end of a view without a word.
 */
export async function decodeAccessors(
  file: string,
  gltf: Gltf,
  binary: Buffer | undefined,
  wanted: Set<number>,
  primitives: Primitive[],
): Promise<(accessor: number) => ArrayLike<number>> {
  const packed = primitives.filter(({ extensions }) => extensions?.KHR_draco_mesh_compression);
  const views = new Set(packed.flatMap(({ extensions }) => extensions?.KHR_draco_mesh_compression?.bufferView ?? []));
  let elements = 0;
  for (const at of wanted) {
    for (const view of viewsOf(gltf, at)) views.add(view);
    elements += gltf.accessors[at].count;
  }
  checkLimit(elements, MAX_ELEMENTS, "vertices and indices");

  const resources: Record<string, Uint8Array<ArrayBuffer>> = { none: new Uint8Array(0) };
  const none = { buffer: gltf.buffers.length, byteLength: 0 };
  const bufferViews: GLTF.IBufferView[] = gltf.bufferViews.map(() => none);
  let unpackedBytes = 0;
  for (const at of views) {
    const { extensions, ...view } = item(gltf.bufferViews, at, "buffer view");
    // The later extension only adds encodings, and the one decoder knows them all.
    const meshopt = extensions?.EXT_meshopt_compression ?? extensions?.KHR_meshopt_compression;
    const { buffer, byteOffset, byteLength } = meshopt ?? view;
    resources[buffer] ??= await readBuffer(file, item(gltf.buffers, buffer, "buffer").uri, binary);
    const { length } = resources[buffer];
    if (byteOffset + byteLength > length) {
      throw damaged(`its buffer ${nameOf(gltf, buffer)} is cut short at ${length} of ${byteOffset + byteLength} bytes`);
    }
    if (meshopt) {
      if (meshopt.count * meshopt.byteStride < view.byteLength) throw damaged(`the buffer view ${at} is too long`);
      unpackedBytes += meshopt.count * meshopt.byteStride;
      checkLimit(unpackedBytes, MAX_UNPACKED_BYTES, "bytes when unpacked");
    }
    bufferViews[at] = meshopt ? { ...view, buffer, extensions: { EXT_meshopt_compression: meshopt } } : view;
  }

  const io = new NodeIO().setLogger(new Logger(Logger.Verbosity.SILENT));
  io.registerExtensions([KHRDracoMeshCompression, EXTMeshoptCompression]);
  const extensionsUsed: string[] = [];
  if (packed.length > 0) {
    const { default: draco } = await import("draco3dgltf");
    io.registerDependencies({ "draco3d.decoder": await draco.createDecoderModule() });
    extensionsUsed.push(KHRDracoMeshCompression.EXTENSION_NAME);
  }
  if (unpackedBytes > 0) {
    const { MeshoptDecoder } = await import("meshoptimizer/decoder");
    await MeshoptDecoder.ready;
    io.registerDependencies({ "meshopt.decoder": MeshoptDecoder });
    extensionsUsed.push(EXTMeshoptCompression.EXTENSION_NAME);
  }
  const order = new Map([...wanted].map((accessor, at) => [accessor, at]));
  const renumbered = (accessor = -1): number => order.get(accessor) ?? -1;
  const json: GLTF.IGLTF = {
    asset: { version: "2.0" },
    extensionsUsed,
    buffers: [...gltf.buffers.keys(), "none"].map((uri) => ({ uri: String(uri), byteLength: 0 })),
    bufferViews,
    accessors: [...wanted].map((at) => gltf.accessors[at]),
    meshes: packed.map(({ attributes, indices, extensions }) => ({
      primitives: [
        { attributes: { POSITION: renumbered(attributes.POSITION) }, indices: renumbered(indices), extensions },
      ],
    })),
  };
  const decoded = (await io.readJSON({ json, resources })).getRoot().listAccessors().map(numbersOf);
  return (accessor) => decoded[renumbered(accessor)];
}

/** The views that an accessor reads, each checked to be long enough. */
function viewsOf(gltf: Gltf, at: number): number[] {
  const accessor = item(gltf.accessors, at, "accessor");
  const { sparse } = accessor;
  const reads = [accessor];
  if (sparse) {
    reads.push({ ...accessor, ...sparse.values, count: sparse.count });
    reads.push({ ...accessor, ...sparse.indices, count: sparse.count, type: "SCALAR" });
  }
  return reads.flatMap(({ bufferView, byteOffset, componentType, count, type }) => {
    if (bufferView === undefined) return [];
    const size = Accessor.getElementSize(type) * Accessor.getComponentSize(componentType);
    const { byteLength, byteStride = size } = item(gltf.bufferViews, bufferView, "buffer view");
    if (byteStride < size || byteOffset + (count - 1) * byteStride + size > byteLength) {
      throw damaged(`the accessor ${at} does not fit its buffer view`);
    }
    return [bufferView];
  });
}

async function readBuffer(file: string, uri: string | undefined, binary?: Buffer): Promise<Uint8Array<ArrayBuffer>> {
  let bytes = binary ?? Buffer.alloc(0);
  if (uri?.startsWith("data:")) {
    bytes = Buffer.from(uri.slice(uri.indexOf(",") + 1), "base64");
  } else if (uri && /^[a-z]+:\/\//i.test(uri)) {
    throw new FileFault(`needs the buffer ${uri}, which is not a file beside it. Export it as GLB.`);
  } else if (uri) {
    const path = resolve(dirname(file), decodePath(uri).replaceAll("\\", "/"));
    bytes = await needing("buffer", path, () => readBytes(path));
  }
  return bytes as Uint8Array<ArrayBuffer>;
}

function nameOf({ buffers }: Gltf, buffer: number): string {
  const { uri } = buffers[buffer];
  return uri && !uri.startsWith("data:") ? uri : String(buffer);
}

function numbersOf(accessor: Accessor): ArrayLike<number> {
  const array: ArrayLike<number> = accessor.getArray() ?? [];
  if (!accessor.getNormalized()) return array;
  const type = accessor.getComponentType();
  return Float64Array.from(array, (value) => MathUtils.decodeNormalizedInt(value, type));
}
