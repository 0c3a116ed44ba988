import { type FileHandle, open } from "node:fs/promises";
import { hasPngSignature } from "fast-png";
import { NinegridError } from "../game/errors.js";
import type { Area } from "../game/geometry.js";
import { type FileKind, HEAD_BYTES, isText, kindByContent, kindByName } from "./file-kinds.js";
import { HeightField } from "./height-field.js";
import { counted, type FileSettings, fillVoids, flipRows, type Heightmap, MAX_SIDE, refusal } from "./heightmap.js";
import { meadow } from "./meadow.js";
import { checkPngHeader, decodePng } from "./png.js";
import { decodeRaw, rawShape } from "./raw.js";
import type { TerrainSettings } from "./settings.js";
import { flatTerrain, stretchedAxis, Terrain } from "./terrain.js";

const MEADOW_HEIGHT = 40;
/** More than the largest allowed image takes as uncompressed 16-bit RGBA. */
const MAX_FILE_BYTES = 9 * MAX_SIDE ** 2;

export async function loadTerrain(settings: TerrainSettings, world: Area, chunkSize: number): Promise<Terrain> {
  const { file, offset = 0 } = settings;
  if (settings.type === "flat" || settings.type === "none") return flatTerrain(world, chunkSize);
  if (file === undefined) {
    return new Terrain(meadow(world, settings.seed ?? 1, settings.height ?? MEADOW_HEIGHT, offset), world, chunkSize);
  }
  const heightmap = await readHeightmap({ ...settings, file });
  if (!fillVoids(heightmap)) throw refusal({ file }, "has only voids. Export it again.");
  if (settings.flipZ) flipRows(heightmap);
  const x = stretchedAxis(world.min.x, world.max.x, heightmap.columns);
  const z = stretchedAxis(world.min.z, world.max.z, heightmap.rows);
  const field = new HeightField(x, z, heightmap.samples, heightmap.scale, heightmap.base + offset);
  return new Terrain(field, world, chunkSize);
}

async function readHeightmap(settings: FileSettings): Promise<Heightmap> {
  let handle: FileHandle | undefined;
  try {
    handle = await open(settings.file);
    const { size } = await handle.stat();
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    const decode = decoderFor(settings, buffer.subarray(0, bytesRead), size);
    return decode(await handle.readFile());
  } catch (error) {
    if (error instanceof NinegridError || !(error instanceof Error)) throw error;
    throw refusal(settings, `cannot be read (${error.message}). Check the path.`, error);
  } finally {
    await handle?.close();
  }
}

/** Refuses whatever the first bytes and the size give away, so that a huge or wrong file is never read. */
function decoderFor(settings: FileSettings, head: Buffer, size: number): (bytes: Uint8Array) => Heightmap {
  const { format, file } = settings;
  if (size > MAX_FILE_BYTES) {
    throw refusal(
      settings,
      `has ${counted(size)} bytes, and the limit is ${counted(MAX_SIDE)} samples a side. Export it smaller.`,
    );
  }
  const pngFormat = format === "png" || format === "terrarium" || format === "mapbox";
  if (hasPngSignature(head)) {
    if (format && !pngFormat) throw refusal(settings, `is a PNG, not ${format}. Remove terrain.format.`);
    checkPngHeader(settings, head);
    return (bytes) => decodePng(settings, bytes);
  }
  const other = otherKind(file, head, size, format !== undefined && !pngFormat);
  if (other) throw refusal(settings, `is ${other.name}. ${other.advice ?? "Export it as 16-bit PNG or RAW."}`);
  if (pngFormat || (!format && /\.png$/i.test(file))) {
    throw refusal(settings, "does not start as a PNG does. Export it again, or set terrain.format to what it is.");
  }
  const shape = rawShape(settings, size);
  return (bytes) => decodeRaw(settings, shape, bytes);
}

/** RAW has no header, so with `columns` nearly any file would pass for it. The weaker a sign, the more overrules it. */
function otherKind(file: string, head: Buffer, size: number, saidToBeRaw: boolean): FileKind | undefined {
  const kind = kindByContent(file, head, size);
  if (kind && (kind.sure || !saidToBeRaw)) return kind;
  const square = [1, 2].some((bytes) => Number.isInteger(Math.sqrt(size / bytes)));
  if (isText(head) && !(square && (saidToBeRaw || /\.(raw|r\d+|hgt)$/i.test(file)))) return { name: "text" };
  const named = saidToBeRaw || square ? undefined : kindByName(file);
  return named && { ...named, name: `named as ${named.name}` };
}
