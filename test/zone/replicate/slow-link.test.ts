import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { eventsOf } from "../../support/market-world.js";

const game = defineGame({
  entities: {
    player: entity({}),
    npc: entity({ at: t.f64(), mood: t.u8(), secret: t.u16().ownerOnly() }),
  },
  commands: { count: { args: { n: t.u16() }, reply: { n: t.u16() } } },
  events: { beat: { n: t.u32() }, cheer: { npc: t.ref(), at: t.f64() } },
});

/** `size` NPCs that turn and change on every tick, and now and then leap, die or change hands: 120 B/s for each. */
async function crowd(size: number, seed = 1, network = {}) {
  const stir = { on: false, beats: 0 };
  const kit = await testWorld(game, {
    seed,
    network,
    config: { aoi: { bytesPerSecond: 100_000 } },
    logic: {
      commands: { count: (_world, _me, { n }) => ({ n }) },
      tick(world) {
        if (!stir.on) return;
        const npcs = world.entities("npc");
        const any = () => npcs[Math.floor(world.random() * npcs.length)];
        for (const npc of npcs) {
          npc.setVelocity({ x: world.random() * 6 - 3, z: world.random() * 6 - 3 });
          npc.state.at = world.now;
        }
        any().state.mood++;
        any().state.secret++;
        any().teleport(place());
        any().owner = world.random() < 0.1 ? world.entities("player")[0].id : 0;
        world.emit("beat", { n: stir.beats++ });
        world.despawn(any());
        spawn();
      },
    },
  });
  const { world } = kit;
  const place = () => ({ x: world.random() * 80 - 40, z: world.random() * 80 - 40 });
  const spawn = () => world.spawn("npc", { position: place(), state: { at: world.now } });
  const ada = await kit.join("ada");
  for (let count = 0; count < size; count++) spawn();
  await kit.step(5);
  const beats: number[] = [];
  ada.onEvent("beat", ({ n }) => beats.push(n));
  stir.on = true;

  /** The worst ages, in seconds, of the latest tick and of the stalest NPC. */
  async function watch(seconds: number) {
    const worst = { tick: 0, npc: 0 };
    for (let tick = 0; tick < seconds * 5; tick++) {
      await kit.step();
      worst.tick = Math.max(worst.tick, world.now - (ada.tick * ada.tickMs) / 1000);
      for (const { state } of ada.entities.values()) worst.npc = Math.max(worst.npc, world.now - state.at);
    }
    return worst;
  }

  async function expectTrueView() {
    stir.on = false;
    await kit.advance(6000);
    const npcs = world
      .entities("npc")
      .filter(({ position }) => Math.max(Math.abs(position.x), Math.abs(position.z)) < 60);
    expect([...ada.entities.keys()].filter((id) => !world.get(id))).toEqual([]);
    expect(npcs.length).toBeGreaterThan(size / 2);
    for (const npc of npcs) {
      const { state, position, owner } = ada.entities.get(npc.id);
      const secret = owner === ada.me.id ? npc.state.secret : undefined;
      expect([state.at, state.mood, state.secret, owner]).toEqual([npc.state.at, npc.state.mood, secret, npc.owner]);
      const behind = ((Math.round((world.now * 1000) / ada.tickMs) - ada.tick) * ada.tickMs) / 1000;
      expect(Math.abs(position.x + npc.velocity.x * behind - npc.position.x)).toBeLessThan(0.5);
    }
    expect(beats).toEqual(Array.from({ length: stir.beats }, (_, n) => n));
  }
  return { ...kit, ada, watch, expectTrueView };
}

test.each([
  [300, 20_000, 0],
  [300, 10_000, 300],
  [100, 4000, 100],
])(
  "a crowd of %i stays under 5 s old through %i B/s and a round trip of %i ms",
  async (size, bytesPerSecond, rttMs) => {
    const { ada, network, watch, expectTrueView } = await crowd(size, size + rttMs);
    const drops = eventsOf(ada);
    network.rttMs = rttMs;
    await watch(5);
    network.bytesPerSecond = bytesPerSecond;
    expect((await watch(30)).npc).toBeLessThan(5);
    expect((await watch(5)).tick).toBeLessThan(2);
    expect(await ada.call("count", { n: 7 })).toEqual({ n: 7 });
    await expectTrueView();
    expect(drops).not.toContain("drop");
  },
);

test("on a link too slow to keep everything fresh, an event still finds its entity up to date", async () => {
  const { ada, network, world, watch, expectTrueView } = await crowd(300);
  network.bytesPerSecond = 2500;
  await watch(40);
  const ages: number[] = [];
  ada.onEvent("cheer", ({ npc, at }) => ages.push(at - ada.entities.get(npc).state.at));
  for (const { id } of world.entities("npc").slice(0, 5))
    world.emit("cheer", { npc: id, at: world.now }, { viewersOf: id });
  expect((await watch(5)).tick).toBeLessThan(3);
  expect(ages.map((age) => age <= 0)).toEqual(Array(5).fill(true));
  network.bytesPerSecond = undefined;
  await watch(3);
  expect((await watch(1)).npc).toBeLessThan(0.3);
  await expectTrueView();
});

test.each([600, 1500])("a client whose round trip grows to %i ms is soon sent everything again", async (rttMs) => {
  const { network, watch } = await crowd(100);
  Object.assign(network, { rttMs, jitterMs: 100 });
  await watch(25);
  const { npc, tick } = await watch(20);
  expect(npc).toBeCloseTo(tick, 3);
});

test.each([
  [300, 150],
  [1200, 300],
])("a round trip of %i ms with %i ms of jitter holds nothing back", async (rttMs, jitterMs) => {
  const { watch } = await crowd(100, 1, { rttMs, jitterMs });
  await watch(2);
  const { npc, tick } = await watch(30);
  expect(npc).toBeCloseTo(tick, 3);
});

test("a shard that stood still does not take its clients for slow", async () => {
  const { shards, network, watch, advance } = await crowd(100);
  network.rttMs = 100;
  for (let round = 0; round < 6; round++) {
    shards[0].pause(1500);
    await advance(1900);
    const { npc, tick } = await watch(1.2);
    expect(npc).toBeCloseTo(tick, 3);
  }
});
