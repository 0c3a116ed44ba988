import { expect, test } from "vitest";
import { borderland, upTo, watch } from "../borderland.js";

const network = { rttMs: 80, jitterMs: 40 };

test.each(upTo(8))("after a crash its player plays again within 6 s, at most 2 s behind (%i)", async (seed) => {
  const kit = await borderland({ seed, shards: 3, network });
  const players = [await kit.enter("a", -900, -900), await kit.enter("b", -100, 700), await kit.enter("c", 900, -900)];
  expect(new Set(players.map(({ shard }) => shard)).size).toBe(3);
  const [ada] = players.splice(seed % 3, 1);
  const [seen, ...others] = [ada, ...players].map(watch);
  ada.move({ x: 0, z: 1 });
  await kit.advance(5000 + seed * 190);
  const { id, position } = kit.player(ada);
  kit.hostOf(id).crash();
  const crashedAt = kit.elapsed;
  await kit.until(() => seen.shards.length > 1);
  expect(position.z - ada.me.position.z).toBeLessThanOrEqual(2 * 5);
  await ada.call("count", { number: 1 });
  expect(kit.elapsed - crashedAt).toBeLessThanOrEqual(6000);
  expect([ada.me.id, ...seen.upsets]).toEqual([id, "drop connection_lost"]);
  expect(others.flatMap(({ upsets }) => upsets)).toEqual([]);
});

test("survivors restore persistent entities, tell the hook, and populate the rest again", async () => {
  const restored: number[] = [];
  const kit = await borderland({
    logic: {
      populate: (world, { min }) => void world.spawn("moth", { position: min }),
      restored: (_, { id }) => void restored.push(id),
    },
  });
  const id = await kit.place("wolf", -40, 100);
  const seen = watch(await kit.enter("ada", 10, 100));
  kit.wolf(id).state.gold = 8;
  await kit.advance(2000);
  kit.hostOf(id).crash();
  await kit.advance(10_000);
  expect([restored, kit.wolf(id).state.gold]).toEqual([[id], 8]);
  expect(kit.running().flatMap((shard) => shard.world().entities("moth"))).toHaveLength(16);
  expect(seen.upsets).toEqual([]);
});

test("a restored player stands still until its client is back, and is logged out if it never comes", async () => {
  const kit = await borderland({ shards: 2 });
  const [ada, bob] = [await kit.enter("ada", -300, 100), await kit.enter("bob", -300, 110)];
  for (const client of [ada, bob]) client.move({ x: 1, z: 0 });
  await kit.advance(2000);
  kit.hostOf(ada.me.id).crash();
  kit.drop(ada, { ms: 9000 });
  kit.drop(bob, { ms: 60_000 });
  await kit.until(() => kit.hostsOf(ada.me.id).length === 1);
  const { position } = kit.player(ada);
  await kit.advance(3000);
  expect(kit.player(ada).position).toEqual(position);
  await kit.advance(15_000);
  expect(ada.me.position.x).toBeGreaterThan(position.x + 10);
  expect([kit.hostsOf(bob.me.id), (await kit.stored("player:guest:bob")).owner]).toEqual([[], ""]);
});

test("a client finds a shard that started after it logged in, when all that it knew have died", async () => {
  const kit = await borderland({ shards: 1 });
  const ada = await kit.enter("ada", -300, 100);
  await kit.addShard();
  await kit.addShard();
  await kit.step(5);
  for (const shard of kit.shards.slice(0, 2)) shard.crash();
  await kit.until(() => ada.connected && ada.shard === "shard-3", 8000);
  expect(await ada.call("count", { number: 1 })).toEqual({ number: 1 });
});

test("after a crash nothing routes to the dead shard, and its players can log in anew", async () => {
  const kit = await borderland();
  const [ada, bob] = [await kit.enter("ada", -300, 100), await kit.enter("bob", -300, 110)];
  const dead = kit.hostOf(ada.me.id);
  await bob.close();
  dead.crash();
  kit.stall(ada, 60_000);
  await kit.advance(4500);
  for (const { me } of [ada, bob]) {
    const again = await kit.join(me.name);
    expect([again.me.id, again.me.position]).toEqual([me.id, me.position]);
    expect(Buffer.concat([...kit.frames(again)]).toString("latin1")).not.toContain(dead.name);
  }
});

test("when a machine vanishes without closing its sockets, its players notice and come back", async () => {
  const kit = await borderland({ network });
  const ada = await kit.enter("ada", -300, 100);
  const { shard } = ada;
  kit.hostOf(ada.me.id).crash({ silent: true });
  await kit.until(() => ada.shard !== shard, 10_000);
  expect(await ada.call("count", { number: 1 })).toEqual({ number: 1 });
});

test("a shard that wakes after its lease has gone writes nothing, and its players move on", async () => {
  const accepted: string[] = [];
  const kit = await borderland({
    allowErrors: true,
    wrapStore: (store) => ({
      ...store,
      async write(shard, sequence, batch) {
        const result = await store.write(shard, sequence, batch);
        if (result.status === "written") accepted.push(shard);
        return result;
      },
    }),
  });
  const [ada, id] = [await kit.enter("ada", -300, 100), await kit.place("wolf", -310, 100)];
  await kit.advance(2000);
  const { owner } = await kit.stored(`entity:${id}`);
  const [sleeper, stale] = [kit.hostOf(id), kit.wolf(id)];
  sleeper.pause(5500);
  stale.state.gold = 999;
  await kit.advance(5400);
  accepted.length = 0;
  await kit.advance(8000);
  expect(accepted).not.toContain(owner);
  expect([kit.wolf(id).state.gold, (await kit.stored(`entity:${id}`)).state.gold]).toEqual([0, 0]);
  expect(await ada.call("count", { number: 1 })).toEqual({ number: 1 });
});

test("during an outage nobody is revoked, play goes on, and a handoff and a save wait or fail", async () => {
  const kit = await borderland();
  const ada = await kit.enter("ada", -10, 100);
  const seen = watch(ada);
  const save = kit.worldOf(ada.me.id).save(ada.me.id);
  kit.outage(15_000);
  await expect(save).rejects.toMatchObject({ code: "store_unavailable" });
  ada.move({ x: 1, z: 0 });
  await kit.advance(8000);
  expect([ada.me.position.x > 25, seen.shards.length]).toEqual([true, 1]);
  await kit.until(() => seen.shards.length === 2, 8000);
  await kit.worldOf(ada.me.id).save(ada.me.id);
  expect((await kit.stored("player:guest:ada")).position[0]).toBeGreaterThan(25);
  expect([seen.upsets, (await kit.store.leases()).size]).toEqual([[], 4]);
});
