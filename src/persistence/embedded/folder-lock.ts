import { join } from "node:path";
import { open } from "lmdb";
import { NinegridError } from "../../game/errors.js";

/** A line of LMDB's reader table with a transaction open: process id, thread, transaction id. */
const ACTIVE_READER = /^\s*(\d+) [0-9a-f]+ \d+$/m;
/** LMDB ends a transaction that is garbage collected. */
const heldReaders = new Set<object>();

/**
 * Holds `folder` until the returned function is called or the process dies.
 *
 * Node has no file locks, but LMDB backs each reader with one, which the kernel drops however the process ends.
 * So the lock is an open read transaction, and a reused process id cannot keep it alive. It is on an empty
 * database of its own, because a reader that never ends would stop the real one from reusing its pages.
 */
export async function lockFolder(folder: string): Promise<() => Promise<void>> {
  const guard = open({ path: join(folder, "guard.mdb"), overlappingSync: false, noSync: true });
  try {
    // The write transaction makes looking and taking one step.
    const { reader } = guard.transactionSync(() => {
      guard.readerCheck();
      const holder = ACTIVE_READER.exec(guard.readerList())?.[1];
      if (holder === undefined) return { reader: guard.useReadTransaction() };
      throw new NinegridError(
        "store_locked",
        `dataDir: ${folder} is in use by process ${holder}. Stop it, choose another dataDir, or share a world through redis.`,
      );
    });
    heldReaders.add(reader);
    return async () => {
      heldReaders.delete(reader);
      reader.done();
      await guard.close();
    };
  } catch (error) {
    await guard.close();
    throw error;
  }
}
