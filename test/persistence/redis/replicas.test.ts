import { describe, expect, onTestFinished, test } from "vitest";
import { openRedis } from "../../../src/persistence/redis/index.js";
import { runCli } from "../../support/cli.js";
import { forThisTest } from "../../support/market-server.js";
import { hasProgram } from "../../support/programs.js";
import { startCluster, startRedis, startSentinel } from "../../support/redis.js";
import { until } from "../../support/until.js";
import { put, written } from "../contract/steps.js";
import { killUnderLoad, lostOf } from "./failover-round.js";

async function open(url: string) {
  const warnings: string[] = [];
  const { store, bus } = await openRedis({ url, namespace: "game", replicas: 1, warn: (text) => warnings.push(text) });
  onTestFinished(async () => void (await Promise.all([store.close(), bus.close()])));
  await store.join("a");
  return { store, warnings };
}

test("the embedded store refuses to promise replicas", async () => {
  const { code, stderr } = await runCli(["serve", "--port", "0", "--set", "durability.replicas=1"]);
  expect(code).not.toBe(0);
  expect(stderr).toContain("durability.replicas needs redis");
});

describe.skipIf(!hasProgram("redis-server"))("durability.replicas", () => {
  test.each([
    [1, "none"],
    [0, "some"],
  ])("at %i, a failover to a lagging replica loses %s of the confirmed writes", async (replicas, expected) => {
    const group = await forThisTest(startSentinel());
    const lost = await lostOf(group, await killUnderLoad(group, replicas, 1, true));
    expect(lost > 0 ? "some" : "none").toBe(expected);
  });

  test("on a Cluster, a frozen replica holds up the wait and no write, also after a reconnect or when full", async () => {
    const cluster = await forThisTest(startCluster());
    const primary = await cluster.ownerOf("game");
    const replica = await cluster.addReplica(primary);
    const { store, warnings } = await open(cluster.url);
    await store.write("a", 1, [[put("x", "1")]]);
    expect([await until(() => store.replicated("a")), warnings]).toEqual([1, []]);

    replica.pause();
    await store.write("a", 2, [[put("x", "2")]]);
    // A new connection has written nothing, so a bare WAIT on it would pass.
    await primary.command("CLIENT", "KILL", "TYPE", "normal");
    await until(() => expect(store.replicated("a")).rejects.toThrow("durability.replicas is 1, and 0"));
    await until(() => store.time());
    const waiting = store.replicated("a").catch(({ code }) => code);
    expect(await Promise.race([waiting, store.write("a", 3, [[put("x", "3")]])])).toEqual(written(true));
    expect(await waiting).toBe("store_unavailable");

    replica.resume();
    await primary.command("CONFIG", "SET", "maxmemory", 1);
    expect(await until(() => store.replicated("a"))).toBe(3);
  });

  test("start-up warns of too few replicas, and stops if WAIT is not allowed", async () => {
    const redis = await forThisTest(startRedis());
    expect((await open(redis.url)).warnings).toEqual([expect.stringContaining("has 0 replicas connected")]);
    await redis.command("ACL", "SETUSER", "default", "-wait");
    await expect(open(redis.url)).rejects.toMatchObject({
      code: "invalid_config",
      message: expect.stringContaining("+wait"),
    });
  });
});
