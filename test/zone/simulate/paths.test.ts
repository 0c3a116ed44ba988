import type { TestWorldOptions } from "ninegrid/testing";
import { expect, test } from "vitest";
import { at, coded, type Game, scene } from "../scene.js";

const box = (x0: number, z0: number, x1: number, z1: number) => ({ min: { x: x0, z: z0 }, max: { x: x1, z: z1 } });
/** A wall along x = 20, with a gate at z = 10 and an end at z = 40. */
const obstacles = [box(20, -1024, 21, 9), { name: "gate", ...box(20, 9, 21, 11) }, box(20, 11, 21, 40)];
const pen = [box(50, 0, 56, 0.2), box(50, 6, 56, 6.2), box(50, 0, 50.2, 6), box(56, 0, 56.2, 6)];
const apart = (a: { x: number; z: number }, b: { x: number; z: number }) => Math.hypot(a.x - b.x, a.z - b.z);

async function yard({ config, logic, ...options }: TestWorldOptions<Game> = {}) {
  const arrivals: [id: number, reached: boolean][] = [];
  const kit = await scene({
    ...options,
    config: { obstacles: [...obstacles, ...pen], ...config },
    logic: { arrived: (_, { id }, { reached }) => void arrivals.push([id, reached]), ...logic },
  });
  return Object.assign(kit, { arrivals, arrival: () => kit.until(() => arrivals.length > 0, 60_000) });
}

test("findPath gives the corners round a wall, on the ground, and nothing for a place that is walled in", async () => {
  const { world } = await yard({ config: { terrain: { type: "generated" } } });
  const path = world.findPath({ x: 10, z: 10 }, { x: 30, z: 10 }) ?? [];
  expect(path.map(({ x, z }) => [Math.floor(x), Math.floor(z)])).toEqual([
    [10, 10],
    [19, 40],
    [21, 40],
    [30, 10],
  ]);
  for (const { x, y, z } of path) expect(y).toBeCloseTo(world.heightAt(x, z));
  for (const to of [
    { x: 53, z: 3 },
    { x: 20.5, z: 20 },
    { x: 5000, z: 0 },
  ]) {
    expect(world.findPath({ x: 10, z: 10 }, to)).toBeUndefined();
  }
  expect(world.randomPoint({ x: 20.5, z: 20 }, 5)).toBeUndefined();
  expect(world.randomPoint({ x: 53, z: 3 }, 100)?.x).toBeCloseTo(53, -1);
});

test("a wolf walks round a wall at its full speed, is seen to, and arrives once", async () => {
  const { world, enter, step, arrival, arrivals, ...kit } = await yard();
  const ada = await enter("ada");
  const wolf = world.spawn("wolf", at(10));
  const start = world.now;
  wolf.moveTo({ x: 30, z: 10 }, { speed: 4 });
  await arrival();
  expect(world.now - start).toBeCloseTo(66 / 4, 0);
  await step(10);
  expect([arrivals, wolf.velocity, wolf.animation]).toEqual([[[wolf.id, true]], { x: 0, y: 0, z: 0 }, "idle"]);
  expect(apart(wolf.position, { x: 30, z: 10 })).toBeLessThan(0.01);
  expect(apart(ada.entities.get(wolf.id)?.position ?? { x: 0, z: 0 }, wolf.position)).toBeLessThan(0.05);
  expect(kit.log).toEqual([]);
});

test("a goal that is replaced, stopped or pushed aside never arrives, and one with no way arrives unreached", async () => {
  const { world, step, arrivals } = await yard();
  const [replaced, stopped, pushed, barred, near] = [1, 2, 3, 4, 5].map((z) => world.spawn("wolf", at(0, z)));
  for (const wolf of [replaced, stopped, pushed]) wolf.moveTo({ x: 15, z: 0 });
  barred.moveTo({ x: 53, z: 3 });
  near.moveTo({ x: 20.5, z: 5 }, { within: 3 });
  await step(2);
  replaced.moveTo({ x: -10, z: 0 }, { within: 2 });
  stopped.stop();
  pushed.setVelocity({ x: 0, z: -1 });
  const { position } = stopped;
  await step(30);
  expect(arrivals).toEqual([
    [barred.id, false],
    [replaced.id, true],
    [near.id, true],
  ]);
  expect(apart(replaced.position, { x: -10, z: 0 })).toBeCloseTo(2, 1);
  expect(apart(near.position, { x: 20.5, z: 5 })).toBeLessThanOrEqual(3);
  expect([stopped.position, barred.position.x, pushed.velocity.z]).toEqual([position, 0, -1]);
});

