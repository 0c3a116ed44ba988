// Real shards on a real Redis that answers reads and refuses writes.
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "ninegrid/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { openRedis } from "../../../src/persistence/redis/index.js";
import { released } from "../../released/release.js";
import { callAdmin } from "../../server/servers.js";
import { enter, forThisTest } from "../../support/market-server.js";
import { codeOf } from "../../support/market-world.js";
import { hasProgram } from "../../support/programs.js";
import { startRedis, type TestRedis } from "../../support/redis.js";
import { until } from "../../support/until.js";
import { put, remove } from "../contract/steps.js";
import { config, game, logic } from "./tally.js";

const LEASE_MS = 2000;

async function shardOn(url: string, start = serve, own = { game, logic }) {
  const settings = { ...config, port: 0, redis: url, logLevel: "silent", cluster: { leaseSeconds: LEASE_MS / 1000 } };
  const server = await start(own.game, { logic: own.logic, config: settings });
  onTestFinished(() => server.close());
  return server;
}

const leasesOf = async (redis: TestRedis) => ((await redis.command("HKEYS", "{ninegrid}:leases")) as string[]).sort();
const rowsIn = (redis: TestRedis, table: string) => redis.command("HLEN", `{ninegrid}:table:${table}`);
const stalled = (url: string) =>
  until(async () => /^ninegrid_store_up(\{.*\})? 0/m.test(await (await fetch(`${url}/metrics`)).text()));

describe.skipIf(!hasProgram("redis-server"))("a Redis that refuses writes", () => {
  test("for want of replicas, in a pause, or to one user, has nobody revoked", async () => {
    const redis = await forThisTest(startRedis());
    await redis.command("ACL", "SETUSER", "one", "on", ">secret", "~*", "&*", "+@all");
    const [{ url }] = [await shardOn(redis.url.replace("://", "://one:secret@")), await shardOn(redis.url)];
    const leases = await leasesOf(redis);
    for (const [refuse, allow] of [
      ["CONFIG SET min-replicas-to-write 1", "CONFIG SET min-replicas-to-write 0"],
      ["CLIENT PAUSE 60000 WRITE", "CLIENT UNPAUSE"],
      ["ACL SETUSER one -hset", "ACL SETUSER one +hset"],
    ]) {
      await redis.command(...refuse.split(" "));
      await stalled(url);
      await sleep(LEASE_MS / 2);
      await redis.command(...allow.split(" "));
      await (await until(() => enter(url, "ada"))).close();
      expect(await leasesOf(redis), refuse).toEqual(leases);
    }
  });

  test("that are large costs no lease, even beside a released shard", async () => {
    const redis = await forThisTest(startRedis());
    const today = await shardOn(redis.url);
    const old = released("ninegrid");
    const own = { game: old.defineGame({ entities: { player: old.entity({}) } }), logic: {} };
    await shardOn(redis.url, released("ninegrid/server").serve, own);
    const leases = await leasesOf(redis);
    const used = Number(/used_memory:(\d+)/.exec(`${await redis.command("INFO", "memory")}`)[1]);
    await redis.command("CONFIG", "SET", "maxmemory", used + 1_000_000);
    const chest = { position: { x: -1000, z: -1000 }, state: { note: "x".repeat(1000) } };
    for (let count = 0; count < 2000; count++) today.world().spawn("chest", chest);
    await stalled(today.url);
    await sleep(LEASE_MS);
    await redis.command("CONFIG", "SET", "maxmemory", 0);
    await until(async () => (await rowsIn(redis, "entities")) === 2000);
    expect(await leasesOf(redis)).toEqual(leases);
  });

  test("because it is full lets an operator and the game make room", async () => {
    const redis = await forThisTest(startRedis());
    const [{ url }] = [await shardOn(redis.url), await shardOn(redis.url)];
    await (await enter(url, "zed")).close();
    const [ada, bob] = [await enter(url, "ada"), await enter(url, "bob")];
    for (const command of ["record", "build"]) await ada.call(command);
    await ada.call("send", { to: "guest:zed" });
    await until(async () => (await rowsIn(redis, "entities")) === 503);
    await redis.command("CONFIG", "SET", "maxmemory", 1);
    bob.move({ x: 0.1, z: 0 });
    await stalled(url);
    expect(await codeOf(ada.call("save"))).toBe("store_unavailable");

    for (const command of ["forget", "raze"]) await ada.call(command);
    for (const character of ["guest:zed", "guest:bob"])
      expect(await callAdmin(url, "DELETE", "player", { character })).toEqual({ status: 200, erased: true });
    const left = () => Promise.all(["entities", "records:tally", "mail:guest:zed"].map((name) => rowsIn(redis, name)));
    await until(async () => expect(await left()).toEqual([1, 0, 0]));
    await redis.command("CONFIG", "SET", "maxmemory", 0);
    await until(() => ada.call("save"));
    expect(await left()).toEqual([1, 0, 0]);
  });

  test.each([
    ["a command", "ACL SETUSER default -hdel"],
    ["a table that is no hash", "SET {game}:table:u text"],
  ])("over %s applies no part of the batch", async (_, spoil) => {
    const redis = await forThisTest(startRedis());
    const { store, bus } = await openRedis({ url: redis.url, namespace: "game", warn() {} });
    onTestFinished(async () => void (await Promise.all([store.close(), bus.close()])));
    await store.join("a");
    await redis.command(...spoil.split(" "));
    const batch = [[put("x", "1"), remove("y"), put("z", "1", "a", "u")]];
    await expect(store.write("a", 1, batch)).rejects.toMatchObject({ code: "store_unavailable" });
    expect([(await store.scan("t")).size, (await store.leases()).get("a")]).toEqual([0, 0]);
  });
});
