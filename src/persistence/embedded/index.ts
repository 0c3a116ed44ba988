import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { open } from "lmdb";
import { NinegridError } from "../../game/errors.js";
import type { Bus, Store } from "../contract/store.js";
import { MemoryBus } from "../memory/bus.js";
import { lockFolder } from "./folder-lock.js";
import { EmbeddedStore, WORLD_FILE } from "./store.js";

/** Opens the store in `dataDir` for this process alone, making the folder if need be. */
export async function openEmbedded(dataDir: string): Promise<{ store: Store; bus: Bus }> {
  const folder = resolve(dataDir);
  let unlock: (() => Promise<void>) | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    unlock = await lockFolder(folder);
    const rows = open<Buffer, Buffer>({
      path: join(folder, WORLD_FILE),
      encoding: "binary",
      keyEncoding: "binary",
      // Doubles the longest key.
      pageSize: 8192,
      // A commit then resolves, and shows to readers, only once it is on the disk.
      overlappingSync: false,
      // With it, lmdb makes a promise of its own for each commit, and leaves it unhandled when the disk is full.
      eventTurnBatching: false,
    });
    return { store: new EmbeddedStore(folder, rows, unlock), bus: new MemoryBus() };
  } catch (cause) {
    await unlock?.();
    if (cause instanceof NinegridError) throw cause;
    const reason = cause instanceof Error ? cause.message : String(cause);
    throw new NinegridError("invalid_config", `dataDir: cannot keep a store in ${folder} (${reason}).`, { cause });
  }
}
