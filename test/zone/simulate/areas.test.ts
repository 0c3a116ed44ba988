import type { ConfigInput, Logic } from "ninegrid/server";
import { expect, test } from "vitest";
import { at, type Game, scene } from "../scene.js";

const strip = (name: string, from: number, to: number) => ({ name, min: { x: from, z: 0 }, max: { x: to, z: 20 } });

async function withAreas(config: ConfigInput, onEnter?: Logic<Game>["enterArea"]) {
  const crossings: string[] = [];
  const kit = await scene({
    config,
    logic: {
      enterArea(world, entity, area) {
        crossings.push(`+${area}`);
        onEnter?.(world, entity, area);
      },
      leaveArea: (_, __, area) => void crossings.push(`-${area}`),
    },
  });
  return Object.assign(kit, { crossings });
}

test("a walker enters and leaves each area once, and two boxes of one name are one area", async () => {
  const { enter, until, crossings } = await withAreas({
    areas: [strip("town", 12, 16), strip("town", 15, 20), strip("inn", 17, 18.5)],
  });
  const ada = await enter("ada");
  ada.move({ x: 1, z: 0 });
  await until(() => ada.me.position.x > 25);
  expect(crossings).toEqual(["+town", "+inn", "-inn", "-town"]);
});

test("a fast mover trips a thin area, and a teleport over it does not", async () => {
  const { step, crossings, world } = await withAreas({ areas: [strip("wire", 20, 20.01)] });
  const wolf = world.spawn("wolf", at(10));
  await step();
  wolf.teleport({ x: 30, z: 10 });
  await step();
  expect(crossings).toEqual([]);
  wolf.setVelocity({ x: -100, z: 0 });
  await step();
  expect(crossings).toEqual(["+wire", "-wire"]);
});

test("one that an area's hook teleports leaves that area, and trips nothing on the way", async () => {
  const { step, crossings, world } = await withAreas(
    { areas: [strip("trap", 12, 14), strip("between", 30, 40), strip("jail", 50, 60)] },
    (_, entity, area) => area === "trap" && entity.teleport({ x: 55, z: 10 }),
  );
  const wolf = world.spawn("wolf", at(13));
  await step(2);
  expect(crossings).toEqual(["+trap", "-trap", "+jail"]);
  wolf.setVelocity({ x: 1, z: 0 });
  await step(2);
  expect(crossings).toHaveLength(3);
});

test.each(["main", "cave"])("twin portals to %s do not bounce a player back, but do lead back", async (zone) => {
  const there = { ...strip("there", 12, 14), portal: { zone, position: { x: 101, z: 10 } } };
  const back = { ...strip("back", 100, 104), portal: { zone: "main", position: { x: 13, z: 10 } } };
  const { enter, step, until } = await withAreas(
    zone === "main" ? { areas: [there, back] } : { areas: [there], zones: { cave: { areas: [back] } } },
  );
  const ada = await enter("ada");
  ada.move({ x: 1, z: 0 });
  await until(() => ada.me.position.x > 110);
  expect(ada.zone).toBe(zone);
  ada.move({ x: -1, z: 0 });
  await until(() => ada.me.position.x < 5);
  await step(3);
  expect(ada.zone).toBe("main");
});

test("a logout, a transfer and a despawn each leave the area", async () => {
  const { enter, step, crossings, world } = await withAreas({ areas: [strip("town", 0, 20)], zones: { cave: {} } });
  await (await enter("ada")).close();
  const ada = await enter("ada");
  ada.move({ x: 0.1, z: 0 });
  world.transfer(ada.me, "cave", { x: 0, z: 0 });
  await step(5);
  const wolf = world.spawn("wolf", at(10));
  await step();
  world.despawn(wolf);
  expect(crossings).toEqual(["+town", "-town", "+town", "-town", "+town", "-town"]);
});
