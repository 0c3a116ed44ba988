import { expect, test } from "vitest";
import { MemoryStore } from "../../../src/persistence/memory/store.js";
import { codeOf, eventsOf, marketWorld, storedPlayer } from "../../support/market-world.js";

test.each([1, 2])("with the store away for 60 s, play goes on and all is saved after (%i shards)", async (shards) => {
  const kit = await marketWorld({ shards });
  const [ada, bob, cy, dee] = await Promise.all(["ada", "bob", "cy", "dee"].map((name) => kit.join(name)));
  await kit.advance(2000);
  const home = kit.shards.find(({ name }) => name === ada.shard);
  const { storage, zoneHost } = home.boot.shard.parts;
  const queued = () => [
    storage.journal.queue.length,
    storage.redo.recent.size,
    storage.owned.removed.size,
    zoneHost.records.turns.size,
  ];
  const [events, leases] = [eventsOf(ada), [...(await kit.store.leases()).keys()]];
  const world = home.world();
  const endsAt = kit.elapsed + 60_000;
  kit.outage(60_000);
  ada.move({ x: 0.1, z: 0 });
  await cy.call("earn", { amount: 3 });
  expect(await codeOf(cy.close())).toBe("timed_out");
  await expect(kit.join("eve")).rejects.toMatchObject({ code: "store_unavailable", retryable: true });
  await expect(kit.join("ada")).rejects.toMatchObject({ retryable: true });
  kit.drop(dee, { ms: 1000 });

  const early = queued();
  let earned = 0;
  for (; kit.elapsed < endsAt - 2000; earned++) {
    expect(await codeOf(ada.call("earn", { amount: 1, save: true }))).toBe("store_unavailable");
    expect(await codeOf(world.send("guest:bob", "gift", {}))).toBe("store_unavailable");
    expect(await codeOf(world.records.update("guild", `${earned}`, () => {}))).toBe("store_unavailable");
    expect(await codeOf(world.transact([ada.me.id], () => {}))).toBe("busy");
    world.despawn(world.spawn("wolf", { position: { x: 1, z: 1 } }));
  }
  await kit.step();
  expect(earned).toBeGreaterThan(100);
  expect(queued()).toEqual(early);
  expect(bob.entities.get(ada.me.id).position.x).toBeGreaterThan(28);
  expect(dee.connected).toBe(true);

  ada.move({ x: 0, z: 0 });
  await kit.advance(6000);
  const { x } = world.get(ada.me.id).position;
  expect(await kit.stored("ada")).toMatchObject({ position: [x, 0, 0], state: { gold: 100 + earned, logins: 1 } });
  expect(await kit.stored("cy")).toMatchObject({ heldBy: "", state: { gold: 103 } });
  expect(events).toEqual(["hide cy"]);
  expect([...(await kit.store.leases()).keys()]).toEqual(leases);
  expect(await codeOf(kit.join("eve"))).toBe("ok");
});

test.each([0, 30])("a save that is cut %i ms in settles within 5 s, and later ones work", async (cutAfterMs) => {
  const kit = await marketWorld({ backend: { rttMs: 40 } });
  const ada = kit.playerOf(await kit.join("ada"));
  await kit.until(() => kit.shards[0].boot.shard.parts.storage.journal.idle);
  const world = kit.shards[0].boot.shard.world();
  ada.state.gold = 1;
  const [save, startedAt] = [codeOf(world.save(ada)), kit.elapsed];
  await kit.advance(cutAfterMs);
  kit.outage(8000);
  expect(await kit.settle(save)).toBe("store_unavailable");
  expect(kit.elapsed - startedAt).toBeLessThanOrEqual(5000);
  expect((await kit.stored("ada")).state.gold).toBe(cutAfterMs === 0 ? 100 : 1);
  await kit.advance(6000);
  ada.state.gold = 2;
  await kit.world.save(ada);
  expect((await kit.stored("ada")).state.gold).toBe(2);
});

test("a shutdown that cannot save says so", async () => {
  const kit = await marketWorld();
  await kit.join("ada");
  kit.outage(60_000);
  await expect(kit.shards[0].drain()).rejects.toThrow("did not confirm the last save");
});

/** A world on a primary whose replica can be left behind and then promoted. */
async function replicatedWorld() {
  const clock = () => 1_800_000_000_000;
  const replica = new MemoryStore(clock);
  let primary = new MemoryStore(clock);
  let following = true;
  const both =
    (method) =>
    async (...request) => {
      if (following) await replica[method](...request);
      return primary[method](...request);
    };
  const kit = await marketWorld({
    wrapStore: (store) => ({
      ...store,
      join: both("join"),
      write: both("write"),
      leases: () => primary.leases(),
      read: (table, keys) => primary.read(table, keys),
      scan: (table) => primary.scan(table),
    }),
  });
  return {
    kit,
    lag: () => (following = false),
    async promote(successor = replica) {
      primary = successor;
      await kit.advance(5000);
      return successor;
    },
    empty: new MemoryStore(clock),
  };
}

test("after a failover that lost writes, the shard writes again its players, logouts and despawns", async () => {
  const { kit, lag, promote } = await replicatedWorld();
  const [ada, bob] = [await kit.join("ada"), await kit.join("bob")];
  lag();
  await ada.call("pay", { to: bob.me.id, amount: 10 });
  await bob.close();
  await (await kit.join("cy")).call("earn", { amount: 1, save: true });
  kit.world.despawn(kit.world.entities("wolf")[0]);
  await kit.advance(2000);
  const store = await promote();
  expect(await storedPlayer(store, "ada")).toMatchObject({ state: { gold: 90 } });
  expect(await storedPlayer(store, "bob")).toMatchObject({ heldBy: "", state: { gold: 110 } });
  expect(await storedPlayer(store, "cy")).toMatchObject({ state: { gold: 101 } });
  expect((await store.scan("entities")).size).toBe(3);
  expect([...(await store.scan("accounts")).keys()].sort()).toEqual(["guest:ada", "guest:cy"]);
});

test.each(["second login", "second logout"])("a failover that lost a %s stores the latest logout", async (lost) => {
  const { kit, lag, promote } = await replicatedWorld();
  await (await kit.join("ada")).close();
  if (lost === "second login") lag();
  const ada = await kit.join("ada");
  await ada.call("earn", { amount: 5, save: true });
  lag();
  await ada.close();
  expect(await storedPlayer(await promote(), "ada")).toMatchObject({ heldBy: "", state: { gold: 105, logins: 2 } });
});

test("mail whose delivery a failover lost is not delivered again", async () => {
  const { kit, lag, promote } = await replicatedWorld();
  await (await kit.join("ada")).close();
  await kit.settle(kit.world.send("guest:ada", "gift", { amount: 5 }, { keep: true }));
  lag();
  await (await kit.join("ada")).close();
  await promote();
  expect(await (await kit.join("ada")).call("earn", {})).toEqual({ gold: 105 });
});

test("a lone shard fills a store that came back empty", async () => {
  const { kit, lag, promote, empty } = await replicatedWorld();
  const ada = await kit.join("ada");
  await ada.call("earn", { amount: 5 });
  lag();
  expect(await storedPlayer(await promote(empty), "ada")).toMatchObject({ state: { gold: 105 } });
  await kit.crashAndRestart();
  expect(kit.world.entities("wolf")).toHaveLength(1);
});
