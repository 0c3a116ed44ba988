import { expect, test } from "vitest";
import { borderland, pace, upTo, watch } from "../borderland.js";

const network = { rttMs: 80, jitterMs: 40 };

test("a client may connect to any shard, and ends up on the one that has its place", async () => {
  const kit = await borderland();
  const first = await kit.enter("ada", 300, -300);
  const { shard, me } = first;
  await first.close();
  for (const via of kit.shards) {
    const ada = await kit.join("ada", { via });
    expect([ada.shard, ada.me.id, kit.hostOf(me.id).name]).toEqual([shard, me.id, shard]);
    await ada.close();
  }
});

test.each([1, 2, 3])(
  "crossing a border shows nobody a hide, and leaves a gap of at most 2 ticks (%i)",
  async (seed) => {
    const kit = await borderland({ seed, network });
    const ada = await kit.enter("ada", -5, 10);
    const watchers = [
      await kit.enter("west", -30, 30),
      await kit.enter("east", 30, 30),
      await kit.enter("corner", 30, -30),
    ];
    await kit.place("wolf", -20, -20);
    pace(ada);
    await kit.step(3);
    const seen = [ada, ...watchers].map(watch);
    await kit.advance(30_000);
    expect(seen[0].shards.length).toBeGreaterThan(8);
    for (const { upsets, longestGap } of seen) {
      expect(upsets).toEqual([]);
      expect(longestGap).toBeLessThanOrEqual(2);
    }
  },
);

test("a walk across a border covers the same ground as a walk within a shard", async () => {
  const kit = await borderland({ network: { rttMs: 80 } });
  const [ada, bob] = [await kit.enter("ada", -10, 200), await kit.enter("bob", 190, 200)];
  await kit.advance(5000);
  const seen = watch(ada);
  for (let turn = 0; turn < 60; turn++) {
    for (const client of [ada, bob]) client.move({ x: turn % 30 < 20 ? 1 : -1, z: turn % 2 });
    await kit.advance(310);
  }
  for (const client of [ada, bob]) client.move({ x: 0, z: 0 });
  await kit.step(5);
  expect(seen.shards.length).toBeGreaterThan(1);
  expect(Math.abs(ada.me.position.x + 200 - bob.me.position.x)).toBeLessThan(0.3);
  expect(Math.abs(ada.me.position.z - bob.me.position.z)).toBeLessThan(0.3);
});

test("commands sent across many handoffs each run once, in order, and are answered", async () => {
  const kit = await borderland({ network, backend: { rttMs: 20, jitterMs: 20 } });
  const ada = await kit.enter("ada", -5, 100);
  const seen = watch(ada);
  const stop = pace(ada);
  const replies = [];
  for (const number of upTo(500)) {
    replies.push(ada.call("count", { number }));
    await kit.advance(40);
  }
  expect((await Promise.all(replies)).map(({ number }) => number)).toEqual(upTo(500));
  stop();
  await kit.step(10);
  expect(seen.shards.length).toBeGreaterThan(5);
  expect([...kit.player(ada).state.heard]).toEqual(upTo(500));
});

test("events that are still on the old socket when the new one is welcomed are not lost", async () => {
  let number = 0;
  const kit = await borderland({
    network: { rttMs: 20, jitterMs: 300 },
    logic: {
      tick(world) {
        for (const player of world.entities("player")) world.emit("news", { number: ++number }, { to: player });
      },
    },
  });
  const ada = await kit.enter("ada", -5, 100);
  const seen = watch(ada);
  pace(ada);
  await kit.advance(120_000);
  expect(seen.shards.length).toBeGreaterThan(15);
  expect(seen.news).toEqual(upTo(seen.news.length).map((index) => seen.news[0] + index - 1));
});

