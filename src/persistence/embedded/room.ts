import { open, rm, stat } from "node:fs/promises";

/**
 * Rejects unless `file` could grow by `bytes`, whether the disk, a quota or a limit on file sizes stands in the way.
 * It tries on a sparse file beside it.
 */
export async function assertRoom(file: string, bytes: number): Promise<void> {
  const { size } = await stat(file);
  const trial = `${file}-trial`;
  const handle = await open(trial, "w");
  try {
    const zeros = Buffer.alloc(bytes);
    // Only the write after a short one says why.
    for (let done = 0; done < bytes; )
      done += (await handle.write(zeros, done, bytes - done, size + done)).bytesWritten;
  } finally {
    await handle.close();
    await rm(trial);
  }
}
