// Players on three shards all use one record at once: deposits into a guild's bank, and a race for one lot.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../dist/client/index.js";
import { startRedis } from "./ninegrid/target.mjs";
import { startServer } from "./server-process.mjs";

const SHARDS = 3;
const ROUNDS = 5;
const BUYERS = 100;
const SETTLE_MS = 5000;

export async function measureEconomy(players, redisProgram) {
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-bench-"));
  const redis = await startRedis({ redisProgram, folder });
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  const servers = [];
  while (servers.length < SHARDS)
    servers.push(await startServer("economy-server.mjs", { redis: redis.url }, { nodeFlags: "" }));
  const enter = (_, index) => connect(servers[index % SHARDS].address.url, { name: `bot-${index}` });
  const clients = await Promise.all(Array.from({ length: players }, enter));
  await sleep(SETTLE_MS);
  const spread = servers.map(({ address }) => clients.filter(({ shard }) => shard === address.name).length);
  console.log(`Players on each shard: ${spread.join(", ")}`);

  const waits = [];
  for (let round = 0; round < ROUNDS; round++) {
    const began = performance.now();
    await Promise.all(
      clients.map((client) => client.call("deposit").then(() => waits.push(performance.now() - began))),
    );
  }
  const share = (part) => Math.round(waits.sort((a, b) => a - b)[Math.ceil(waits.length * part) - 1]);
  const paid = clients.reduce((sum, { me }) => sum + 100 - me.state.gold, 0);
  const bank = await servers[0].ask("bank");
  console.log(`${waits.length} deposits: ${paid} paid, ${bank} banked; p50 ${share(0.5)} ms, p99 ${share(0.99)} ms`);

  await servers[0].ask("list");
  const bids = await Promise.all(clients.slice(0, BUYERS).map((client) => client.call("buy")));
  const winners = bids.filter(({ won }) => won).length;
  console.log(`Of ${bids.length} who bought one lot, ${winners} got it.`);
  if (paid !== waits.length || bank !== paid || winners !== 1) throw new Error("The books do not balance.");
}
