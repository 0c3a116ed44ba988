import { Ray, Vector3 } from "three";
import { expect, test } from "vitest";
import { levelSchema } from "../../../src/level/contract/settings.js";
import { loadLevel } from "../../../src/level/load.js";
import { seededRandom } from "../../../src/testing/seeded-random.js";
import { dataFile } from "../../support/data.js";
import { meshOf, stage } from "./stage.js";
import { randomRoom, wander } from "./wander.js";

test("in rooms full of random triangles no body is ever inside or through one, whatever its size and speed", () => {
  let walked = 0;
  for (let seed = 0; seed < 40; seed++) {
    const random = seededRandom(seed);
    const pick = (...choices: number[]) => choices[Math.floor(random() * choices.length)];
    const rules = {
      world: { min: { x: -9, z: -9 }, max: { x: 9, z: 9 } },
      ...{ gravity: pick(20, 20, 0, 100), maxSlope: pick(45, 20, 70, 90), stepHeight: pick(0.5, 0, 0.3, 1) },
      ...{ bodyRadius: pick(0.4, 0.4, 0.05, 1), bodyHeight: pick(1.8, 1.8, 1.2, 3) },
    };
    const { faults, metres } = wander(meshOf(randomRoom(random)), rules, random, 4, 80);
    expect(faults, `seed ${seed}`).toEqual([]);
    walked += metres;
  }
  expect(walked).toBeGreaterThan(2000);
});

test("rays and floors agree with three.js over every triangle", () => {
  const random = seededRandom(1);
  const mesh = meshOf([1, 2, 3].flatMap(() => randomRoom(random)));
  const { physics } = stage(mesh);
  const corners = Array.from({ length: mesh.triangles.length }, (_, at) =>
    new Vector3().fromArray(mesh.vertices, 3 * at),
  );
  const metresTo = (ray: Ray) => {
    let first = Infinity;
    for (let at = 0; at < corners.length; at += 3) {
      const hit = ray.intersectTriangle(corners[at], corners[at + 1], corners[at + 2], false, new Vector3());
      first = Math.min(first, hit?.distanceTo(ray.origin) ?? Infinity);
    }
    return first;
  };
  const anywhere = () => new Vector3(20 * random() - 10, 9 * random() - 1, 20 * random() - 10);
  const lifted = (point: Vector3, metres: number) => point.clone().setY(point.y + metres);
  for (let count = 0; count < 500; count++) {
    const [from, to] = [anywhere(), anywhere()];
    const share = metresTo(new Ray(lifted(from, 1e-4), to.clone().sub(from).normalize())) / from.distanceTo(to);
    expect(physics.raycast(from, to)).toBeCloseTo(share > 1 ? Infinity : share, 6);
    expect(physics.floorAt(from)).toBeCloseTo(
      from.y + 0.01 - metresTo(new Ray(lifted(from, 0.01), new Vector3(0, -1, 0))),
      6,
    );
  }
});

test.each([
  ["dungeon.obj", 1],
  ["tower-big.glb", 8],
])("in %s no body is ever inside or through a wall", async (name, scale) => {
  const { mesh, bounds } = await loadLevel(levelSchema.parse({ file: dataFile(`levels/${name}`), scale }));
  const { faults, metres } = wander(mesh, { world: bounds }, seededRandom(1), 60, 50);
  expect([faults, metres > 500]).toEqual([[], true]);
});
