// What indexes cost as a table grows. Each size is a world of its own, and the sizes take turns, so noise hits all alike.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { defineGame, entity, record, t } from "../dist/index.js";
import { openEmbedded } from "../dist/persistence/embedded/index.js";
import { encodeRecord } from "../dist/persistence/records/entity-record.js";
import { openRedis } from "../dist/persistence/redis/index.js";
import { serve } from "../dist/server/index.js";
import { seededRandom } from "../dist/testing/seeded-random.js";
import { startRedis } from "./ninegrid/target.mjs";

const CALLS = 300;
const FILL_BATCH = 10_000;
const MOST_POINTS = 1e9;

const game = defineGame({
  entities: { player: entity({}) },
  records: { score: record({ name: t.string(), points: t.u32() }, { indexes: { top: ["points"] } }) },
});
const random = seededRandom(1);
const below = (limit) => Math.floor(random() * limit);
const keyOf = (number) => `player-${String(number).padStart(8, "0")}`;

const OPERATIONS = {
  Update: ({ records, size }) =>
    records.update("score", keyOf(below(size)), (score) => {
      score.points = below(MOST_POINTS);
    }),
  async "Page of 50"({ records }) {
    const { rows } = await records.query("score", "top", { min: below(MOST_POINTS / 2), limit: 50 });
    if (rows.length !== 50) throw new Error(`A page had ${rows.length} rows.`);
  },
  async Rank({ records, size }) {
    const rank = await records.rank("score", "top", keyOf(below(size)), { descending: true });
    if (!(rank < size)) throw new Error(`A record had the rank ${rank}.`);
  },
};

/** On Redis if its program is given, and otherwise on the embedded store. */
export async function measureRecords(sizes, redisProgram) {
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-bench-"));
  const worlds = [];
  try {
    const redis = redisProgram && (await startRedis({ redisProgram, folder }));
    for (const size of sizes) {
      const store = redis ? { redis: redis.url, namespace: `n${size}` } : { dataDir: join(folder, `${size}`) };
      await fill(store, size);
      const server = await serve(game, { config: { ...store, port: 0, logLevel: "warn", terrain: { type: "flat" } } });
      const world = { size, server, records: server.world().records, figures: { Records: size } };
      worlds.push(world);
      await timeBuild(world);
    }
    for (const [name, operation] of Object.entries(OPERATIONS)) await time(name, operation, worlds);
    console.table(worlds.map(({ figures }) => figures));
  } finally {
    await Promise.all(worlds.map(({ server }) => server.close()));
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Stores records as a build without the index would have. */
async function fill({ redis, namespace, dataDir }, size) {
  const { store, bus } = await (redis ? openRedis({ url: redis, namespace, warn() {} }) : openEmbedded(dataDir));
  let sequence = 0;
  await store.join("filler");
  for (let first = 0; first < size; first += FILL_BATCH) {
    const steps = Array.from({ length: Math.min(FILL_BATCH, size - first) }, (_, at) => {
      const value = encodeRecord({ state: { name: `Hero ${first + at}`, points: below(MOST_POINTS) } });
      return { op: "put", table: "records:score", key: keyOf(first + at), owner: "", value };
    });
    await store.write("filler", ++sequence, [steps]);
  }
  await store.write("filler", ++sequence, [[{ op: "revoke", shard: "filler", sequence }]]);
  await Promise.all([store.close(), bus.close()]);
}

async function timeBuild({ records, size, figures }) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  const startedAt = performance.now();
  const notYet = (error) => (error.code === "index_building" ? sleep(100) : Promise.reject(error));
  delay.enable();
  while (!(await records.query("score", "top", { limit: 1 }).catch(notYet)));
  delay.disable();
  figures["Build, s"] = +((performance.now() - startedAt) / 1000).toFixed(1);
  figures["Its p99 pause, ms"] = Math.round(delay.percentile(99) / 1e6);
  figures["Its longest, ms"] = Math.round(delay.max / 1e6);
  const count = await records.count("score", "top");
  if (count !== size) throw new Error(`The index has ${count} of ${size} records.`);
}

/** The median of calls made one at a time, after as many to warm up. */
async function time(name, operation, worlds) {
  const samples = worlds.map(() => []);
  for (let call = 0; call < 2 * CALLS; call++) {
    for (const [at, world] of worlds.entries()) {
      const startedAt = performance.now();
      await operation(world);
      if (call >= CALLS) samples[at].push(performance.now() - startedAt);
    }
  }
  for (const [at, { figures }] of worlds.entries()) {
    figures[`${name}, ms`] = +samples[at].sort((a, b) => a - b)[CALLS / 2].toFixed(2);
  }
}
