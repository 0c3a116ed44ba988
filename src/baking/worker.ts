import { type MessagePort, workerData } from "node:worker_threads";
import type { BakedTile, TileJob } from "../navigation/tile.js";
import { cached } from "./tile-cache.js";

export interface WorkerSetup {
  /** Each job that comes in gets one reply, in order: the tile, or why there is none. */
  port: MessagePort;
  /** Counts the replies, for a caller who cannot return to its event loop. */
  replies: Int32Array;
  cacheFolder: string | undefined;
}

const { port, replies, cacheFolder }: WorkerSetup = workerData;
// Not a plain import, so that a failure to load is a reply too.
const loading = import("./recast.js");

async function bake(job: TileJob): Promise<BakedTile> {
  const { bakeTile } = await loading;
  return cacheFolder === undefined ? bakeTile(job) : cached(cacheFolder, job, bakeTile);
}

port.on("message", async (job: TileJob) => {
  port.postMessage(await bake(job).catch(String));
  Atomics.add(replies, 0, 1);
  Atomics.notify(replies, 0);
});
