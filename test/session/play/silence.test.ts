import { expect, test } from "vitest";
import { eventsOf, marketWorld } from "../../support/market-world.js";

async function walking(options = {}) {
  const kit = await marketWorld(options);
  const ada = await kit.join("ada");
  const rabbit = kit.world.spawn("rabbit", { position: { x: 0, z: 5 }, owner: ada.me.id });
  await kit.until(() => ada.entities.has(rabbit.id));
  ada.move({ x: 1, z: 0 });
  ada.move({ x: 1, z: 0 }, { entity: rabbit });
  await kit.advance(3000);
  return { ...kit, ada, speeds: () => [kit.playerOf(ada), rabbit].map(({ velocity }) => Math.sign(velocity.x)) };
}

test.each([0, 700, 1500, 2900])("a player and their mount stop within 6 s of a link's death (%i)", async (ms) => {
  const { ada, advance, drop, speeds } = await walking();
  await advance(ms);
  expect(speeds()).toEqual([1, 1]);
  drop(ada, { silent: true, ms: 60_000 });
  await advance(5900);
  expect(speeds()).toEqual([0, 0]);
});

test("a client that was only held up walks on, on the same socket", async () => {
  const { ada, advance, stall, speeds, playerOf } = await walking();
  const events = eventsOf(ada);
  ada.sample();
  stall(ada, 8000);
  await advance(7000);
  expect(speeds()).toEqual([0, 0]);
  await advance(2000);
  expect([speeds(), events.includes("drop")]).toEqual([[1, 1], false]);
  expect(Math.abs(ada.sample().me.position.x - playerOf(ada).position.x)).toBeLessThan(1.5);
});

test("a player who holds one key on a long round trip never stops", async () => {
  const { step, speeds } = await walking({ network: { rttMs: 1500, jitterMs: 200 } });
  for (let tick = 0; tick < 150; tick++) {
    await step();
    expect(speeds()).toEqual([1, 1]);
  }
});
