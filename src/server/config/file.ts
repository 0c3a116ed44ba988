import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import stripJsonComments from "strip-json-comments";
import { parse } from "yaml";
import { NinegridError } from "../../game/errors.js";
import { isLayer, type Layer, toLayer } from "./layers.js";

/** Reads a YAML or JSON file. Paths in it are relative to the file. */
export async function readConfigFile(path: string): Promise<Layer> {
  try {
    // The YAML parser takes a lone CR for text, so a first line that is a comment would swallow the file.
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path)).replace(/\r\n?/g, "\n");
    const yaml = /\.jsonc?$/i.test(path) ? stripJsonComments(text) : text;
    return anchorPaths(toLayer(parse(yaml, { merge: true, logLevel: "error" })), dirname(path));
  } catch (cause) {
    // A YAML error goes on to quote the file, which may hold secrets.
    const reason = (cause instanceof Error ? cause.message : String(cause)).replace(/:?\n[\s\S]*/, "");
    throw new NinegridError("invalid_config", `${path}: ${reason}`, { cause });
  }
}

/** Makes the paths in `layer` absolute, starting from `folder`. */
export function anchorPaths(layer: Layer, folder: string): Layer {
  const anchor = (holder: unknown, key: string): void => {
    if (isLayer(holder) && typeof holder[key] === "string" && holder[key]) holder[key] = resolve(folder, holder[key]);
  };
  const anchored = structuredClone(layer);
  for (const key of ["dataDir", "content", "static"]) anchor(anchored, key);
  for (const zone of [anchored, ...Object.values(isLayer(anchored.zones) ? anchored.zones : {})]) {
    if (isLayer(zone)) for (const source of [zone.terrain, zone.level]) anchor(source, "file");
  }
  return anchored;
}