test.each(["zone", "group"])("events for a whole %s reach a player once while it changes shard", async (scope) => {
  const kit = await borderland({ network, backend: { rttMs: 40, jitterMs: 60 } });
  const ada = await kit.enter("ada", -5, 100);
  kit.player(ada).joinGroup("guild");
  const crier = kit.worldOf(await kit.place("wolf", 500, -500));
  const seen = watch(ada);
  pace(ada);
  for (const number of upTo(1000)) {
    crier.emit("news", { number }, scope === "group" ? { group: "guild" } : {});
    await kit.advance(30);
  }
  await kit.step(10);
  expect(seen.shards.length).toBeGreaterThan(5);
  expect(seen.news).toEqual(upTo(1000));
});

test("walking along a border does not bounce between shards", async () => {
  const kit = await borderland();
  const ada = await kit.enter("ada", -1, 100);
  const seen = watch(ada);
  for (let turn = 0; turn < 40; turn++) {
    ada.move({ x: turn % 2 === 0 ? 1 : -1, z: 1 });
    await kit.step(3);
    expect(Math.sign(kit.player(ada).position.x)).toBe(turn % 2 === 0 ? 1 : -1);
  }
  expect(seen.shards).toHaveLength(1);
});

test("an NPC walks over a border with its id, state and timer, and nobody sees it blink", async () => {
  const kit = await borderland();
  const id = await kit.place("wolf", -6, 10);
  const seen = [await kit.enter("west", -30, 30), await kit.enter("corner", 30, -30)].map(watch);
  const before = kit.hostOf(id);
  const wolf = kit.wolf(id);
  wolf.state.hp = 7;
  wolf.setVelocity({ x: 4, z: 0 });
  wolf.after(4, "note", { number: 9 });
  await kit.advance(5000);
  expect(kit.hostOf(id)).not.toBe(before);
  expect(kit.wolf(id).position.x).toBeCloseTo(14);
  expect([kit.wolf(id).state.hp, ...kit.wolf(id).state.heard]).toEqual([7, 9]);
  expect(seen.flatMap(({ upsets }) => upsets)).toEqual([]);
  expect(() => wolf.teleport({ x: 0, z: 0 })).toThrow(expect.objectContaining({ code: "not_authority" }));
});

test("what a player owns goes where the player goes, and can still be steered", async () => {
  const kit = await borderland({ network });
  const ada = await kit.enter("ada", -5, 100);
  const pet = kit
    .worldOf(ada.me.id)
    .spawn("wolf", { position: { x: -30, z: 100 }, owner: ada.me.id, state: { diary: "woof" } });
  await kit.step(3);
  const seen = watch(ada);
  ada.move({ x: 1, z: 0 });
  ada.move({ x: 0, z: 1 }, { entity: pet });
  await kit.advance(4000);
  expect(seen.shards).toHaveLength(2);
  expect(kit.hostOf(pet.id).name).toBe(ada.shard);
  expect(kit.wolf(pet.id).position.z).toBeGreaterThan(118);
  expect(ada.entities.get(pet.id)?.state).toMatchObject({ diary: "woof" });
  expect(seen.upsets).toEqual([]);
});

test("a command that never ends holds a handoff up for 5 s, and no longer", async () => {
  const kit = await borderland({ logic: { commands: { act: () => new Promise(() => {}) } } });
  const ada = await kit.enter("ada", -5, 100);
  const before = ada.shard;
  const call = ada.call("act").catch(({ code }) => code);
  await kit.step();
  kit.player(ada).teleport({ x: 20, z: 100 });
  await kit.advance(4500);
  expect(ada.shard).toBe(before);
  await kit.until(() => ada.shard !== before, 1200);
  expect(await call).toBe("outcome_unknown");
});

test("a teleport to another shard gives the destination to the player, its first viewer and the store", async () => {
  const kit = await borderland({ network });
  const [ada, bob] = [await kit.enter("ada", -700, -700), await kit.enter("bob", 700, 710)];
  const shown: number[] = [];
  bob.on("show", ({ position }) => shown.push(position.x));
  const seen = watch(ada);
  kit.player(ada).teleport({ x: 705, z: 705 });
  await kit.until(() => ada.shard === bob.shard);
  expect((await kit.stored("player:guest:ada")).position).toEqual([705, 0, 705]);
  await kit.step(10);
  expect(ada.me.position).toMatchObject({ x: 705, z: 705 });
  expect(shown).toEqual([705]);
  expect(seen.upsets).toEqual([`show ${bob.me.id}`]);
});

