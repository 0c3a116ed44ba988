import { fileURLToPath } from "node:url";
import { connect } from "ninegrid/client";
import { launchCli } from "../../support/cli.js";
import type { startSentinel, TestRedis } from "../../support/redis.js";
import { until } from "../../support/until.js";

const FOLDER = fileURLToPath(new URL(".", import.meta.url));
const KINDS = ["save", "transact", "record", "send"] as const;
const PLAYERS = 16;
/** Under the limit of a mailbox. */
const MOST_WRITES = 900;

type Group = Awaited<ReturnType<typeof startSentinel>>;

/** One player, who makes one kind of write again and again, and counts those that were confirmed. */
interface Writer {
  name: string;
  kind: (typeof KINDS)[number];
  confirmed: number;
}

/**
 * Kills the primary under load, and the shard with it, whose memory would otherwise mend the loss. With `lagging`, the
 * replica has been cut off since shortly before. Resolves once the replica is the primary.
 */
export async function killUnderLoad(group: Group, replicas: number, round: number, lagging: boolean) {
  const flags = ["--port", "0", "--redis", group.url, "--set", `durability.replicas=${replicas}`];
  const shard = launchCli(["serve", "tally.ts", ...flags, "--set", "cluster.leaseSeconds=1"], { cwd: FOLDER });
  const writers: Writer[] = Array.from({ length: PLAYERS }, (_, index) => ({
    name: `${round}-${index}`,
    kind: KINDS[index % KINDS.length],
    confirmed: 0,
  }));
  const primary = await group.primary();
  const replica = group.nodes.find((node) => node !== primary) as TestRedis;
  const clients = [];
  try {
    const [url] = await shard.urls();
    const enter = (name: string) => until(() => connect(url, { name }));
    await Promise.all(writers.map(async ({ name }) => (await enter(`to-${name}`)).close()));
    clients.push(...(await Promise.all(writers.map(({ name }) => enter(name)))));
    const write = async (writer: Writer, index: number) => {
      const args = writer.kind === "send" ? { to: `guest:to-${writer.name}` } : {};
      for (; writer.confirmed < MOST_WRITES; writer.confirmed++) await clients[index].call(writer.kind, args);
    };
    void Promise.allSettled(writers.map(write));
    await until(() => writers.every(({ confirmed }) => confirmed >= 5));
    if (lagging) {
      // With the wrong password the replica stays cut off, yet fit for promotion.
      await replica.command("CONFIG", "SET", "masterauth", "wrong");
      await primary.command("CLIENT", "KILL", "TYPE", "replica");
      const cutAt = await storedCounts(primary, writers);
      // Writers that wait for the replica get no further, and the rest are soon confirmed past what it has.
      const passed = () => writers.every(({ confirmed }, index) => confirmed > cutAt[index]);
      await (replicas === 0 ? until(passed) : until(() => /Too few replicas/.test(shard.output.stderr) || passed()));
    }
    await Promise.all([primary.kill(), shard.stop("SIGKILL")]);
  } finally {
    await shard.stop("SIGKILL");
    for (const client of clients) client.close().catch(() => {});
  }
  await replica.command("CONFIG", "SET", "masterauth", "");
  await until(async () => (await group.primary()) === replica);
  return writers;
}

/** How many of the writers' confirmed writes the primary lacks. */
export async function lostOf(group: Group, writers: Writer[]): Promise<number> {
  const stored = await storedCounts(await group.primary(), writers);
  return writers.reduce((sum, { confirmed }, index) => sum + Math.max(0, confirmed - stored[index]), 0);
}

async function storedCounts(node: TestRedis, writers: Writer[]): Promise<number[]> {
  const stateIn = async (table: string, key: string) => {
    const row = (await node.command("HGET", `{ninegrid}:table:${table}`, key)) as string | null;
    return row ? JSON.parse(row.slice(row.indexOf("{"))).state : {};
  };
  const countOf = async ({ name, kind }: Writer) => {
    if (kind === "send") return node.command("HLEN", `{ninegrid}:table:mail:guest:to-${name}`);
    if (kind === "record") return (await stateIn("records:tally", name)).count;
    return (await stateIn("entities", `player:guest:${name}`))[kind];
  };
  return Promise.all(writers.map(async (writer) => (await countOf(writer)) ?? 0));
}
