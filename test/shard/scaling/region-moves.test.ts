import { setImmediate } from "node:timers/promises";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { HandoffPace } from "../../../src/cluster/handoff/pace.js";
import { game, logic } from "./game.js";

const at = (x: number, z: number) => ({ params: { x: `${x}`, z: `${z}` } });
const options = { logic: { join: logic.join }, network: { rttMs: 40 }, backend: { rttMs: 2 } };

test.for([0, 2000])("a drain hands over 100 players a second, after clients stall for %i ms", async (stallMs) => {
  const { join, step, stall, shards, addShard } = await testWorld(game, options);
  const players = await Promise.all(
    Array.from({ length: 90 }, (_, index) => join(`p${index}`, at(index * 20 - 900, 9))),
  );
  const arrivals = new Map<number, number>();
  for (const player of players) {
    player.on(
      "tick",
      () => player.shard !== shards[0].name && !arrivals.has(player.me.id) && arrivals.set(player.me.id, player.tick),
    );
  }

  for (const player of players) stall(player, stallMs);
  await addShard();
  await shards[0].drain();
  await step(2);

  const ticks = [...arrivals.values()];
  expect(ticks).toHaveLength(90);
  expect(Math.max(...ticks.map((tick) => ticks.filter((other) => other === tick).length))).toBe(20);
});

test.for([20, 200, 1000])("20,000 players have all been offered within 8 s, at ticks of %i ms", (tickMs) => {
  const pace = new HandoffPace(tickMs);
  let ticks = 0;
  for (let waiting = 20_000; waiting > 0; ticks++) {
    waiting = Math.max(0, waiting - pace.allowance);
    pace.ticked(ticks, waiting);
  }
  expect(ticks * tickMs).toBeLessThanOrEqual(8000);
  expect(pace.allowance).toBe(tickMs / 10);
});

test("2,000 tickets that are redeemed at once have their turns within 6 s, and only as ticks pass", async () => {
  const pace = new HandoffPace(200);
  let frozen = 0;
  for (let count = 0; count < 2000; count++) void pace.turn(0).then(() => frozen++);
  const frozenAfter = async (ticks: number[]) => {
    for (const tick of ticks) pace.ticked(tick, 0);
    await setImmediate();
    return frozen;
  };
  expect(await frozenAfter([0, 0, 0])).toBe(67);
  expect(await frozenAfter(Array.from({ length: 30 }, (_, tick) => tick))).toBe(2000);
});

test("a player whose shard is killed just after giving it a ticket is back within 6 s", async () => {
  const kit = await testWorld(game, { ...options, shards: 2 });
  const [ada, bob] = [await kit.join("ada", at(-500, -500)), await kit.join("bob", at(500, -500))];
  await kit.advance(3000);
  const [source] = kit.shards.filter(({ name }) => name === ada.shard);
  expect(bob.shard).not.toBe(source.name);

  source.world().get(ada.me.id)?.teleport(bob.me.position);
  await kit.until(() => ada.me.position.x > 0);
  expect(ada.shard).toBe(source.name);
  source.crash();
  const killedAt = kit.elapsed;

  await kit.until(() => ada.shard === bob.shard);
  expect(kit.elapsed - killedAt).toBeLessThan(6000);
});

test("a handoff misses no frame, wherever in a tick its ticket is redeemed", async () => {
  for (let rttMs = 20; rttMs < 130; rttMs += 15) {
    const kit = await testWorld(game, { ...options, shards: 2, network: { rttMs }, backend: { rttMs: 20 } });
    const ada = await kit.join("ada", at(-20, 100));
    await kit.advance(3000);
    const [source] = kit.shards.filter(({ name }) => name === ada.shard);
    const ticks = new Set<number>();
    ada.on("tick", () => ticks.add(ada.tick));

    source.world().get(ada.me.id)?.teleport({ x: 20, z: 100 });
    ada.move({ x: 0, z: 1 });
    await kit.advance(3000);

    expect(ada.shard).not.toBe(source.name);
    expect(ticks.size).toBe(Math.max(...ticks) - Math.min(...ticks) + 1);
  }
});
