// A real server process, over TLS with a password, while its primary is killed.
import { describe, expect, test } from "vitest";
import { enter, forThisTest, serveMarket, storedIn } from "../../support/market-server.js";
import { eventsOf } from "../../support/market-world.js";
import { hasProgram } from "../../support/programs.js";
import { startCluster, startSentinel, type TestRedis } from "../../support/redis.js";
import { until } from "../../support/until.js";

const secure = { password: "p@ss:w/rd #1%", tls: true };

const offsetOf = async (node: TestRedis) =>
  Number(/master_repl_offset:(\d+)/.exec(`${await node.command("INFO", "replication")}`)[1]);

/** The replica is cut off before a trade and a logout are confirmed, so the failover loses both. */
async function playThrough(url: string, primary: TestRedis, replica: TestRedis, failover: () => Promise<unknown>) {
  const server = await serveMarket("--redis", url);
  const [ada, bob] = [await enter(server.url, "ada"), await enter(server.url, "bob")];
  await until(() => ada.entities.has(bob.me.id));
  const written = await offsetOf(primary);
  await until(async () => (await offsetOf(replica)) >= written);
  const events = eventsOf(ada);
  await replica.command("CONFIG", "SET", "masterauth", "wrong");
  await primary.command("CLIENT", "KILL", "TYPE", "replica");
  await ada.call("pay", { to: bob.me.id, amount: 10 });
  await bob.close();

  await failover();
  await ada.call("earn", { amount: 1 });
  await until(async () => (await storedIn(url, "ada")).state.gold === 91);
  await until(async () => (await storedIn(url, "bob")).state.gold === 110);
  expect(events).toEqual(["hide bob"]);
  expect((await enter(server.url, "bob")).me.state).toEqual({ gold: 110, logins: 2 });
  const { code, stdout, stderr } = await server.stop();
  expect(code).toBe(0);
  expect(stderr).toContain("The store lost confirmed writes");
  expect(stdout + stderr).not.toMatch(/p@ss|p%40ss/);
}

describe.skipIf(!hasProgram("redis-server", "openssl"))("a failover that loses confirmed writes", () => {
  test("is made good under Sentinel", async () => {
    const { url, nodes, failover } = await forThisTest(startSentinel(secure));
    await playThrough(url, nodes[0], nodes[1], failover);
  });

  test("is made good on a Cluster of three primaries", async () => {
    const cluster = await forThisTest(startCluster(secure));
    const primary = await cluster.ownerOf("ninegrid");
    const replica = await cluster.addReplica(primary);
    await playThrough(cluster.url, primary, replica, async () => {
      await primary.kill();
      await replica.command("CLUSTER", "FAILOVER", "TAKEOVER");
    });
  });
});
