import { expect, test } from "vitest";
import { arenaWorld, seenBy } from "../arena.js";

const DUNGEON = { zone: "dungeon" };
const find = (client, type) => [...client.entities.values()].find((entity) => entity.type === type);

test("the server moves a party in from several shards, and they return with their loot", async () => {
  const { joinAll, scatter, world, worldOf, entityOf, until, step, advance, store, expectNoRoomRows } =
    await arenaWorld({ shards: 3 });
  const party = await joinAll("ada", "bob", "cy");
  const [ada, bob] = party;
  await scatter(party);
  expect(new Set(party.map(({ shard }) => shard)).size).toBeGreaterThan(1);
  const homes = party.map(({ me }) => ({ ...me.position }));
  const { id } = await world.rooms.create({ ...DUNGEON, party: [entityOf(ada), "bob", "cy"] });
  await until(() => party.every(({ zone }) => zone === id));
  await step(3);
  expect(seenBy(ada)).toEqual(["bat", "bob", "chest", "cy"]);
  expect((await ada.rooms.list()).total).toBe(0);

  await ada.call("loot", { chest: find(ada, "chest").id });
  worldOf(ada).spawn("chest", { position: { x: 1, z: 1 } });
  worldOf(ada).rooms.leave(bob.me.id);
  await until(() => bob.zone === "main");
  await advance(2000);
  const { room } = worldOf(ada);
  room.dispose();
  await advance(3000);
  expect(party.map(({ zone, me }) => [zone, me.position])).toEqual(homes.map((home) => ["main", home]));
  expect(ada.me.state.gold).toBe(5);
  expect(() => room.setProperties({ a: 1 })).toThrow("has ended");
  await expectNoRoomRows();
  expect([...(await store.scan("entities")).keys()].sort()).toEqual(["player:ada", "player:bob", "player:cy"]);
});

test("a door that leads into a dungeon does not take the player in again on their return", async () => {
  let entries = 0;
  const { join, until, advance } = await arenaWorld({
    config: { areas: [{ name: "door", min: { x: 4, z: -2 }, max: { x: 8, z: 2 } }] },
    logic: {
      enterArea(world, player) {
        entries++;
        void world.rooms.create({ ...DUNGEON, party: [player] });
      },
    },
  });
  const ada = await join("ada");
  ada.move({ x: 0.5, z: 0 });
  await until(() => ada.map === "dungeon");
  ada.move({ x: 0, z: 0 });
  await ada.rooms.leave();
  await advance(2000);
  expect([ada.zone, entries]).toEqual(["main", 1]);
  expect(ada.me.position.x).toBeGreaterThan(4);
});

test("a pet follows its owner in, and goes home by itself if it is left in a room that ends", async () => {
  const { join, worldOf, advance, shards } = await arenaWorld({ shards: 2 });
  const ada = await join("ada");
  const { id } = worldOf(ada).spawn("pet", { position: { x: 3, z: 3 }, owner: ada.me.id });
  await worldOf(ada).rooms.create({ ...DUNGEON, party: ["ada"] });
  await advance(2000);
  expect(seenBy(ada)).toEqual(["bat", "chest", "pet"]);
  await ada.close();
  await advance(13_000);
  const pets = shards.flatMap((shard) => shard.world().entities("pet"));
  expect(pets.map((pet) => [pet.id, pet.position.x])).toEqual([[id, 3]]);
});

test("a transfer leads out of a room, and a portal may not lead into one", async () => {
  const { den, worldOf, advance, join } = await arenaWorld();
  const [ada, bob] = await den(["ada", "bob"]);
  worldOf(ada).transfer(ada.me.id, "main", { x: 70, z: 0 });
  await advance(1000);
  expect(bob.rooms.current.players).toHaveLength(1);
  await ada.close();
  expect((await join("ada")).me.position.x).toBe(70);

  const [min, max] = [
    { x: 0, z: 0 },
    { x: 1, z: 1 },
  ];
  const areas = [{ name: "door", min, max, portal: { ...DUNGEON, position: min } }];
  await expect(arenaWorld({ config: { areas } })).rejects.toThrow("dungeon is instanced");
});
