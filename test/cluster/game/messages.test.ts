import { expect, test } from "vitest";
import { borderland, pace, upTo, watch } from "../borderland.js";

const backend = { rttMs: 20, jitterMs: 40, lostMessages: 0.2 };

test.each([1, 2, 3])("tells arrive once and in order while their target circles four shards (%i)", async (seed) => {
  const kit = await borderland({
    seed,
    backend,
    logic: {
      tick(world) {
        for (const wolf of world.entities("wolf"))
          wolf.teleport({ x: 12 * Math.cos(world.now * 2), z: 12 * Math.sin(world.now * 2) });
      },
    },
  });
  const id = await kit.place("wolf", 5, 5);
  await kit.until(() => kit.world.get(id));
  const hosts = new Set();
  for (const number of upTo(300)) {
    expect(kit.world.tell(id, "note", { number })).toBe(true);
    await kit.advance(70);
    for (const host of kit.hostsOf(id)) hosts.add(host);
  }
  expect(hosts.size).toBe(4);
  await kit.until(() => kit.hostsOf(id).length === 1 && kit.wolf(id).state.heard.length >= 300);
  expect([...kit.wolf(id).state.heard]).toEqual(upTo(300));
});

test("a tell follows a target that teleports out of the sender's sight", async () => {
  const kit = await borderland();
  const id = await kit.place("wolf", -10, 100);
  const sender = kit.worldOf(await kit.place("moth", 10, 100));
  kit.wolf(id).teleport({ x: -900, z: -900 });
  expect(sender.tell(id, "note", { number: 1 })).toBe(true);
  await kit.step(6);
  expect([...kit.wolf(id).state.heard]).toEqual([1]);
  expect(sender.tell(id, "note", { number: 2 })).toBe(false);
});

test("a tell whose effect was saved does not run again after a crash", async () => {
  const kit = await borderland({
    logic: {
      messages: {
        note(world, self) {
          self.state.hp--;
          // The save is on its way, and the shard dies before it can confirm the tell.
          void world.save(self);
          const host = kit.hostOf(self.id);
          if (kit.running().length === 4) queueMicrotask(() => host.crash());
        },
      },
    },
  });
  const id = await kit.place("wolf", -10, 100);
  await kit.advance(2000);
  kit.worldOf(await kit.place("moth", 10, 100)).tell(id, "note", {});
  await kit.advance(10_000);
  expect(kit.running()).toHaveLength(3);
  expect(kit.wolf(id).state.hp).toBe(29);
});

test("messages to a player arrive once and in order from far away, while the player changes shard", async () => {
  const kit = await borderland({ backend });
  const ada = await kit.enter("ada", -5, 800);
  const sender = kit.worldOf(await kit.place("moth", 800, -800));
  const seen = watch(ada);
  const stop = pace(ada);
  for (const number of upTo(200)) {
    void sender.send("guest:ada", "note", { number });
    await kit.advance(100);
  }
  stop();
  await kit.advance(5000);
  expect(seen.shards.length).toBeGreaterThan(3);
  expect([...kit.player(ada).state.heard]).toEqual(upTo(200));
});

test("two players on two shards loot one wolf on a third at once, and one gets the gold", async () => {
  const kit = await borderland({
    logic: {
      commands: {
        act: (world, me, { target }) =>
          world.transact([me, target], (looter, wolf) => {
            if (wolf.type !== "wolf") return;
            looter.state.gold += wolf.state.gold;
            world.despawn(wolf);
          }),
      },
    },
  });
  const players = [await kit.enter("ada", 10, -10), await kit.enter("bob", -10, 10)];
  const target = await kit.place("wolf", -10, -10);
  kit.wolf(target).state.gold = 50;
  const calls = await Promise.allSettled(players.map((client) => client.call("act", { target })));
  expect(calls.map((call) => (call.status === "rejected" ? call.reason.code : "won")).sort()).toEqual([
    "entity_gone",
    "won",
  ]);
  const stored = [await kit.stored("player:guest:ada"), await kit.stored("player:guest:bob")];
  expect(stored.map(({ state }) => state.gold).sort()).toEqual([0, 50]);
  expect(await kit.stored(`entity:${target}`)).toBeUndefined();
});

test("two players who each start a trade with the other do not deadlock, and go home afterwards", async () => {
  const kit = await borderland({
    network: { rttMs: 60 },
    logic: {
      commands: {
        act: (world, me, { target }) =>
          world.transact([me, target], (giver, taker) => {
            giver.state.hp -= 10;
            taker.state.hp += 10;
          }),
      },
    },
  });
  const [ada, bob] = [await kit.enter("ada", 10, 100), await kit.enter("bob", -10, 100)];
  const seen = [ada, bob].map(watch);
  const startedAt = kit.elapsed;
  const calls = await Promise.allSettled([
    ada.call("act", { target: bob.me.id }),
    bob.call("act", { target: ada.me.id }),
  ]);
  expect(kit.elapsed - startedAt).toBeLessThan(1500);
  expect(calls.map((call) => (call.status === "rejected" ? call.reason.code : "done")).sort()).toEqual([
    "busy",
    "done",
  ]);
  await kit.advance(2000);
  expect([ada.me.state.hp, bob.me.state.hp].sort()).toEqual([110, 90]);
  expect([ada.shard, bob.shard]).toEqual(seen.map(({ shards }) => shards[0]));
  expect(seen.flatMap(({ upsets }) => upsets)).toEqual([]);
});
