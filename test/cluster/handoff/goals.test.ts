import { expect, test } from "vitest";
import { borderland } from "../borderland.js";

async function hunt() {
  const arrivals: boolean[] = [];
  const kit = await borderland({
    config: { obstacles: [{ min: { x: -1, z: -30 }, max: { x: 1, z: 60 } }] },
    logic: { arrived: (_, __, { reached }) => void arrivals.push(reached) },
  });
  return Object.assign(kit, { arrivals, id: await kit.place("wolf", -30, 20) });
}

test("a wolf follows a ghost over three borders, and arrives once", async () => {
  const { enter, wolf, hostOf, until, step, arrivals, id } = await hunt();
  const ada = await enter("ada", 30, 10);
  const first = hostOf(id);
  wolf(id).moveTo(ada.me.id);
  await until(() => arrivals.length > 0);
  await step(10);
  expect([arrivals, hostOf(id) === first]).toEqual([[true], false]);
  expect(Math.hypot(wolf(id).position.x - 30, wolf(id).position.z - 10)).toBeLessThanOrEqual(1.5);
});

test.each(["crash", "drain"] as const)("a wolf goes on its way after its shard's %s", async (end) => {
  const { wolf, hostOf, until, step, arrivals, id } = await hunt();
  wolf(id).moveTo({ x: 30, z: 20 }, { speed: 4 });
  await step(15);
  await hostOf(id)[end]();
  await until(() => arrivals.length > 0, 60_000);
  await step(10);
  expect([arrivals, wolf(id).position]).toEqual([[true], { x: expect.closeTo(30), y: 0, z: expect.closeTo(20) }]);
});

test("a target that leaps beyond what the shard is shown is looked for where it was, and then given up", async () => {
  const { enter, wolf, player, until, step, arrivals, id } = await hunt();
  const ada = await enter("ada", -30, -20);
  wolf(id).moveTo(ada.me.id);
  await step(2);
  player(ada).teleport({ x: 900, z: -900 });
  await until(() => arrivals.length > 0);
  expect(arrivals).toEqual([false]);
  expect(wolf(id).position.z).toBeLessThan(-18);
});
