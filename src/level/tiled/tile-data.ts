import { gunzipSync, inflateSync } from "node:zlib";
import { Decompress } from "fzstd";
import { checkLimit, damaged, FileFault } from "../reading/source.js";
import type { TiledLayer, TiledMap } from "./format.js";

export const MAX_TILES = 4096 * 4096;

/** A rectangle of a layer, in tiles. */
export interface Block {
  x: number;
  y: number;
  width: number;
  gids: Uint32Array;
}

export function blocksOf(layer: TiledLayer, map: TiledMap): Block[] {
  const { data, width = map.width, height = map.height } = layer;
  // An empty layer of an infinite map has a size, but no data.
  const empty = data === undefined || (map.infinite && !/\S/.test(String(data)));
  if (layer.type === "tilelayer" && empty && !map.infinite && layer.chunks.length === 0) {
    throw damaged(`the layer ${layer.name} has no tiles`);
  }
  const chunks = empty ? layer.chunks : [{ x: 0, y: 0, width, height, data }];
  checkLimit(
    chunks.reduce((sum, chunk) => sum + chunk.width * chunk.height, 0),
    MAX_TILES,
    "tiles in a layer",
  );
  return chunks.map((chunk) => {
    const count = chunk.width * chunk.height;
    const gids = decode(chunk.data, layer, count);
    if (gids.length !== count) throw damaged(`the layer ${layer.name} has ${gids.length} tiles where ${count} belong`);
    return { ...chunk, gids };
  });
}

function decode(data: string | unknown[], layer: TiledLayer, count: number): Uint32Array {
  const { name, encoding } = layer;
  const gid = (value: unknown): number => {
    const number = value === "" || value === null ? Number.NaN : Number(value);
    if (number >>> 0 === number || (number | 0) === number) return number;
    throw damaged(`the layer ${name} has ${JSON.stringify(String(value).slice(0, 40))} for a tile`);
  };
  if (Array.isArray(data)) return Uint32Array.from(data, gid);
  if (encoding === "csv") return Uint32Array.from(data.match(/[^\s,]+/g) ?? [], gid);
  if (encoding !== "base64") throw unsupported(`the encoding ${encoding}`, layer);
  if (/[^\w+/=\s]/.test(data)) throw damaged(`the layer ${name} is not base64`);
  const bytes = unpack(Buffer.from(data, "base64"), layer, 4 * count);
  return new Uint32Array(Math.floor(bytes.length / 4)).map((_, i) => bytes.readUInt32LE(4 * i));
}

function unpack(bytes: Buffer, layer: TiledLayer, length: number): Buffer {
  const { compression, name } = layer;
  if (!compression) return bytes;
  const unpacker = new Map<string, typeof unzstdSync>([
    ["zlib", inflateSync],
    ["gzip", gunzipSync],
    ["zstd", unzstdSync],
  ]).get(compression);
  if (!unpacker) throw unsupported(`the compression ${compression}`, layer);
  try {
    return unpacker(bytes, { maxOutputLength: length + 1 });
  } catch (error) {
    throw damaged(`the layer ${name} does not unpack to its size (${(error as Error).message})`);
  }
}

/** Node has no Zstandard before version 22. */
function unzstdSync(bytes: Buffer, { maxOutputLength }: { maxOutputLength: number }): Buffer {
  const parts: Uint8Array[] = [];
  let length = 0;
  new Decompress((part) => {
    length += part.length;
    if (length > maxOutputLength) throw new RangeError("it is longer");
    parts.push(part.slice());
  }).push(bytes, true);
  return Buffer.concat(parts);
}

function unsupported(what: string, { name }: TiledLayer): FileFault {
  return new FileFault(`has ${what} in the layer ${name}, which is not supported. Save it as CSV.`);
}
