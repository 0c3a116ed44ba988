import { NinegridError } from "../game/errors.js";
import { kindByContent, kindByName } from "../terrain/file-kinds.js";
import type { Level } from "./contract/level.js";
import type { LevelSettings } from "./contract/settings.js";
import { LevelBuilder } from "./reading/builder.js";
import { FileFault, faultOf, readBytes, readHead, readText } from "./reading/source.js";

const FORMATS = "A level is GLB, glTF, OBJ, or a Tiled map in XML or JSON, with its text in UTF-8.";

/** `wallHeight` is in metres, for a flat map whose walls have none of their own. */
export async function loadLevel(settings: LevelSettings, wallHeight = 3): Promise<Level> {
  try {
    const level = new LevelBuilder(settings);
    await read(settings, wallHeight, level);
    return level.finish();
  } catch (cause) {
    const message = `level.file: ${settings.file} ${faultOf(cause).message}`.replace(/\p{Cc}+/gu, " ");
    throw new NinegridError("invalid_level", message, { cause });
  }
}

/** Goes by content where a format has a mark of its own. Each parser is imported only for a file that needs it. */
async function read({ file, solid, scale }: LevelSettings, wallHeight: number, level: LevelBuilder): Promise<void> {
  const { head, size } = await readHead(file);
  const start = new TextDecoder().decode(head).trimStart();
  if (size === 0) throw new FileFault("has 0 bytes. Export it again.");
  if (start.startsWith("glTF")) {
    const { readGlb } = await import("./gltf/scene.js");
    return readGlb(file, await readBytes(file), solid, level);
  }
  const kind = kindByContent(file, head, size);
  if (kind) throw new FileFault(`is ${kind.name}. ${kind.advice ?? FORMATS}`);
  if (/^[<{]/.test(start)) {
    const { parseDocument } = await import("./tiled/document.js");
    const document = await parseDocument(await readText(file));
    if ("asset" in document) return (await import("./gltf/scene.js")).readGltf(file, document, undefined, solid, level);
    const { readTiled } = await import("./tiled/walls.js");
    return readTiled(file, document, { solid, wallHeight: wallHeight / scale }, level);
  }
  if (/\.obj$/i.test(file)) return (await import("./obj.js")).readObj(file, solid, level);
  if (/\.(glb|gltf|tmx|tmj|json)$/i.test(file)) {
    throw new FileFault("is damaged: it does not start as a file of its extension does. Export it again.");
  }
  const named = kindByName(file);
  throw new FileFault(`${named ? `is named as ${named.name}` : "is in no known format"}. ${named?.advice ?? FORMATS}`);
}