test("a door that shuts turns a wolf aside, and so does a teleport", async () => {
  const { world, step, arrival, arrivals } = await yard();
  world.setSolid("gate", false);
  const wolf = world.spawn("wolf", at(10));
  wolf.moveTo({ x: 30, z: 10 });
  await step(5);
  expect(wolf.position.z).toBeCloseTo(10);
  world.setSolid("gate", true);
  await step(5);
  expect(wolf.position.z).toBeGreaterThan(14);
  wolf.teleport({ x: 40, z: 10 });
  await step(5);
  expect(wolf.position.x).toBeCloseTo(35);
  await arrival();
  expect(arrivals).toEqual([[wolf.id, true]]);
});

test("a wolf catches a player who runs round a wall, and not through it", async () => {
  const { world, enter, step, arrival, arrivals } = await yard();
  const ada = await enter("ada", 21.5, 20);
  const wolf = world.spawn("wolf", at(19.5, 20));
  wolf.moveTo(ada.player, { speed: 7, within: 3 });
  await step(5);
  ada.move({ x: 1, z: 0 });
  await arrival();
  expect(arrivals).toEqual([[wolf.id, true]]);
  expect(wolf.position.x).toBeGreaterThan(30);
  expect(apart(wolf.position, ada.player.position)).toBeLessThanOrEqual(3);
});

test("a chase ends unreached when its target is gone, unknown or behind a shut door", async () => {
  const { world, step, arrivals } = await yard();
  const [prey, penned] = [world.spawn("chest", at(-50)), world.spawn("chest", at(50.61, 3))];
  const wolves = [prey, 12345, penned].map((target) => {
    const wolf = world.spawn("wolf", at(49.5, 3));
    wolf.moveTo(target);
    return wolf.id;
  });
  await step(3);
  world.despawn(prey);
  await step();
  expect(arrivals).toEqual([1, 2, 0].map((index) => [wolves[index], false]));
});

test.each([false, true])("a pack from one spot ends up round its target (sent on every tick: %s)", async (again) => {
  const { world, step, arrivals } = await yard();
  const prey = world.spawn("chest", at(-30));
  const pack = Array.from({ length: 8 }, () => world.spawn("wolf", at(0)));
  for (let tick = 0; tick < 50; tick++) {
    if (again || tick === 0) for (const wolf of pack) wolf.moveTo(prey.id);
    await step();
  }
  if (!again) expect(arrivals.map(([, reached]) => reached)).toEqual(pack.map(() => true));
  for (const wolf of pack) {
    expect([apart(wolf.position, prey.position) <= 1.5, wolf.velocity.x]).toEqual([true, 0]);
    for (const other of pack) if (other !== wolf) expect(apart(wolf.position, other.position)).toBeGreaterThan(0.75);
  }
});

test.each(["input", "reported"] as const)("a player is walked until their next input, in %s mode", async (mode) => {
  const { enter, step, arrival, arrivals } = await yard({ config: { movement: { mode } }, network: { rttMs: 100 } });
  const ada = await enter("ada");
  ada.move({ x: -1, z: 0 });
  await step(3);
  ada.move({ x: 0, z: 0 });
  await step(3);
  ada.player.moveTo({ x: 30, z: 10 });
  await arrival();
  await step(5);
  for (const { position } of [ada.player, ada.me]) expect(apart(position, { x: 30, z: 10 })).toBeLessThan(0.05);

  ada.player.moveTo({ x: 30, z: -100 });
  await step(5);
  ada.move({ x: 1, z: 0 });
  await step(10);
  expect(ada.player.velocity.x).toBeCloseTo(5, 0);
  expect([ada.player.velocity.z, arrivals]).toEqual([0, [[ada.me.id, true]]]);
});

