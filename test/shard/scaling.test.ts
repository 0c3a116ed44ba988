import { defineGame, entity, t } from "ninegrid";
import { expect, test } from "vitest";
import { seededRandom } from "../../src/testing/seeded-random.js";
import { borderland, declaration, upTo, usualLogic, watch } from "../cluster/borderland.js";

const config = {
  world: { min: { x: -64, z: -64 }, max: { x: 64, z: 64 } },
  aoi: { chunkSize: 32, radius: 3 },
  cluster: { regionChunks: 1 },
};

test("shards go 1, 4, 1 under walking players, who see no hide and lose no connection", async () => {
  const kit = await borderland({ shards: 1, config, network: { rttMs: 60, jitterMs: 30 } });
  const random = seededRandom(1);
  const spot = () => random() * 120 - 60;
  // The radius covers this small world, so every hide is false.
  const players = await Promise.all(upTo(16).map((index) => kit.enter(`p${index}`, spot(), spot())));
  const npcs = [await kit.place("wolf", 40, 40), await kit.place("moth", -40, 40)];
  const seen = players.map(watch);
  const play = async (seconds: number) => {
    for (const _ of upTo(seconds)) {
      for (const client of players) client.move({ x: spot() - client.me.position.x, z: spot() - client.me.position.z });
      await kit.advance(1000);
    }
  };
  for (const _ of upTo(3)) await Promise.all([kit.addShard(), play(2)]);
  expect(new Set(players.map(({ shard }) => shard)).size).toBe(4);
  await Promise.all([kit.shards[0].drain(), play(3)]);
  await Promise.all([kit.shards[1].drain(), kit.shards[2].drain(), play(3)]);
  expect(new Set(players.map(({ shard }) => shard))).toEqual(new Set(["shard-4"]));
  expect(npcs.map((id) => kit.hostOf(id).name)).toEqual(["shard-4", "shard-4"]);
  expect(seen.flatMap(({ upsets }) => upsets)).toEqual([]);
  expect(Math.max(...seen.map(({ longestGap }) => longestGap))).toBeLessThanOrEqual(2);
});

test("a crowd in one shard's area is shared out, and then the plan stays put", async () => {
  const kit = await borderland({ shards: 2, config: { aoi: { chunkSize: 16 }, cluster: { regionChunks: 32 } } });
  const players = await Promise.all(
    upTo(64).map((index) => kit.enter(`p${index}`, -1000 + index * 15, index % 2 ? 600 : -600)),
  );
  await kit.advance(12_000);
  const onFirst = players.filter(({ shard }) => shard === "shard-1").length;
  expect(Math.abs(onFirst - 32)).toBeLessThanOrEqual(2);
  const seen = players.map(watch);
  await kit.advance(25_000);
  expect(seen.filter(({ shards }) => shards.length > 1)).toEqual([]);
});

test("the last shard saves everything, and the next one starts from there without populating anew", async () => {
  const firstLoads: object[] = [];
  const kit = await borderland({
    shards: 2,
    logic: { populate: (_, area, { isNew }) => void (isNew && firstLoads.push(area)) },
  });
  const [ada, id] = [await kit.enter("ada", 300, 300), await kit.place("wolf", -300, 300)];
  kit.player(ada).state.gold = 5;
  kit.wolf(id).state.gold = 6;
  await Promise.all(kit.shards.map((shard) => shard.drain()));
  expect(await kit.store.leases()).toEqual(new Map());
  await kit.addShard();
  expect((await kit.join("ada")).me.state.gold).toBe(5);
  expect([kit.wolf(id).state.gold, firstLoads.length]).toEqual([6, 16]);
});

test("a shard that drains while its successor is still starting waits to hand over", async () => {
  const kit = await borderland({ shards: 1 });
  const [ada, moth] = [await kit.enter("ada", 300, 300), await kit.place("moth", 310, 300)];
  const seen = watch(ada);
  const joined = kit.addShard();
  while ((await kit.store.scan("shards")).size < 2) await kit.advance(1);
  await Promise.all([joined, kit.shards[0].drain()]);
  expect([ada.shard, kit.hostOf(moth).name, ...seen.upsets]).toEqual(["shard-2", "shard-2"]);
});

