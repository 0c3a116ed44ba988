import { describe, expect, test } from "vitest";
import { defineGame, entity } from "../../../src/index.js";
import { testWorld } from "../../../src/testing/index.js";
import { houseFile } from "../../movement/level/house.js";
import { dataFile } from "../../support/data.js";

const game = defineGame({ entities: { player: entity({}), wolf: entity({}, { persist: true }) } });
const near = (value: number) => expect.closeTo(value, 2);
const at = (x: number, y: number, z: number) => ({ x, y, z });
const house = (config = {}, logic = {}) =>
  testWorld(game, { logic, config: { level: { file: houseFile() }, ...config } });

test("an NPC climbs the stairs, falls off the gallery's end, and is put back when it falls out of the world", async () => {
  const { world, step } = await house({ world: { min: { x: -50, z: -50 }, max: { x: 50, z: 50 } } });
  const wolf = world.spawn("wolf", { position: { x: 0, z: 0 } });
  wolf.setVelocity({ x: 5, z: 0 });
  await step(13);
  expect(wolf.position.y).toBe(3);
  await step(15);
  expect(wolf.position.y).toBe(0);
  await step(15);
  wolf.setVelocity({ x: 0, z: 0 });
  expect(wolf.position.y).toBeLessThan(0);
  await step(10);
  expect(wolf.position).toSatisfy(({ x, y }) => x > 38 && x <= 40 && y === 0);
});

test("floorAt, rays and projectiles know the level and its doors", async () => {
  const hits = [];
  const { world, step } = await house({}, { hit: (_, { position }) => hits.push(position.x) });
  const floors = () =>
    [at(15, 9, 0), at(15, 3, 0), at(15, 2, 0), at(15, -1, 0), at(45, 9, 0)].map((point) => world.floorAt(point));
  expect(floors()).toEqual([3, 3, 0, undefined, undefined]);
  const shoot = () =>
    world.launch({ type: "bolt", from: 0, origin: at(0, 1, 0), velocity: at(-1000, 0, 0), seconds: 1 });
  shoot();
  await step(2);
  expect([hits, world.raycast(at(0, 1, 0), at(-20, 1, 0)).distance]).toEqual([[near(-9.5)], near(9.5)]);

  for (const name of ["gate", "hatch"]) world.setSolid(name, false);
  shoot();
  await step(2);
  expect([hits.length, world.lineOfSight(at(0, 1, 0), at(-20, 1, 0))]).toEqual([1, true]);
  expect(floors()).toEqual([0, 0, 0, undefined, undefined]);
});

test.each([20, 0])(
  "with gravity %s, who stands on a hatch drops when it opens, and a gate shuts on nobody",
  async (gravity) => {
    const { world, step } = await house({ movement: { gravity } });
    world.setSolid("gate", false);
    const [above, within] = [at(15, 3, 0), at(-9.9, 0, 0)].map((position) => world.spawn("wolf", { position }));
    await step(2);
    world.setSolid("hatch", false);
    world.setSolid("gate", true);
    await step(5);
    expect([above.position, within.position.x > -9.11]).toEqual([at(15, 0, 0), true]);
  },
);

test.each([20, 0])("with gravity %s, an upper floor is kept through a login, a room and a restart", async (gravity) => {
  const kit = await house({ movement: { gravity }, zones: { den: { instanced: true, openToClients: true } } });
  const { id } = kit.world.spawn("wolf", { position: at(12, 3, 0) });
  const ada = await kit.join("ada");
  kit.world.get(ada.me.id).teleport(at(18, 3, 0));
  await kit.settle(ada.rooms.create({ zone: "den" }));
  await kit.settle(ada.rooms.leave());
  await kit.step(2);
  await ada.close();
  await kit.shards[0].drain();
  await kit.addShard();
  expect([(await kit.join("ada")).me.position, kit.world.get(id).position]).toEqual([at(18, 3, 0), at(12, 3, 0)]);
});

test("whoever is put in a wall of a Tiled map stands beside it, not on top", async () => {
  const { world } = await testWorld(game, { config: { level: { file: dataFile("levels/reldens-town.json") } } });
  const spots = Array.from({ length: 100 }, (_, index) => ({ x: 4.3 * (index % 10), z: 2.7 * Math.floor(index / 10) }));
  const tops = (points) => points.filter(({ x, z }) => world.floorAt({ x, y: 9, z }) > 0).length;
  const placed = spots.map((position) => world.spawn("wolf", { position }).position);
  expect([tops(spots) > 10, tops(placed), placed.filter(({ y }) => y !== 0)]).toEqual([true, 0, []]);
});

describe("with no level and no gravity", () => {
  const config = { obstacles: [{ min: { x: 0, z: -2 }, max: { x: 4, y: 2, z: 2 } }] };
  const heightAfter = async (position, velocity) => {
    const { world, step } = await testWorld(game, { config });
    const wolf = world.spawn("wolf", { position });
    wolf.setVelocity(velocity);
    await step(15);
    return wolf.position.y;
  };

  test("what was put on a box, or came down on it, walks off it onto the ground", async () => {
    expect([await heightAfter(at(2, 2, 0), { x: 5, z: 0 }), await heightAfter(at(0, 3, 0), at(5, -5, 0))]).toEqual([
      0, 0,
    ]);
  });

  test("what was put in the air stays there, even level with a box's top", async () => {
    expect([await heightAfter(at(2, 3, 0), { x: 5, z: 0 }), await heightAfter(at(-5, 2, 0), { x: 5, z: 0 })]).toEqual([
      3, 2,
    ]);
  });

  test("a player who logs out on a box logs in on it", async () => {
    const { world, join } = await testWorld(game, { config });
    const ada = await join("ada");
    world.get(ada.me.id).teleport(at(2, 2, 0));
    await ada.close();
    expect([(await join("ada")).me.position, world.floorAt(at(2, 5, 0))]).toEqual([at(2, 2, 0), 2]);
  });
});

test("stepHeight makes boxes stairs, and a hole in the terrain leads down to them", async () => {
  const { world, step } = await testWorld(game, {
    config: {
      terrain: { type: "flat", holes: [{ min: { x: 10, z: -5 }, max: { x: 20, z: 5 } }] },
      movement: { gravity: 20, stepHeight: 0.3 },
      obstacles: [
        { min: { x: 2, z: -5 }, max: { x: 4, y: 0.3, z: 5 } },
        { min: { x: 10, z: -5 }, max: { x: 60, y: -4, z: 5 } },
      ],
    },
  });
  const wolf = world.spawn("wolf", { position: { x: 0, z: 0 } });
  wolf.setVelocity({ x: 5, z: 0 });
  await step(30);
  expect(wolf.position).toSatisfy(({ x, y }) => x > 25 && y === -4);
});