test("a goal outlasts a restart, and ends unreached in another zone", async () => {
  const { world, step, restart, arrival, arrivals } = await yard({ config: { zones: { cave: {} } } });
  const [chest, prey, leaver] = [10, 30, 0].map((x) => world.spawn("chest", at(x)));
  chest.moveTo(prey);
  leaver.moveTo({ x: -500, z: 0 });
  await step(5);
  const later = await restart();
  await arrival();
  expect(later.get(chest.id)?.position.x).toBeGreaterThan(28);
  later.transfer(leaver.id, "cave", { x: 0, z: 0 });
  await step(5);
  expect(arrivals).toEqual([
    [chest.id, true],
    [leaver.id, false],
  ]);
});

test("searches beyond a tick's budget wait their turn, alike for the same seed", async () => {
  const run = async () => {
    const { world, step, until } = await yard({ seed: 7, config: { tickMs: 100 } });
    const wolves = Array.from({ length: 400 }, () => world.spawn("wolf", at(0, -300 * world.random())));
    for (const wolf of wolves) wolf.moveTo(world.randomPoint({ x: 200, z: -200 }, 30) ?? wolf);
    const walking = () => wolves.filter(({ animation }) => animation === "move").length;
    await step(2);
    expect(walking()).toBeLessThan(200);
    await until(() => walking() === 400);
    return wolves.map(({ position }) => position);
  };
  expect(await run()).toEqual(await run());
});

test("bad arguments are named, and what a game hangs on an entity is still its own", async () => {
  const { world } = await yard();
  const wolf = world.spawn("wolf", at(0));
  const here = wolf.position;
  const slips: [() => unknown, RegExp][] = [
    [() => world.findPath(here, { x: Number.NaN, z: 0 }), /findPath's end needs finite x and z/],
    [() => world.findPath(undefined as never, here), /findPath's start/],
    [() => world.randomPoint(here, -1), /radius must be a finite number of at least 0/],
    [() => wolf.moveTo(undefined as never), /a position, an entity or its id/],
    [() => wolf.moveTo({ x: 1 } as never), /moveTo's position needs finite x and z/],
    [() => wolf.moveTo(wolf), /cannot follow itself/],
    [() => wolf.moveTo(here, { speed: 0 }), /speed must be above 0/],
    [() => wolf.moveTo(here, { within: -1 }), /within must be a finite number/],
    [() => wolf.moveTo(here, { range: 1 } as never), /range/],
  ];
  for (const [slip, message] of slips) expect(slip).toThrow(message);
  expect(Object.assign(wolf, { home: "den" }).home).toBe("den");
  world.despawn(wolf);
  expect(() => wolf.moveTo(here)).toThrow(expect.objectContaining(coded("entity_gone")));
});

test("two rooms of one type each find the way by their own doors", async () => {
  const { enter, step, arrivals, ...kit } = await yard({
    config: { zones: { den: { instanced: true, openToClients: true, obstacles } } },
  });
  const enterRoom = async (name: string) => {
    const client = await enter(name);
    await kit.settle(client.rooms.create({ zone: "den" }));
    return kit.shards[0].world(client.zone);
  };
  const rooms = [await enterRoom("ada"), await enterRoom("bob")];
  for (const open of [rooms[0], rooms[1], undefined]) {
    for (const room of rooms) room.setSolid("gate", room !== open);
    const corners = rooms.map((room) => room.findPath({ x: 10, z: 10 }, { x: 30, z: 10 })?.length);
    expect(corners).toEqual(rooms.map((room) => (room === open ? 2 : 4)));

    const wolves = rooms.map((room) => room.spawn("wolf", at(10)));
    for (const wolf of wolves) wolf.moveTo({ x: 30, z: 10 });
    await step(5);
    expect(wolves.map(({ position }) => position.z < 11)).toEqual(rooms.map((room) => room === open));
    await kit.until(() => arrivals.length === 2, 60_000);
    expect(arrivals.splice(0).map(([, reached]) => reached)).toEqual([true, true]);
  }
});
