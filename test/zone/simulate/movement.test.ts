import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { describe, expect, test } from "vitest";
import { metresBetween } from "../referee.js";
import { at, scene } from "../scene.js";

const wall = { min: { x: 15, z: -50 }, max: { x: 15.01, z: 50 } };
const network = { rttMs: 150, jitterMs: 30 };

describe.each(["input", "reported"] as const)("in %s mode", (mode) => {
  test("a player walks at its speed over hills, never corrected, and others see it stop where it did", async () => {
    const { enter, step, world } = await scene({
      network,
      config: { movement: { mode }, terrain: { type: "generated" } },
    });
    const [ada, bob] = [await enter("ada"), await enter("bob")];
    ada.on("correct", () => expect.unreachable());
    ada.move({ x: 30, z: 0 });
    await step(20);
    ada.move({ x: 0, z: 0.5 });
    await step(20);
    ada.move({ x: 0, z: 0 });
    await step(6);
    const { x, y, z } = ada.player.position;
    expect([x, z]).toEqual([expect.closeTo(30, 0), expect.closeTo(20, 0)]);
    expect(y).toBe(world.heightAt(x, z));
    const seen = bob.entities.get(ada.me.id);
    expect(seen).toMatchObject({ velocity: { x: 0, y: 0, z: 0 }, yaw: 0, animation: "idle" });
    expect(metresBetween(seen?.position ?? bob.me.position, { x, y, z })).toBeLessThan(0.02);
  });

  test("a player slides along a thin wall at any speed", async () => {
    const { enter, step } = await scene({ config: { movement: { mode, maxSpeed: 40 }, obstacles: [wall] } });
    const ada = await enter("ada", 10, -40);
    ada.move({ x: 1, z: 1 });
    await step(10);
    expect(ada.player.position.x).toBeCloseTo(14.6, 1);
    expect(ada.player.position.z).toBeGreaterThan(0);
  });

  test("a jump rises and lands, for others too", async () => {
    const { enter, step } = await scene({ config: { tickMs: 50, movement: { mode, gravity: 10, jumpSpeed: 5 } } });
    const [ada, bob] = [await enter("ada"), await enter("bob")];
    ada.move({ x: 0, z: 0 }, { jump: true });
    const heights: number[] = [];
    for (let tick = 0; tick < 40; tick++) {
      await step();
      heights.push(bob.entities.get(ada.me.id)?.position.y ?? Number.NaN);
    }
    expect(Math.abs(Math.max(...heights) - 1.25)).toBeLessThan(0.15);
    expect([heights.at(-1), ada.player.position.y]).toEqual([0, expect.closeTo(0, 6)]);
  });

  test("the server's teleport, speed and yaw reach the drawn player, and a teleport snaps for all", async () => {
    const { enter, step, advance } = await scene({ network, config: { movement: { mode } } });
    const [ada, bob] = [await enter("ada"), await enter("bob")];
    const corrections: number[] = [];
    ada.on("correct", (_, { x }) => corrections.push(x));
    ada.move({ x: 0, z: 1 });
    await step(3);
    ada.player.teleport({ x: 50, z: 10 });
    ada.player.maxSpeed = 2;
    const drawn = new Set<number | undefined>();
    for (let frame = 0; frame < 150; frame++) {
      await advance(16);
      drawn.add(ada.sample().me.position.x).add(bob.sample().entities.get(ada.me.id)?.position.x);
    }
    expect([[...drawn], corrections]).toEqual([[10, 50], [50]]);
    expect(ada.player.velocity.z).toBeCloseTo(2, 0);
    ada.move({ x: 0, z: 0 });
    await step(5);
    ada.player.yaw = 2;
    for (let frame = 0; frame < 100; frame++) {
      await advance(16);
      ada.sample();
    }
    expect([ada.player.yaw, ada.sample().me.yaw]).toEqual([expect.closeTo(2), expect.closeTo(2, 1)]);
  });

  test("a push moves the player, who then walks on from where it ended", async () => {
    const { enter, step } = await scene({ network, config: { movement: { mode } } });
    const ada = await enter("ada");
    ada.sample();
    ada.move({ x: 0, z: 1 });
    await step(5);
    ada.move({ x: 0, z: 0 });
    await step(5);
    ada.player.setVelocity({ x: 3, z: 0 });
    await step(5);
    ada.player.setVelocity({ x: 0, z: 0 });
    await step(5);
    ada.move({ x: 0, z: 1 });
    await step(10);
    expect([ada.player.position.x, ada.sample().me.position.x]).toEqual([expect.closeTo(13), expect.closeTo(13, 1)]);
  });
});

