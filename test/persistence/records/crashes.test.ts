import { expect, test } from "vitest";
import { sleep } from "../../../src/base/clock.js";
import { StoppableClock } from "../../../src/base/stoppable-clock.js";
import { VirtualClock } from "../../../src/testing/virtual-clock.js";
import { codeOf, inView, marketWorld } from "../../support/market-world.js";

test.each([20, 200, 1000])(
  "at any moment, the store is at most 2 s of movement behind (%i ms ticks)",
  async (tickMs) => {
    const kit = await marketWorld({ config: { tickMs }, backend: { rttMs: 20, jitterMs: 20 } });
    const ada = await kit.join("ada");
    const [wolf] = kit.world.entities("wolf");
    ada.move({ x: 1, z: 0 });
    wolf.setVelocity({ x: 5, z: 0 });
    for (let moment = 0; moment < 400; moment++) {
      await kit.advance(37);
      const [row] = await kit.store.read("entities", [`entity:${wolf.id}`]);
      expect(wolf.position.x - JSON.parse(row.value).position[0]).toBeLessThanOrEqual(10.001);
      expect(kit.playerOf(ada).position.x - (await kit.stored("ada")).position[0]).toBeLessThanOrEqual(10.001);
    }
    expect(wolf.position.x).toBeGreaterThan(60);
  },
);

test("a crash at any step of a run of trades keeps each whole, and every one that was confirmed", async () => {
  for (let crashAtMs = 0; crashAtMs < 1600; crashAtMs += 53) {
    const kit = await marketWorld({ seed: crashAtMs, backend: { rttMs: 30, jitterMs: 30 } });
    const [ada, bob] = [kit.playerOf(await kit.join("ada")), kit.playerOf(await kit.join("bob"))];
    // The shard's own world, whose saves do not move the clock.
    const world = kit.shards[0].boot.shard.world();
    let confirmed = 0;
    void (async () => {
      for (; ; confirmed++) {
        ada.state.gold--;
        bob.state.gold++;
        await world.save(ada, bob);
      }
    })();
    await kit.advance(crashAtMs);
    await kit.crashAndRestart();
    const [left, got] = [(await kit.join("ada")).me.state.gold, (await kit.join("bob")).me.state.gold];
    expect(left + got).toBe(200);
    expect([confirmed, confirmed + 1]).toContain(got - 100);
  }
});

test("a shutdown keeps the very last position and state, and what the leave hook did", async () => {
  const kit = await marketWorld({ logic: { leave: (_, player) => void player.state.gold++ } });
  const client = await kit.join("ada");
  const [ada, [wolf]] = [kit.playerOf(client), kit.world.entities("wolf")];
  client.move({ x: 1, z: 0 });
  wolf.setVelocity({ x: 0, z: 1 });
  await kit.step(3);
  wolf.state.hp = 7;
  await kit.shards[0].drain();
  expect(await kit.stored("ada")).toMatchObject({ heldBy: "", position: [ada.position.x, 0, 0], state: { gold: 101 } });
  await kit.addShard();
  expect(kit.world.get(wolf.id)).toMatchObject({ position: wolf.position, state: { hp: 7 } });
  expect(ada.position.x).toBeGreaterThan(2);
});

test("calls sent just before a logout run and are stored", async () => {
  const { join, stored } = await marketWorld({ backend: { rttMs: 50 } });
  const ada = await join("ada");
  const calls = [true, true, false].map((save) => codeOf(ada.call("earn", { amount: 1, save })));
  await ada.close();
  expect(await Promise.all(calls)).toEqual(["ok", "ok", "ok"]);
  expect(await stored("ada")).toMatchObject({ heldBy: "", state: { gold: 103 } });
});

test("after each restart, persistent NPCs are back once and the others are populated again", async () => {
  const kit = await marketWorld();
  const [{ id }] = kit.world.entities("wolf");
  for (const stop of ["crash", "drain", "crash", "crash"]) {
    await kit.shards.at(-1)[stop]();
    await kit.addShard();
    expect(inView(await kit.join("ada"))).toEqual(["rabbit", "wolf"]);
    expect(kit.world.entities("wolf").map((wolf) => wolf.id)).toEqual([id]);
  }
  kit.world.despawn(id);
  await kit.advance(2000);
  await kit.crashAndRestart();
  expect(inView(await kit.join("ada"))).toEqual(["rabbit"]);
});

test("a crash at any write of the first start leaves exactly one persistent NPC", async () => {
  for (let writes = 1; writes < 12; writes++) {
    let left = Number.POSITIVE_INFINITY;
    const kit = await marketWorld({
      shards: 0,
      wrapStore: (store, shard) => ({
        ...store,
        async write(...request) {
          const result = await store.write(...request);
          if (shard === "shard-1" && --left === 0) kit.shards[0].crash();
          return kit.shards[0].running || shard !== "shard-1" ? result : new Promise(() => {});
        },
      }),
    });
    left = writes;
    kit.addShard().catch(() => {});
    await kit.until(() => left <= 0);
    await kit.addShard();
    expect(kit.world.entities("wolf")).toHaveLength(1);
  }
});

test("all that the game set on a player outlasts a logout, so a timer can end a buff", async () => {
  const { join, playerOf, advance } = await marketWorld();
  const [first, bob] = [await join("ada"), await join("bob")];
  const ada = playerOf(first);
  ada.maxSpeed = 9;
  ada.setVisibleTo(bob.me.id, false);
  ada.joinGroup("guild");
  ada.after(30, "gift", { amount: 5 });
  await first.close();
  await advance(60_000);
  const second = await join("ada");
  await advance(400);
  expect(playerOf(second)).toMatchObject({ maxSpeed: 9, groups: ["guild"], state: { gold: 105 } });
  expect(inView(bob)).not.toContain("ada");
});

test("a shard that wakes past its lease can neither change a record nor make one", async () => {
  const kit = await marketWorld({ allowErrors: true });
  const ada = kit.playerOf(await kit.join("ada"));
  const world = kit.shards[0].boot.shard.world();
  kit.shards[0].pause();
  await kit.addShard();
  ada.state.gold = 999;
  const wolf = world.spawn("wolf", { position: { x: 0, z: 0 } });
  const saves = [codeOf(world.save(ada)), codeOf(world.save(wolf))];
  kit.shards[0].resume();
  expect(await kit.settle(Promise.all(saves))).toEqual(["store_unavailable", "store_unavailable"]);
  await kit.advance(5000);
  expect((await kit.stored("ada")).state.gold).toBe(100);
  expect(await kit.store.read("entities", [`entity:${wolf.id}`])).toEqual([undefined]);
});

test("an ended shard's timers keep no process alive, and leave no promise waiting", async () => {
  const time = new VirtualClock();
  const clock = new StoppableClock(time);
  const runs: string[] = [];
  clock.every(100, () => runs.push("beat"));
  void sleep(clock, 60_000).then(() => runs.push("woken"));
  const cancel = clock.after(5000, () => runs.push("cancelled"));
  clock.stop();
  cancel();
  await time.advance(1);
  expect(runs).toEqual(["woken"]);
  await time.advance(120_000);
  expect(runs).toEqual(["woken"]);
});
