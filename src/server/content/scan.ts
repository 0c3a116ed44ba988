import { createHash } from "node:crypto";
import { createReadStream, type Stats } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { type ContentFile, isSafeName } from "../../client/content/catalog.js";

export interface ScannedFile extends ContentFile {
  stamp: string;
}

export interface Scan {
  files: ScannedFile[];
  /** What was left out, and why. */
  skipped: string[];
}

/** Differs whenever a file has been written or replaced. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
}

/** Reads in pieces, so that a large file never holds up the event loop. */
export async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const piece of createReadStream(path)) hash.update(piece);
  return hash.digest("hex");
}

/** `path` with its links followed, if that exists and is inside `root`, which is itself a real path. */
async function realPathInside(root: string, path: string): Promise<string | undefined> {
  const real = await realpath(path).catch(() => undefined);
  return real !== undefined && join(real, sep).startsWith(join(root, sep)) ? real : undefined;
}

/** Lists a folder, hashing only the files that changed since `previous`. Hidden files are not content. */
export async function scanFolder(root: string, previous: readonly ScannedFile[]): Promise<Scan> {
  const known = new Map(previous.map(({ stamp, hash }) => [stamp, hash]));
  const scan: Scan = { files: [], skipped: [] };
  const walk = async (prefix: string, ancestors: string[]): Promise<void> => {
    for (const entry of (await readdir(join(root, prefix))).sort()) {
      if (entry.startsWith(".")) continue;
      const name = prefix + entry;
      const path = await realPathInside(root, join(root, name));
      if (!isSafeName(name)) scan.skipped.push(`${name} has a name that some systems cannot store`);
      else if (!path || ancestors.includes(path)) scan.skipped.push(`${name} links outside the folder or in a loop`);
      else {
        const stats = await stat(path);
        const stamp = stampOf(stats);
        if (stats.isDirectory()) await walk(`${name}/`, [...ancestors, path]);
        if (stats.isFile())
          scan.files.push({ name, size: stats.size, stamp, hash: known.get(stamp) ?? (await hashFile(path)) });
      }
    }
  };
  await walk("", [root]);
  return scan;
}
