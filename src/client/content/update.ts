import { backoffMs } from "../../base/backoff.js";
import { NinegridError } from "../../game/errors.js";
import { httpBase } from "../net/http-base.js";
import { type ContentCatalog, type ContentFile, checkCatalog } from "./catalog.js";
import type { ContentStorage } from "./storage.js";

/** Counts only the files that changed. A resumed download starts from the bytes it already has. */
export interface ContentProgress {
  bytes: number;
  totalBytes: number;
  files: number;
  totalFiles: number;
}

export interface ContentOptions {
  storage: ContentStorage;
  onProgress?: (progress: ContentProgress) => void;
  signal?: AbortSignal;
  /** Files fetched at once. Default 4. */
  concurrency?: number;
  /** Further tries of a request that fails without making progress. Default 4. */
  retries?: number;
  /** A request that is silent for this long has failed. Default 20. */
  stallSeconds?: number;
}

const BACKOFF = { firstMs: 250, mostMs: 4000 };
/** How often an update starts over because the server's files changed under it. */
const MAX_RESTARTS = 2;

/** Brings `storage` up to the server's catalog. If it rejects or is killed, the old content stays, and so do the downloads. */
export async function updateContent(url: string, options: ContentOptions): Promise<ContentCatalog> {
  const base = `${httpBase(url)}/v1/content`;
  // Lets the storage finish an adoption that a crash cut short.
  await options.storage.catalog();
  for (let restarts = 0; ; restarts++) {
    const catalog = checkCatalog(await fetchCatalog(base, options));
    try {
      await downloadMissing(base, catalog, options);
      await options.storage.adopt(catalog);
      return catalog;
    } catch (error) {
      if (!isNotFound(error) || restarts === MAX_RESTARTS) throw error;
    }
  }
}

function fetchCatalog(url: string, options: ContentOptions): Promise<unknown> {
  return retrying(url, options, async () => {
    const decoder = new TextDecoder();
    let text = "";
    for await (const [, piece] of receive(url, 0, options)) text += decoder.decode(piece, { stream: true });
    return JSON.parse(text);
  });
}

async function downloadMissing(base: string, catalog: ContentCatalog, options: ContentOptions): Promise<void> {
  const missing = new Map<string, ContentFile>();
  for (const file of catalog.files) if (!(await options.storage.holds(file))) missing.set(file.hash, file);
  const progress = { bytes: 0, totalBytes: 0, files: 0, totalFiles: missing.size };
  for (const { size } of missing.values()) progress.totalBytes += size;
  const report = (bytes: number, files = 0): void => {
    progress.bytes += bytes;
    progress.files += files;
    options.onProgress?.({ ...progress });
  };
  report(0);

  const queue = missing.values();
  const failures: unknown[] = [];
  const work = async (): Promise<void> => {
    for (const file of queue) {
      await download(`${base}/files/${file.hash}`, file, options, report);
      report(0, 1);
      if (failures.length > 0) return;
    }
  };
  // Every worker is awaited, so that none is still writing when the caller tries again.
  const workers = Math.max(1, options.concurrency ?? 4);
  await Promise.all(Array.from({ length: workers }, () => work().catch((error) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
}

async function download(
  url: string,
  file: ContentFile,
  options: ContentOptions,
  report: (bytes: number) => void,
): Promise<void> {
  const { storage } = options;
  const { name, size, hash } = file;
  let held = 0;
  let most = 0;
  const hold = (bytes: number): void => {
    report(Math.min(bytes, size) - Math.min(held, size));
    held = bytes;
  };
  const discard = async (): Promise<void> => {
    await storage.discard(hash);
    hold(0);
  };
  for await (const piece of storage.partial(hash)) most += piece.length;
  hold(most);

  await retrying(name, options, async (progressed) => {
    if (held < size) {
      for await (const [offset, piece] of receive(url, held, options)) {
        // A proxy that ignores Range starts again from the first byte.
        if (offset !== held) await discard();
        await storage.append(hash, offset, piece);
        hold(offset + piece.length);
        if (held > size) break;
        if (held > most) progressed();
        most = Math.max(most, held);
      }
    }
    if (held < size) throw new Error(`it ended after ${held} of ${size} bytes`);
    // What is checked is what was stored, so damage from an earlier run is caught too.
    if ((await sha256(storage.partial(hash))) !== hash) {
      await discard();
      throw new Error("its bytes do not match the catalog's hash");
    }
  });
  await storage.seal(hash);
}

async function sha256(stored: AsyncIterable<Uint8Array>): Promise<string> {
  const pieces: BlobPart[] = [];
  for await (const piece of stored) pieces.push(piece.slice());
  const digest = await crypto.subtle.digest("SHA-256", await new Blob(pieces).arrayBuffer());
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The pieces of an answer, each with its offset in the whole file. */
async function* receive(url: string, from: number, options: ContentOptions): AsyncGenerator<[number, Uint8Array]> {
  const { signal, stallSeconds = 20 } = options;
  const request = new AbortController();
  const abort = (): void => request.abort();
  const watched = <T>(step: Promise<T>): Promise<T> => {
    const timer = setTimeout(
      () => request.abort(new Error(`nothing arrived for ${stallSeconds} s`)),
      stallSeconds * 1000,
    );
    return step.finally(() => clearTimeout(timer));
  };
  signal?.addEventListener("abort", abort);
  try {
    const headers: HeadersInit = from > 0 ? { range: `bytes=${from}-` } : {};
    // Without no-store a browser would keep a second copy, and answer a retry with the same damaged bytes.
    const response = await watched(fetch(url, { headers, cache: "no-store", signal: request.signal }));
    if (response.status === 404) throw new NinegridError("not_found", `The server has no content at ${url}.`);
    if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
    const reader = response.body.getReader();
    for (let offset = response.status === 206 ? from : 0; ; ) {
      const { value } = await watched(reader.read());
      if (!value) return;
      yield [offset, value];
      offset += value.length;
    }
  } finally {
    signal?.removeEventListener("abort", abort);
    abort();
  }
}

async function retrying<T>(
  what: string,
  options: ContentOptions,
  attempt: (progressed: () => void) => Promise<T>,
): Promise<T> {
  const { signal, retries = 4 } = options;
  for (let failures = 0; ; failures++) {
    signal?.throwIfAborted();
    try {
      return await attempt(() => {
        failures = 0;
      });
    } catch (cause) {
      signal?.throwIfAborted();
      if (isNotFound(cause)) throw cause;
      if (failures >= retries) {
        throw new NinegridError("download_failed", `Could not download ${what} (${cause}). Update again to resume.`, {
          cause,
        });
      }
      await new Promise((resolve) => setTimeout(resolve, backoffMs(failures, BACKOFF)));
    }
  }
}

function isNotFound(error: unknown): boolean {
  return error instanceof NinegridError && error.code === "not_found";
}
