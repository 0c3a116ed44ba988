import { expect, test } from "vitest";
import { defineGame, entity, t } from "../../../src/index.js";
import { testWorld } from "../../../src/testing/index.js";

const game = defineGame({ entities: { player: entity({ keys: t.u8(1) }), crate: entity({}) } });
const obstacles = [{ name: "gate", min: { x: 4, z: -9 }, max: { x: 5, z: 9 } }];
const config = { obstacles, zones: { vault: { obstacles, instanced: true, openToClients: true } } };

const isOpen = (world) => world.lineOfSight({ x: 0, y: 1, z: 0 }, { x: 9, y: 1, z: 0 });
const everywhere = ({ shards }) => shards.filter(({ running }) => running).map((shard) => isOpen(shard.world()));

test("a door opens on every shard, on one that joins later, and after all have stopped", async () => {
  const kit = await testWorld(game, { config, shards: 2 });
  kit.world.setSolid("gate", false);
  expect(everywhere(kit)).toEqual([true, false]);
  await kit.step();
  await kit.addShard();
  expect(everywhere(kit)).toEqual([true, true, true]);

  for (const shard of kit.shards) shard.crash();
  await kit.addShard();
  expect(everywhere(kit)).toEqual([true]);
  kit.world.setSolid("gate", true);
  await kit.step();
  await kit.addShard();
  expect([everywhere(kit), (await kit.store.scan("doors:main")).size]).toEqual([[false, false], 1]);
});

test("shards that set a door at once, while the store is away, end up agreeing", async () => {
  const kit = await testWorld(game, { config, shards: 3 });
  kit.outage(1000);
  const [first, second] = kit.shards.map((shard) => shard.world());
  first.setSolid("gate", false);
  await kit.step();
  for (const solid of [false, true]) second.setSolid("gate", solid);
  await kit.advance(7000);
  expect([everywhere(kit), (await kit.store.scan("doors:main")).size]).toEqual([[false, false, false], 1]);
});

test("a door that a failover loses is stored again, even if its shard has died", async () => {
  const kit = await testWorld(game, { config, shards: 2 });
  await kit.step();
  kit.world.setSolid("gate", false);
  await kit.step();
  kit.shards[0].crash();
  await kit.store.join("editor");
  const [key] = (await kit.store.scan("doors:main")).keys();
  await kit.store.write("editor", 1, [[{ op: "delete", table: "doors:main", key }]]);
  await kit.advance(6000);
  expect([...(await kit.store.scan("doors:main")).keys()]).toEqual([key]);
});

test("in a transact, a door opens together with the rest or not at all", async () => {
  const kit = await testWorld(game, { config, shards: 2 });
  const { me } = await kit.join("ada");
  const shard = kit.shards.find((each) => each.world().get(me.id)?.isGhost === false);
  const world = shard.world();
  const unlock = (fails: boolean) =>
    world.transact([me.id], (ada) => {
      ada.state.keys--;
      world.setSolid("gate", false);
      if (fails) throw new Error("The key broke.");
    });
  await expect(unlock(true)).rejects.toThrow("The key broke.");
  await kit.step(2);
  expect([everywhere(kit), (await kit.store.scan("doors:main")).size]).toEqual([[false, false], 0]);

  const written = [];
  const write = kit.store.write.bind(kit.store);
  kit.store.write = (id, sequence, batch) => {
    written.push(...batch.map((steps) => steps.map(({ table }) => table)));
    return write(id, sequence, batch);
  };
  await unlock(false);
  await kit.step();
  expect(everywhere(kit)).toEqual([true, true]);
  expect(written.filter((tables) => tables.includes("doors:main"))).toEqual([expect.arrayContaining(["entities"])]);
});

test.each(["drain", "crash"])("a room's door is its own, and is still open after its shard's %s", async (ending) => {
  const kit = await testWorld(game, { config });
  const [ada, bob] = [await kit.join("ada"), await kit.join("bob")];
  await kit.settle(ada.rooms.create({ zone: "vault", name: "first" }));
  await kit.settle(bob.rooms.create({ zone: "vault", name: "second" }));
  await kit.step(2);
  const rooms = [ada.zone, bob.zone];
  const states = (shard) => ["main", ...rooms].map((zone) => isOpen(shard.world(zone)));
  kit.shards[0].world(ada.zone).setSolid("gate", false);
  expect(states(kit.shards[0])).toEqual([false, true, false]);

  await kit.addShard();
  await kit.shards[0][ending]();
  await kit.advance(8000);
  expect(states(kit.shards[1])).toEqual([false, true, false]);
});

test("a name that nothing has is refused, with the nearest one", async () => {
  const { world } = await testWorld(game, { config });
  expect(() => world.setSolid("gaet", false)).toThrow(/no obstacle, node or object "gaet".*"gate"/);
  expect(() => world.setSolid("gate", "no")).toThrow(/true or false/);
});
