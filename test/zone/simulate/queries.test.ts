import { expect, test } from "vitest";
import { dice, seeds } from "../dice.js";
import { at, scene } from "../scene.js";

test.each(seeds(2))("near, nearest and overlap agree with brute force (seed %i)", async (seed) => {
  const { between, pick } = dice(seed);
  const { step, world } = await scene({ config: { aoi: { chunkSize: 8, hysteresis: 2 } } });
  const spot = () => ({ x: between(-30, 30), z: between(-30, 30) });
  const all = Array.from({ length: 150 }, () => world.spawn(pick(["wolf", "sloth"] as const), { position: spot() }));
  for (const each of all) each.setVelocity({ x: between(-3, 3), z: between(-3, 3) });
  for (const each of all.slice(0, 10)) each.size = { radius: between(0, 9), height: 2 };
  const ids = (found: { id: number }[]) => found.map(({ id }) => id);
  for (let round = 0; round < 60; round++) {
    await step();
    pick(all).teleport(spot());
    const [centre, radius] = [spot(), pick([1, 5, 12, 1e6])];
    const filter = { type: pick([undefined, "wolf"] as const), except: pick(all) };
    const away = ({ position }: (typeof all)[number]) => Math.hypot(position.x - centre.x, position.z - centre.z);
    const sorted = all
      .filter((each) => each !== filter.except && each.type === (filter.type ?? each.type))
      .sort((a, b) => away(a) - away(b));
    const expected = ids(sorted.filter((each) => away(each) <= radius));
    expect(ids(world.near(centre, radius, filter))).toEqual(expected);
    expect(world.nearest(centre, radius, filter)?.id).toBe(expected[0]);
    const touched = sorted.filter((each) => away(each) <= radius + each.size.radius);
    expect(new Set(ids(world.overlap({ ...centre, y: 1 }, radius, filter)))).toEqual(new Set(ids(touched)));
  }
});

test("a wall blocks sight and rays, and a ray takes the first thing in its way", async () => {
  const { world } = await scene({ config: { obstacles: [{ min: { x: 20, z: 0 }, max: { x: 21, y: 3, z: 20 } }] } });
  const [first, second] = [12, 15, 25].map((x) => world.spawn("wolf", at(x)));
  const eye = (x: number, y = 1) => ({ x, y, z: 10 });
  expect([eye(19), eye(30), eye(30, 9), eye(19, -1)].map((to) => world.lineOfSight(eye(0), to))).toEqual([
    true,
    false,
    true,
    false,
  ]);
  expect(world.raycast(eye(0), eye(30))).toMatchObject({ entity: { id: first.id }, distance: expect.closeTo(11.5) });
  expect(world.raycast(eye(0), eye(30), { except: first })?.entity).toBe(second);
  expect(world.raycast(eye(16), eye(30))).toEqual({ entity: undefined, position: eye(20), distance: 4 });
  expect(world.raycast(eye(0, 2), eye(19, 2))).toBeUndefined();
});

test("hills block sight where sampling the ground says so", async () => {
  const { between } = dice(1);
  const { world } = await scene({ config: { terrain: { type: "generated" } } });
  const eye = (x = between(-300, 300), z = between(-300, 300)) => ({ x, y: world.heightAt(x, z) + 2, z });
  const verdicts = new Set<boolean>();
  for (let round = 0; round < 40; round++) {
    const [a, b] = [eye(), eye()];
    const clearances = Array.from({ length: 1000 }, (_, n) => {
      const along = (axis: "x" | "y" | "z") => a[axis] + ((b[axis] - a[axis]) * n) / 1000;
      return along("y") - world.heightAt(along("x"), along("z"));
    });
    const least = Math.min(...clearances);
    if (Math.abs(least) < 0.1) continue;
    verdicts.add(least > 0);
    expect(world.lineOfSight(a, b)).toBe(least > 0);
  }
  expect(verdicts.size).toBe(2);
});
