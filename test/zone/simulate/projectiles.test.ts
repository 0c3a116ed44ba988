import type { ProjectileHit } from "ninegrid/server";
import { expect, test } from "vitest";
import { metresBetween } from "../referee.js";
import { at, coded, type Game, scene } from "../scene.js";

const east = { type: "spear", origin: { x: 10, y: 1, z: 10 }, velocity: { x: 100, y: 0, z: 0 }, seconds: 3 };

test("a projectile is sent once, to those who can see its path, and hits the first thing in its way", async () => {
  const hits: ProjectileHit<Game>[] = [];
  const { enter, step, tap, world } = await scene({ logic: { hit: (_, hit) => void hits.push(hit) } });
  const [wolf] = [280, 290].map((x) => world.spawn("wolf", at(x)));
  const clients = [await enter("ada"), await enter("down range", 270, 50), await enter("aside", 150, 500)];
  const told = clients.map((client) => {
    const lines: unknown[] = [];
    client.on("projectile", ({ type, owner }) => lines.push([type, owner]));
    client.on("projectileEnd", (_, { hit, position }) => lines.push([hit, Math.round(position.x * 10) / 10]));
    return lines;
  });
  const since = tap(clients[0]);
  const shooter = clients[0].me.id;
  const id = world.launch({ ...east, from: shooter });
  await step(25);
  expect(hits).toMatchObject([{ id, type: "spear", from: shooter, target: { id: wolf.id } }]);
  // Each is told the id of only what it can see.
  expect(told).toEqual([
    [
      ["spear", shooter],
      [0, 279.5],
    ],
    [
      ["spear", 0],
      [wolf.id, 279.5],
    ],
    [],
  ]);
  expect(since().filter(({ notices }) => notices.length > 0)).toHaveLength(2);
  expect([world.get(id), clients[0].entities.size]).toEqual([undefined, 0]);
});

test("an arc is drawn all the way to where the server has it land", async () => {
  const hits: ProjectileHit<Game>[] = [];
  const { enter, advance, world } = await scene({
    network: { rttMs: 150, jitterMs: 30 },
    logic: { hit: (_, hit) => void hits.push(hit) },
  });
  const ada = await enter("ada");
  ada.sample();
  await advance(1000);
  const origin = { x: 10, y: 0.01, z: 10 };
  const id = world.launch({ ...east, from: ada.me, origin, velocity: { x: 10, y: 10, z: 0 }, gravity: 10 });
  const path: { x: number; y: number; z: number }[] = [];
  for (let frame = 0; frame < 250; frame++) {
    await advance(16);
    const pose = ada.sample().projectiles.get(id);
    if (pose) path.push(pose.position);
  }
  expect(hits).toMatchObject([{ target: undefined, position: { x: expect.closeTo(30, 1) } }]);
  expect(metresBetween(path[0], origin)).toBeLessThan(0.3);
  expect(Math.max(...path.map(({ y }) => y))).toBeCloseTo(5, 1);
  expect(metresBetween(path[path.length - 1], hits[0].position)).toBeLessThan(0.3);
});

test("a wall stops one, a miss just ends, and a bad launch is refused", async () => {
  const hits: ProjectileHit<Game>[] = [];
  const { enter, step, world } = await scene({
    config: { obstacles: [{ min: { x: 20, z: 0 }, max: { x: 20.01, z: 20 } }] },
    logic: { hit: (_, hit) => void hits.push(hit) },
  });
  world.spawn("wolf", at(22));
  const ada = await enter("ada");
  let ends = 0;
  ada.on("projectileEnd", () => ends++);
  const shot = { ...east, from: ada.me };
  world.launch(shot);
  world.launch({ ...shot, velocity: { x: -5, y: 0, z: 0 }, seconds: 1 });
  await step(25);
  expect(hits).toMatchObject([{ target: undefined, position: { x: expect.closeTo(20) } }]);
  expect(ends).toBe(2);
  expect(() => world.launch({ ...shot, seconds: 11 })).toThrow(expect.objectContaining(coded("limit_reached")));
  expect(() => world.launch({ ...shot, radius: -1 })).toThrow(expect.objectContaining(coded("invalid_value")));
});

test.each([true, false])("a bolt aimed at a runner as drawn hits only if compensated (%s)", async (compensate) => {
  const struck: unknown[] = [];
  const { enter, advance, world } = await scene({
    network: { rttMs: 150, jitterMs: 30 },
    logic: {
      hit: (_, { target }) => void struck.push(target?.type),
      commands: {
        shoot(world, me, { at }) {
          const velocity = { x: (at.x - 10) * 10, y: 0, z: (at.z - 10) * 10 };
          return { hit: world.launch({ ...east, from: me, velocity, seconds: 0.2, compensate }) };
        },
      },
    },
  });
  const wolf = world.spawn("wolf", at(30, -10));
  wolf.setVelocity({ x: 0, z: 8 });
  const ada = await enter("ada");
  ada.sample();
  await advance(1500);
  const { position } = ada.sample().entities.get(wolf.id) ?? expect.unreachable();
  await ada.call("shoot", { at: { ...position, z: position.z + 0.8 } });
  await advance(1000);
  expect(struck).toEqual(compensate ? ["wolf"] : []);
});
