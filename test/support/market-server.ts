import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import type { Store } from "../../src/persistence/contract/store.js";
import { openEmbedded } from "../../src/persistence/embedded/index.js";
import { openRedis } from "../../src/persistence/redis/index.js";
import { serveCli } from "./cli.js";
import { cuttableClient } from "./cuttable-client.js";
import { storedPlayer } from "./market-world.js";

const GAME_FILE = fileURLToPath(new URL("market.ts", import.meta.url));

/** The market game in a process of its own. A short lease makes a restart after SIGKILL quick. */
export function serveMarket(...flags: string[]) {
  return serveCli([GAME_FILE, "--set", "cluster.leaseSeconds=1", ...flags]);
}

/** A guest whose `cut` drops the socket. It goes offline for good when the test ends. */
export async function enter(url: string, name: string) {
  // On a busy machine a shard may turn logins away for a moment.
  const attempt = () =>
    cuttableClient(url, { name, retrySeconds: 0 }).catch((error) =>
      error.code === "overloaded" ? attempt() : Promise.reject(error),
    );
  const { client, ...link } = await attempt();
  onTestFinished(() => link.cut(Number.POSITIVE_INFINITY));
  return Object.assign(client, link);
}

/** Waits for Redis, Sentinel or a Cluster to start, and stops it when the test ends. */
export async function forThisTest<T extends { stop(): Promise<void> }>(starting: Promise<T>): Promise<T> {
  const started = await starting;
  onTestFinished(() => started.stop());
  return started;
}

/** Opens the store at a Redis URL or in a folder for the length of `use`. */
async function withStore<T>(place: string, use: (store: Store) => Promise<T>): Promise<T> {
  const redis = { url: place, namespace: "ninegrid", warn() {} };
  const { store, bus } = await (place.includes("://") ? openRedis(redis) : openEmbedded(place));
  return use(store).finally(() => Promise.all([store.close(), bus.close()]));
}

export const storedIn = (place: string, name: string) => withStore(place, (store) => storedPlayer(store, name));