test("a logout at each step of a handoff leaves the player offline, on no shard, with one saved position", async () => {
  const kit = await borderland({ network: { rttMs: 40 }, backend: { rttMs: 20 } });
  const bob = await kit.enter("bob", 10, 110);
  const leftFrom = new Set<string>();
  for (let waitMs = 0; waitMs < 480; waitMs += 12) {
    const ada = await kit.enter("ada", -20, 100);
    await kit.advance(200 - (kit.elapsed % 200));
    kit.player(ada).teleport({ x: 20, z: 100 + waitMs / 100 });
    await kit.advance(waitMs);
    await ada.close();
    leftFrom.add(ada.shard);
    await kit.step(3);
    expect(await kit.stored("player:guest:ada")).toMatchObject({ owner: "", position: [20, 0, 100 + waitMs / 100] });
    expect(kit.shards.filter((shard) => shard.world().get(ada.me.id))).toEqual([]);
    expect(bob.entities.size).toBe(0);
    expect([...(await kit.store.scan("accounts")).keys()]).toHaveLength(1);
  }
  expect(leftFrom.size).toBe(2);
});

test.each(["source", "target"])("a crash of the %s at each step of a handoff leaves one player", async (victim) => {
  for (let waitMs = 190; waitMs < 400; waitMs += 20) {
    const kit = await borderland({ shards: 2, network: { rttMs: 40 }, backend: { rttMs: 20 } });
    const ada = await kit.enter("ada", -20, 100);
    const seen = watch(ada);
    await kit.advance(200 - (kit.elapsed % 200));
    const source = kit.hostOf(ada.me.id);
    kit.player(ada).teleport({ x: 20, z: 100 });
    await kit.advance(waitMs);
    kit.shards.find((shard) => (shard === source) === (victim === "source"))?.crash();
    await kit.advance(6000);
    expect(await ada.call("count", { number: 1 })).toEqual({ number: 1 });
    expect(kit.world.entities("player").map(({ id }) => id)).toEqual([ada.me.id]);
    expect(seen.upsets.filter((upset) => upset.startsWith("close"))).toEqual([]);
  }
});

test("a client whose sockets take over 2 s to open is handed off all the same", async () => {
  const kit = await borderland({ shards: 2 });
  const ada = await kit.enter("ada", -20, 100);
  const seen = watch(ada);
  kit.player(ada).teleport({ x: 20, z: 100 });
  kit.network.rttMs = 2200;
  await kit.advance(7000);
  expect(seen.shards).toHaveLength(2);
  expect(seen.upsets).toEqual([]);
});

test("a client that loses its shard does not wait long for a handoff's socket that hangs", async () => {
  const kit = await borderland({ allowErrors: true });
  const [ada, moth] = [await kit.enter("ada", -20, 100), await kit.place("moth", 20, 100)];
  const [source, target] = [kit.hostOf(ada.me.id), kit.hostOf(moth)];
  target.pause();
  kit.player(ada).teleport({ x: 20, z: 100 });
  await kit.step(2);
  source.crash();
  await kit.until(() => ada.shard !== source.name, 7000);
  expect(ada.connected).toBe(true);
});

test("a client that is too late for a drain's first ticket is handed off with its second", async () => {
  const kit = await borderland({ shards: 2 });
  const ada = await kit.enter("ada", -200, 100);
  ada.move({ x: 0, z: 1 });
  // She is stopped for her silence, so this keeps her frames coming.
  kit.wolf(await kit.place("wolf", -200, 105)).setVelocity({ x: 0, z: 1 });
  await kit.step(3);
  const seen = watch(ada);
  kit.stall(ada, 5800);
  await kit.hostOf(ada.me.id).drain();
  await kit.advance(2000);
  expect(seen).toMatchObject({ upsets: [], longestGap: 1, shards: [expect.any(String), kit.running()[0].name] });
});
