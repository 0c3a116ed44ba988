import { createReadStream, type Stats } from "node:fs";
import { constants, copyFile, lstat, mkdir, open, readFile, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { type ContentCatalog, type ContentFile, checkCatalog } from "../../client/content/catalog.js";
import type { ContentStorage } from "../../client/content/storage.js";
import { NinegridError } from "../../game/errors.js";
import { hashFile } from "./scan.js";

/** Content as plain files under their own names, for `updateContent` in Node. One process at a time may update it. */
export function folderStorage(folder: string): ContentStorage {
  return new FolderStorage(resolve(folder));
}

/**
 * Several files cannot be replaced at once, so adoption first records its catalog as pending.
 * From then on it needs no network, and whoever opens the folder next finishes it.
 */
class FolderStorage implements ContentStorage {
  /** No catalog name starts with a dot, so none can collide with these. */
  private readonly adoptedPath: string;
  private readonly pendingPath: string;
  private readonly downloads: string;
  private adopted: Promise<Adopted | undefined> | undefined;

  constructor(private readonly root: string) {
    this.adoptedPath = join(root, ".ninegrid-content", "catalog.json");
    this.pendingPath = join(root, ".ninegrid-content", "pending.json");
    this.downloads = join(root, ".ninegrid-content", "downloads");
  }

  async catalog(): Promise<ContentCatalog | undefined> {
    return (await this.settled())?.catalog;
  }

  async read(name: string): Promise<Uint8Array> {
    if ((await this.settled())?.hashes.has(name)) return readFile(join(this.root, name));
    throw new NinegridError("not_found", `The content has no file named ${name}.`);
  }

  async holds(file: ContentFile): Promise<boolean> {
    const adopted = await this.settled();
    await this.refuseLinks(file.name);
    if ((await statsOf(this.whole(file.hash))) || (await this.isIntact(file, adopted))) return true;
    const formerName = adopted?.names.get(file.hash);
    if (formerName === undefined || !(await this.isIntact({ ...file, name: formerName }, adopted))) return false;
    await mkdir(this.downloads, { recursive: true });
    await copyFile(join(this.root, formerName), this.part(file.hash));
    await this.seal(file.hash);
    return true;
  }

  async *partial(hash: string): AsyncIterable<Uint8Array> {
    if (await statsOf(this.part(hash))) yield* createReadStream(this.part(hash));
  }

  async append(hash: string, offset: number, bytes: Uint8Array): Promise<void> {
    if (offset === 0) await mkdir(this.downloads, { recursive: true });
    await writeFile(this.part(hash), bytes, { flag: offset === 0 ? "w" : "a" });
  }

  discard(hash: string): Promise<void> {
    return rm(this.part(hash), { force: true });
  }

  async seal(hash: string): Promise<void> {
    await mkdir(this.downloads, { recursive: true });
    await commit(this.part(hash), this.whole(hash));
  }

  async adopt(catalog: ContentCatalog): Promise<void> {
    await this.settled();
    await mkdir(this.downloads, { recursive: true });
    await writeFile(this.part("catalog"), JSON.stringify(checkCatalog(catalog)));
    await commit(this.part("catalog"), this.pendingPath);
    this.adopted = undefined;
    await this.settled();
  }

  private settled(): Promise<Adopted | undefined> {
    this.adopted ??= this.finishAdoption().catch((error) => {
      this.adopted = undefined;
      throw error;
    });
    return this.adopted;
  }

  /** Every step can be repeated, because the downloads stay until the last one. */
  private async finishAdoption(): Promise<Adopted | undefined> {
    const [old, pending] = [await readCatalog(this.adoptedPath), await readCatalog(this.pendingPath)];
    if (!pending) return old;
    // Removals come first, since a name may turn from a file into a folder or back.
    for (const name of old?.hashes.keys() ?? []) if (!pending.hashes.has(name)) await this.remove(name);
    for (const { name, hash } of pending.catalog.files) {
      if (!(await statsOf(this.whole(hash)))) continue;
      await this.refuseLinks(name);
      await mkdir(dirname(join(this.root, name)), { recursive: true });
      await copyFile(this.whole(hash), this.part("copy"), constants.COPYFILE_FICLONE);
      await commit(this.part("copy"), join(this.root, name));
    }
    await rename(this.pendingPath, this.adoptedPath);
    await rm(this.downloads, { recursive: true, force: true });
    return readCatalog(this.adoptedPath);
  }

  private async remove(name: string): Promise<void> {
    await this.refuseLinks(name);
    if ((await statsOf(join(this.root, name)))?.isFile()) await rm(join(this.root, name));
    // rmdir refuses a folder that still holds something, which is the test wanted here.
    for (let parent = dirname(name); parent !== "."; parent = dirname(parent)) {
      await rmdir(join(this.root, parent)).catch(() => {});
    }
  }

  /** A file that was last touched before its catalog was adopted is trusted. Any other is hashed. */
  private async isIntact({ name, size, hash }: ContentFile, adopted: Adopted | undefined): Promise<boolean> {
    const stats = await statsOf(join(this.root, name));
    if (!stats?.isFile() || stats.size !== size) return false;
    if (adopted?.hashes.get(name) === hash && stats.ctimeMs < adopted.atMs) return true;
    return (await hashFile(join(this.root, name))) === hash;
  }

  private async refuseLinks(name: string): Promise<void> {
    for (let parent = dirname(name); parent !== "."; parent = dirname(parent)) {
      if (!(await statsOf(join(this.root, parent)))?.isSymbolicLink()) continue;
      const link = join(this.root, parent);
      throw new NinegridError(
        "download_failed",
        `${link} is a link, so ${name} could land outside the folder. Remove it.`,
      );
    }
  }

  private part(key: string): string {
    return join(this.downloads, `${key}.part`);
  }

  private whole(hash: string): string {
    return join(this.downloads, hash);
  }
}

interface Adopted {
  catalog: ContentCatalog;
  /** Hash by name, and a name for each hash. */
  hashes: Map<string, string>;
  names: Map<string, string>;
  atMs: number;
}

async function readCatalog(path: string): Promise<Adopted | undefined> {
  const stats = await statsOf(path);
  if (!stats) return undefined;
  try {
    const catalog = checkCatalog(JSON.parse(await readFile(path, "utf8")));
    const hashes = new Map(catalog.files.map(({ name, hash }) => [name, hash]));
    return {
      catalog,
      hashes,
      names: new Map(catalog.files.map(({ name, hash }) => [hash, name])),
      atMs: stats.ctimeMs,
    };
  } catch (cause) {
    throw new NinegridError("download_failed", `${path} is damaged. Delete it, and update again.`, { cause });
  }
}

function statsOf(path: string): Promise<Stats | undefined> {
  return lstat(path).catch(() => undefined);
}

/** Flushes before renaming, so that a power cut cannot leave the new name on missing bytes. */
async function commit(from: string, to: string): Promise<void> {
  const handle = await open(from, "a");
  await handle.sync().finally(() => handle.close());
  await rename(from, to);
}