test("an entity that is sent to a shard in its last moments is not lost", async () => {
  for (let pauseMs = 700; pauseMs < 1300; pauseMs += 40) {
    const kit = await borderland({ shards: 2, backend: { rttMs: 40 } });
    const [first, second] = kit.shards;
    const ids = [await kit.place("moth", -10, 100), await kit.place("moth", 10, 100)];
    const [doomed, sent] = kit.hostOf(ids[0]) === first ? ids : ids.toReversed();
    const { position } = first.world().get(doomed) ?? {};
    first.world().despawn(doomed);
    // The second shard wakes with no idea that the first is leaving.
    second.pause(pauseMs);
    second
      .world()
      .get(sent)
      ?.teleport(position ?? { x: 0, z: 0 });
    await first.drain();
    await kit.advance(2000);
    expect(kit.hostOf(sent)).toBe(second);
  }
});

test("a shard whose lease is revoked in the last step of its start fails to start", async () => {
  let paused = false;
  const kit = await borderland({
    shards: 1,
    allowErrors: true,
    backend: { rttMs: 20 },
    wrapStore: (store, name) => ({
      ...store,
      async write(shard, sequence, batch) {
        if (name === "shard-2" && !paused && JSON.stringify(batch).includes("serving")) {
          paused = true;
          // Long enough for it to read a plan in which it has nothing to load.
          await kit.advance(600);
          kit.shards[1].pause(5000);
        }
        return store.write(shard, sequence, batch);
      },
    }),
  });
  await expect(kit.addShard()).rejects.toThrow("lease was revoked during start-up");
});

test.each([
  [{ world: { max: { x: 2048, z: 1024 } } }, /world of the zone main is \[-1024,-1024,2048,1024\] here/],
  [{ aoi: { chunkSize: 32 } }, /aoi.chunkSize of the zone main is 32 here and 64 on the running shard shard-\d/],
  [{ cluster: { regionChunks: 4 } }, /cluster.regionChunks/],
  [{ tickMs: 100 }, /tickMs/],
])("a shard with %j refuses to join, says why, and disturbs nobody", async (config, message) => {
  const kit = await borderland({ shards: 2 });
  const seen = watch(await kit.enter("ada", 10, 10));
  await expect(kit.addShard({ config })).rejects.toMatchObject({
    code: "incompatible_world",
    message: expect.stringMatching(message),
  });
  await kit.advance(5000);
  expect([seen.upsets, seen.shards.length, (await kit.store.leases()).size]).toEqual([[], 1, 2]);
});

test("a shard refuses a world stored in a newer format", async () => {
  const kit = await borderland({ shards: 1 });
  await kit.store.join("newer");
  const value = JSON.stringify({ format: 2, epoch: 0, boots: 2 });
  await kit.store.write("newer", 1, [[{ op: "put", table: "meta", key: "world", owner: "", value }]]);
  await expect(kit.addShard()).rejects.toThrow("The stored world has format 2, and this server reads format 1");
});

test("a build that adds fields and types rolls in beside the old one, and its values survive a stay on the old", async () => {
  const { entities, events } = declaration;
  const newer = defineGame({
    ...declaration,
    entities: {
      bear: entity({}, { persist: true }),
      ...entities,
      player: entity({ mana: t.u16(3), ...entities.player.fields }),
    },
    events: { roar: {}, ...events },
  });
  const kit = await borderland({ shards: 1 });
  const [ada, bob] = [await kit.enter("ada", -10, 100), await kit.enter("bob", 10, 100)];
  const seen = [ada, bob].map(watch);
  const world = (await kit.addShard({ game: newer, logic: usualLogic as object })).world();
  await kit.step(5);
  const [onNew, onOld] = ada.shard === "shard-2" ? [ada, bob] : [bob, ada];
  const home = onNew.me.position;
  const traveller = () => world.get(onNew.me.id, "player");
  Object.assign(traveller()?.state ?? {}, { mana: 9, hp: 42 });
  world.emit("roar", {});
  world.emit("news", { number: 1 });
  const bear = world.spawn("bear", { position: { x: -home.x * 50, z: 0 } });
  await kit.step(3);
  expect(onOld.entities.get(onNew.me.id)?.state.hp).toBe(42);
  expect(bear.isGhost).toBe(false);

  traveller()?.teleport({ x: -home.x, z: 90 });
  await kit.until(() => onNew.shard === "shard-1");
  await onNew.call("count", { number: 1 });
  await kit.advance(2000);
  await kit.shards[0].drain();
  expect(traveller()?.state).toMatchObject({ mana: 9, hp: 42 });
  expect(onOld.entities.get(onNew.me.id)?.state).toMatchObject({ mana: 9, hp: 42 });
  expect(seen.map(({ upsets, news }) => [...upsets, ...news])).toEqual([[1], [1]]);
});