test.each([
  ["too fast", { x: 10, z: 30 }],
  ["through a wall", { x: 16, z: 10 }],
  ["into the sky", { x: 13, y: 50, z: 10 }],
])("a report %s is corrected, and nobody else sees it", async (_, place) => {
  const { enter, step, tap } = await scene({ config: { movement: { mode: "reported" }, obstacles: [wall] } });
  const [ada, bob] = [await enter("ada", 13), await enter("bob")];
  const since = tap(bob);
  const corrections: unknown[] = [];
  ada.on("correct", (_, position) => corrections.push(position));
  ada.report(place);
  await step(3);
  expect(corrections).toEqual([{ x: 13, y: 0, z: 10 }]);
  expect(since().flatMap(({ moves, warps }) => [...moves, ...warps])).toEqual([]);
  ada.report({ x: 12, z: 10 });
  await step(3);
  expect(ada.player.position.x).toBe(12);
});

test("reports that are each a little too fast gain no more than the second saved up", async () => {
  const { enter, step } = await scene({ config: { movement: { mode: "reported" } } });
  const ada = await enter("ada", 0);
  for (let tick = 0; tick < 100; tick++) {
    ada.report({ x: ada.player.position.x + 1.3, z: 10 });
    await step();
  }
  expect(ada.player.position.x).toBeGreaterThan(80);
  expect(ada.player.position.x).toBeLessThan(21.2 * 5 * 1.02);
});

test("an NPC is held by walls and the world's edge, falls, and cannot climb past the slope limit", async () => {
  const flat = await scene({ config: { obstacles: [wall], movement: { gravity: 10 } } });
  const [east, west] = [flat.world.spawn("wolf", at(10)), flat.world.spawn("wolf", at(-1000))];
  const dropped = flat.world.spawn("wolf", { position: { x: 0, y: 5, z: 0 } });
  east.setVelocity({ x: 400, z: 0 });
  west.setVelocity({ x: -400, z: 0 });
  await flat.step(6);
  expect([east.position.x, west.position.x, dropped.position.y]).toEqual([expect.closeTo(14.6, 1), -1024, 0]);

  const steepestClimb = async (maxSlope: number) => {
    const { step, world } = await scene({ config: { terrain: { type: "generated" }, movement: { maxSlope } } });
    const wolves = Array.from({ length: 10 }, (_, n) => world.spawn("wolf", at(0, n * 90)));
    let steepest = 0;
    for (let tick = 0; tick < 100; tick++) {
      const before = wolves.map(({ position }) => position);
      for (const wolf of wolves) wolf.setVelocity({ x: 10, z: 0 });
      await step();
      for (const [n, { position }] of wolves.entries()) steepest = Math.max(steepest, (position.y - before[n].y) / 2);
    }
    return (Math.atan(steepest) * 180) / Math.PI;
  };
  expect(await steepestClimb(90)).toBeGreaterThan(5);
  expect(await steepestClimb(3)).toBeLessThan(3.1);
});

test("a game's own step, with its own input, runs on the server and is predicted exactly", async () => {
  const sprinting = defineGame({
    entities: { player: entity({}) },
    movement: {
      input: { sprint: t.bool() },
      step(body, input, dt, physics) {
        const speed = input.fields.sprint ? 12 : 3;
        const grip = 1 - Math.exp(-4 * dt);
        body.vx += (input.x * speed - body.vx) * grip;
        body.vz += (input.z * speed - body.vz) * grip;
        physics.advance(body, dt);
      },
    },
  });
  const { join, advance, world } = await testWorld(sprinting, { network });
  const ada = await join("ada");
  ada.sample();
  await advance(1000);
  for (let frame = 0; frame < 400; frame++) {
    ada.move({ x: 1, z: 0 }, { input: { sprint: frame % 200 >= 100 } });
    await advance(16);
    expect(ada.sample().me.correction).toBeLessThan(0.05);
    if (frame % 100 === 99) expect(world.get(ada.me.id)?.velocity.x).toBeCloseTo(frame % 200 > 100 ? 12 : 3, 0);
  }
});
