import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Bus, Store } from "../../../src/persistence/contract/store.js";
import { openEmbedded } from "../../../src/persistence/embedded/index.js";
import { MemoryBus } from "../../../src/persistence/memory/bus.js";
import { MemoryStore } from "../../../src/persistence/memory/store.js";
import { openRedis } from "../../../src/persistence/redis/index.js";
import { hasProgram } from "../../support/programs.js";
import { startCluster, startRedis, startSentinel } from "../../support/redis.js";

export interface Backend {
  open(name: string): Promise<{ store: Store; bus: Bus }>;
  stop(): unknown;
}

const password = "p@ss:w/rd #1%";
const onRedis = ({ url, stop }): Backend => ({ open: (namespace) => openRedis({ url, namespace, warn() {} }), stop });
const noRedis = !hasProgram("redis-server");

export const backends: { name: string; skip?: boolean; start(): Promise<Backend> }[] = [
  {
    name: "memory",
    start: async () => ({ open: async () => ({ store: new MemoryStore(Date.now), bus: new MemoryBus() }), stop() {} }),
  },
  {
    name: "embedded",
    async start() {
      const folder = mkdtempSync(join(tmpdir(), "ninegrid-store-"));
      return { open: (name) => openEmbedded(join(folder, name)), stop: () => rmSync(folder, { recursive: true }) };
    },
  },
  { name: "Redis", skip: noRedis, start: () => startRedis().then(onRedis) },
  {
    name: "Redis with TLS and a password",
    skip: noRedis || !hasProgram("openssl"),
    start: () => startRedis({ tls: true, password }).then(onRedis),
  },
  { name: "Sentinel", skip: noRedis, start: () => startSentinel({ password }).then(onRedis) },
  { name: "Cluster", skip: noRedis, start: () => startCluster({ password }).then(onRedis) },
];
