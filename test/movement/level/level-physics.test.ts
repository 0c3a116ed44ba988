import { describe, expect, test } from "vitest";
import { box } from "../scene.js";
import { block, floor, meshOf, ramp, stage, stairs, wall } from "./stage.js";

const ground = floor(-50, -50, 50, 50);
const near = (value: number, digits = 2) => expect.closeTo(value, digits);
const at = (x: number, y: number, z: number) => ({ x, y, z });

describe("a body that is put down", () => {
  const house = [...block(-20, -20, 20, 20, -3, 0), ...block(-5, -5, 5, 5, 2.8, 3), ...block(-5, -5, 5, 5, 5.8, 6)];
  const placed = (soup, place, options = {}) => stage(soup, { at: place, ...options }).body;

  test("without a height takes the lowest floor that has room, and is not inside anything", () => {
    expect(placed(house, { x: 0, z: 0 })).toMatchObject({ x: 0, y: 0, z: 0, grounded: true });
    expect(placed([...ground, ...block(-2, -2, 2, 2, 0, 4)], { x: 0, z: 0 })).toMatchObject({ y: 4 });
    expect(placed([...ground, ...floor(-2, -2, 2, 2, 1)], { x: 0, z: 0 })).toMatchObject({ y: 1 });
    expect(placed(floor(-9, -9, 9, 9, -5), { x: 0, z: 0 }, { heightAt: () => 2 })).toMatchObject({ y: 2 });
  });

  test("over nothing takes the nearest floor, however small and far", () => {
    expect(placed(floor(3, -9, 9, 9, 7), { x: 0, z: 0 })).toMatchObject({ x: near(3.4, 0), y: 7, grounded: true });
    expect(placed(floor(80, 61, 81, 62, 7), { x: 0, z: 0 })).toMatchObject({ y: 7, grounded: true });
  });

  test("with a height keeps it, on an upper floor, in the air or in a cave", () => {
    expect(placed(house, at(0, 3, 0))).toMatchObject({ y: 3, grounded: true });
    expect(placed(house, at(0, 3.5, 0))).toMatchObject({ y: 3.5, grounded: false });
    expect(placed(floor(-9, -9, 9, 9, -5), at(0, -5, 0), { heightAt: () => 2 })).toMatchObject({ y: -5 });
  });

  test("is moved out of a wall or a floor, and up from under everything", () => {
    expect(placed([...ground, ...wall(1, -9, 1, 9)], at(0.9, 0, 0))).toMatchObject({ x: near(0.6), y: 0, z: 0 });
    expect(placed(house, at(0, 2.7, 0))).toMatchObject({ x: 0, y: 3, grounded: true });
    expect(placed(floor(-9, -9, 9, 9, 10), at(0, 0, 0))).toMatchObject({ y: 10, grounded: true });
    expect(placed([], at(0, -30, 0), { heightAt: () => 2 })).toMatchObject({ y: 2, grounded: true });
  });
});

test("a ray along a floor or a ramp is clear, and one through it is not", () => {
  const { physics } = stage([...floor(-9, -9, 0, 9), ...ramp(0, -9, 9, 9, 0, 3), ...floor(-9, -9, 9, 9, -4)]);
  const sees = (from, to) => physics.raycast(from, to) >= 1;
  expect([sees(at(-5, 0, 0), at(-1, 0, 3)), sees(at(3, 1, 0), at(6, 2, 5)), sees(at(-5, 0, 0), at(6, 2, 0))]).toEqual([
    true,
    true,
    true,
  ]);
  expect([sees(at(-5, 0, 0), at(-1, -4, 0)), sees(at(-1, -4, 0), at(-5, 0, 0))]).toEqual([false, false]);
});

test("the ground stops a ray from above and from below, except in a hole", () => {
  const { physics } = stage([], { heightAt: () => 0, holes: [box(2, -2, 8, 2)] });
  expect(physics.raycast(at(0, 2, 0), at(10, -2, 0))).toBe(Infinity);
  expect(physics.raycast(at(0, 2, 5), at(10, -2, 5))).toBeCloseTo(0.5);
  expect(physics.raycast(at(10, -2, 5), at(0, 2, 5))).toBeCloseTo(0.5);
  expect(physics.raycast(at(10, -2, 5), at(20, -1, 5))).toBe(Infinity);
});

test("a reported move may take stairs, corners and ledges, but no wall, floor or ceiling", () => {
  const { physics } = stage([
    ...ground,
    ...stairs(2, 10, 0.25, 0.3),
    ...wall(-3, 0, -3, 9),
    ...floor(-20, -9, -10, 9, 3),
  ]);
  const moves = {
    upStairs: [at(1.5, 0, 0), at(6, 2.5, 0)],
    roundCorner: [at(-2.5, 0, 0.2), at(-3.5, 0, 0.2)],
    offLedge: [at(9, 2.5, 0), at(11, 0, 0)],
    throughWall: [at(-2.5, 0, 4), at(-3.5, 0, 4)],
    throughFloor: [at(-15, 3, 0), at(-14, 0, 0)],
    throughCeiling: [at(-15, 0, 0), at(-14, 3, 0)],
  };
  const refused = Object.entries(moves).filter(([, [from, to]]) => physics.blocks(from, to));
  expect(refused.map(([name]) => name)).toEqual(["throughWall", "throughFloor", "throughCeiling"]);
  expect(physics.groundFor(at(1.5, 0, 0), { x: 6, z: 0 })).toBe(2.5);
  expect([0, 3].map((y) => physics.groundFor(at(-15, y, 0), { x: -14, z: 0 }))).toEqual([0, 3]);
});

test.each([0.1, 1, 3])("a door %s m thick that shuts on a body puts it to one side", (thickness) => {
  const posts = [...block(0, -9, thickness, -1, 0, 3), ...block(0, 1, thickness, 9, 0, 3)];
  const ofMesh = stage(meshOf([...ground, ...posts], { door: block(0, -1, thickness, 1, 0, 3) }));
  const ofBox = stage([...ground, ...posts], { boxes: [{ name: "door", ...box(0, -1, thickness, 1) }] });
  for (const { physics, doors, body } of [ofMesh, ofBox]) {
    doors.set("door", false);
    physics.place(body, at(thickness * 0.4, 0, 0));
    doors.set("door", true);
    expect(physics.makeWay(body, "door")).toBe(true);
    expect(body.x < -0.39 || body.x > thickness + 0.39, `at ${body.x}`).toBe(true);
    expect([body.y, physics.makeWay(body, "door")]).toEqual([0, false]);
  }
});
