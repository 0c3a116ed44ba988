import { open, readFile } from "node:fs/promises";
import type { z } from "zod";
import { HEAD_BYTES } from "../../terrain/file-kinds.js";
import { counted } from "../../terrain/heightmap.js";

const MAX_FILE_BYTES = 500_000_000;

/** What is wrong with a file, worded to follow its name. */
export class FileFault extends Error {}

export function damaged(cause: string): FileFault {
  return new FileFault(`is damaged: ${cause}. Export it again.`);
}

export function checkLimit(count: number, limit: number, what: string): void {
  if (count > limit) throw new FileFault(`has more than the limit of ${counted(limit)} ${what}.`);
}

/** Whatever a parser throws is the file's fault. */
export function faultOf(error: unknown): FileFault {
  if (error instanceof FileFault) return error;
  const { message, syscall, code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT") return new FileFault("does not exist. Check the path.");
  return syscall ? new FileFault(`cannot be read (${message}).`) : damaged(String(message ?? error).replace(/\.$/, ""));
}

/** Reads a file that the level names, and says which one if that fails. */
export async function needing<T>(what: string, path: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw new FileFault(`needs the ${what} ${path}, which ${faultOf(error).message}`);
  }
}

export async function readHead(path: string): Promise<{ head: Buffer; size: number }> {
  const handle = await open(path);
  try {
    const { size } = await handle.stat();
    checkLimit(size, MAX_FILE_BYTES, "bytes");
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    return { head: buffer.subarray(0, bytesRead), size };
  } finally {
    await handle.close();
  }
}

export async function readBytes(path: string): Promise<Buffer> {
  await readHead(path);
  return readFile(path);
}

export async function readText(path: string): Promise<string> {
  return new TextDecoder().decode(await readBytes(path));
}

export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  throw damaged(`${path.join(".") || "its content"} is wrong (${message})`);
}
