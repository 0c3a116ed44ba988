import { defineGame, entity } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { describe, expect, test } from "vitest";

const game = defineGame({ entities: { player: entity({}) }, messages: { ring: {} } });
const YEAR_MS = 365 * 86_400_000;

/** A world whose store has a clock that can be set. */
async function world(shards = 1) {
  const clock = { shift: 0, rangAt: Number.NaN };
  const kit = await testWorld(game, {
    shards,
    config: { tickMs: 50 },
    backend: { rttMs: 4, jitterMs: 2 },
    wrapStore: (store) => ({ ...store, time: async () => (await store.time()) + clock.shift }),
    logic: { messages: { ring: () => void Object.assign(clock, { rangAt: kit.elapsed }) } },
  });
  await kit.advance(3000);
  const began = kit.elapsed - kit.world.now * 1000;
  /** How far the furthest running shard is from the time that has really passed. */
  const errorMs = () => {
    const times = kit.shards.filter(({ running }) => running).map((shard) => shard.world().now * 1000);
    return Math.max(...times.map((time) => Math.abs(kit.elapsed - began - time)));
  };
  return { kit, clock, errorMs };
}

describe.each([400, -400, 60_000, -60_000, 30 * YEAR_MS, -30 * YEAR_MS])("a step of %i ms", (stepMs) => {
  test.each([0, 3000])("leaves a shard that starts %i ms later on the world's time, and timers whole", async (ms) => {
    const { kit, clock, errorMs } = await world(2);
    const ada = await kit.join("ada");
    const home = kit.shards.find(({ name }) => name === ada.shard);
    const setAt = kit.elapsed;
    home.world().get(ada.me.id).after(10, "ring", {});
    clock.shift = stepMs;
    await kit.advance(ms);
    await kit.addShard();
    await kit.step(2);
    expect(errorMs()).toBeLessThanOrEqual(100);
    await kit.shards[0].drain();
    await kit.shards[1].drain();
    await kit.until(() => clock.rangAt);
    expect(Math.abs(clock.rangAt - setAt - 10_000)).toBeLessThanOrEqual(200);
    expect(kit.log.filter(({ message }) => message.includes("clock has stepped"))).toHaveLength(1);
    // A shard of the first release has nothing else to go by.
    const { epoch } = JSON.parse((await kit.store.read("meta", ["world"]))[0].value);
    expect(Math.abs((await kit.store.time()) + stepMs - epoch - kit.world.now * 1000)).toBeLessThanOrEqual(100);
  });

  test.each(["drain", "crash"])("is not felt after a %s of the last shard", async (end) => {
    const { kit, clock, errorMs } = await world();
    clock.shift = stepMs;
    if (end === "crash") await kit.advance(1200);
    await kit.shards[0][end]();
    await kit.advance(5000);
    await kit.addShard();
    await kit.step(2);
    expect(errorMs()).toBeLessThanOrEqual(100);
  });
});

test("a step that comes with an outage, as in a failover to another machine, is not felt", async () => {
  const { kit, clock, errorMs } = await world(2);
  kit.outage(4000);
  clock.shift = -3_600_000;
  await kit.advance(4000);
  await kit.addShard();
  await kit.step(2);
  expect(errorMs()).toBeLessThanOrEqual(100);
});

test("a clock that is set back while no shard runs does not take the world back", async () => {
  const { kit, clock } = await world();
  const stoppedAt = kit.world.now;
  await kit.shards[0].drain();
  clock.shift = -YEAR_MS;
  await kit.addShard();
  expect(kit.world.now - stoppedAt).toSatisfy((seconds) => seconds > -0.1 && seconds < 1);
});

test("a clock that drifts is followed, and is no step", async () => {
  const { kit, clock, errorMs } = await world(2);
  for (let second = 0; second < 60; second++) {
    clock.shift += 0.2;
    await kit.advance(1000);
  }
  expect(errorMs()).toBeLessThanOrEqual(100);
  expect(kit.log.filter(({ level }) => level === "warn")).toEqual([]);
});
