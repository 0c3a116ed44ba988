import { describe, expect, onTestFinished, test } from "vitest";
import { openRedis } from "../../../src/persistence/redis/index.js";
import { hasProgram } from "../../support/programs.js";
import { startProxy } from "../../support/proxy.js";
import { startCluster, startRedis, startSentinel } from "../../support/redis.js";
import { until } from "../../support/until.js";
import { expectStamp, put, written } from "../contract/steps.js";

const unavailable = { code: "store_unavailable", retryable: true };

function owned<T extends { stop(): Promise<void> }>(servers: T): T {
  onTestFinished(servers.stop);
  return servers;
}

/** A shard that has joined and listens to one channel. */
async function shard(url: string, id = "a") {
  const { store, bus } = await openRedis({ url, namespace: "game", warn() {} });
  onTestFinished(async () => void (await Promise.all([store.close(), bus.close()])));
  const heard: string[] = [];
  await bus.subscribe("news", (message) => heard.push(message));
  await store.join(id);
  return { store, bus, heard };
}

function reaches(from, to, message: string) {
  return until(() => {
    from.bus.publish("news", message);
    return to.heard.includes(message);
  });
}

async function behindProxy() {
  const redis = owned(await startRedis());
  const proxy = await startProxy(redis.port);
  onTestFinished(proxy.close);
  return { proxy, far: await shard(`redis://127.0.0.1:${proxy.port}`), near: await shard(redis.url, "b") };
}

describe.skipIf(!hasProgram("redis-server"))("Redis faults", () => {
  test("a batch whose reply is lost runs once, and its repeat tells what it did", async () => {
    const { proxy, far, near } = await behindProxy();
    const batch = [[expectStamp("x", ""), put("x", "1")], [expectStamp("x", "")]];
    proxy.loseReplies();
    await expect(far.store.write("a", 1, batch)).rejects.toMatchObject(unavailable);
    const stored = await near.store.read("t", ["x"]);
    expect(stored).toMatchObject([{ value: "1" }]);
    proxy.restore();
    expect(await until(() => far.store.write("a", 1, batch))).toEqual(written(true, false));
    expect(await near.store.read("t", ["x"])).toEqual(stored);
  });

  test("nothing is queued during an outage, and subscriptions come back after it", async () => {
    const { proxy, far, near } = await behindProxy();
    proxy.cut();
    await expect(far.store.write("a", 1, [[put("x", "1")]])).rejects.toMatchObject(unavailable);
    await expect(far.bus.subscribe("late", () => {})).rejects.toMatchObject(unavailable);
    far.bus.publish("news", "during");
    proxy.restore();
    await reaches(near, far, "back");
    await reaches(far, near, "after");
    expect(near.heard).not.toContain("during");
    expect(await until(() => far.store.read("t", ["x"]))).toEqual([undefined]);
  });

  test("a restarted server has its rows, and a full one refuses a whole batch", async () => {
    const redis = owned(await startRedis());
    const { store } = await shard(redis.url);
    await store.write("a", 1, [[put("x", "1")]]);
    await redis.restart();
    expect(await until(() => store.write("a", 2, []))).toEqual(written());
    await redis.command("CONFIG", "SET", "maxmemory", 1);
    await expect(store.write("a", 3, [[put("x", "2")]])).rejects.toThrow("OOM");
    expect(await store.read("t", ["x"])).toMatchObject([{ value: "1" }]);
    expect(await store.leases()).toEqual(new Map([["a", 2]]));
  });

  test("a primary demoted with its socket open is left for the one that now has its address", async () => {
    const [old, next] = [owned(await startRedis()), owned(await startRedis())];
    const proxy = await startProxy(old.port);
    onTestFinished(proxy.close);
    const far = await shard(`redis://127.0.0.1:${proxy.port}`);
    const near = await shard(next.url);
    proxy.targetPort = next.port;
    await old.command("REPLICAOF", "127.0.0.1", next.port);
    expect(await until(() => far.store.write("a", 1, [[put("x", "1")]]))).toEqual(written(true));
    expect(await near.store.read("t", ["x"])).toMatchObject([{ value: "1" }]);
    await reaches(far, near, "moved");
  });

  test("a Sentinel failover that loses a confirmed batch is reported as rewound, with no stamp repeated", async () => {
    const group = owned(await startSentinel());
    const [ada, bob] = [await shard(group.url), await shard(group.url, "b")];
    await ada.store.write("a", 1, [[put("x", "replicated")]]);
    await group.replicated();
    // With the wrong password the replica stays cut off, yet fit for promotion.
    await group.nodes[1].command("CONFIG", "SET", "masterauth", "wrong");
    await group.nodes[0].command("CLIENT", "KILL", "TYPE", "replica");
    await ada.store.write("a", 2, [[put("x", "lost")]]);
    const [lost] = await ada.store.read("t", ["x"]);

    await group.failover();
    expect(await until(() => ada.store.read("t", ["x"]))).toMatchObject([{ value: "replicated" }]);
    expect(await until(() => ada.store.write("a", 3, [[put("x", "again")]]))).toEqual({
      ...written(true),
      rewound: true,
    });
    expect(await until(() => ada.store.write("a", 4, [[expectStamp("x", lost.stamp)]]))).toEqual(written(false));
    await reaches(ada, bob, "after");
  });

  test("a shard that only listens follows a Sentinel failover from a frozen primary", async () => {
    const group = owned(await startSentinel());
    const listener = await shard(group.url);
    group.nodes[0].pause();
    await until(async () => (await group.primary()) === group.nodes[1]);
    await reaches(await until(() => shard(group.url, "b")), listener, "after");
    expect(listener.heard).toContain("after");
  });

  test("store and bus follow a Cluster failover, when the only node in the URL is the one that died", async () => {
    const cluster = owned(await startCluster());
    const primary = await cluster.ownerOf("game");
    const [ada, bob] = [await shard(`redis+cluster://127.0.0.1:${primary.port}`), await shard(cluster.url, "b")];
    await ada.store.write("a", 1, [[put("x", "1")]]);
    const replica = await cluster.addReplica(primary);
    await primary.kill();
    await replica.command("CLUSTER", "FAILOVER", "TAKEOVER");
    expect(await until(() => ada.store.write("a", 2, [[put("y", "2")]]))).toEqual(written(true));
    expect((await until(() => bob.store.scan("t"))).size).toBe(2);
    await reaches(ada, bob, "after");
  });

  test("store and bus follow their slot when a Cluster is resharded", async () => {
    const cluster = owned(await startCluster());
    const [ada, bob] = [await shard(cluster.url), await shard(cluster.url, "b")];
    const from = await cluster.ownerOf("game");
    const [to] = cluster.nodes.filter((node) => node !== from);
    const [fromId, toId] = (await Promise.all([from, to].map((node) => node.command("CLUSTER", "MYID")))) as string[];
    const slot = Number(await from.command("CLUSTER", "KEYSLOT", "{game}"));
    await to.command("CLUSTER", "SETSLOT", slot, "IMPORTING", fromId);
    await from.command("CLUSTER", "SETSLOT", slot, "MIGRATING", toId);
    await from.command("MIGRATE", "127.0.0.1", to.port, "{game}:leases", 0, 10_000);
    await expect(ada.store.write("a", 1, [[put("x", "1")]])).rejects.toMatchObject(unavailable);
    for (const node of [to, from]) await node.command("CLUSTER", "SETSLOT", slot, "NODE", toId);

    expect(await until(() => ada.store.write("a", 1, [[put("x", "1")]]))).toEqual(written(true));
    await reaches(ada, bob, "after");
  });
});
