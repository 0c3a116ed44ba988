import { connect } from "ninegrid/client";
import { serve } from "ninegrid/server";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { at, game, scene } from "../scene.js";

test("a slip that only types would catch is named at the call, and play goes on", async () => {
  const { world, enter, step } = await scene();
  const ada = await enter("ada");
  const wolf = world.spawn("wolf", at(12));
  const { position } = wolf;
  const slips = [
    [() => world.near(position, 5, "wolf"), 'near takes options such as { type }, not "wolf"'],
    [() => world.near(position, 5, wolf), "not an Entity"],
    [() => world.emit("say", wolf), "not an Entity"],
    [() => world.nearest(position, 5, { kind: "wolf" }), 'no option "kind"'],
    [() => world.raycast(position, position, { seenby: wolf }), 'no option "seenby"'],
    [() => world.overlap(position, 5, { ignore: wolf }), 'no option "ignore"'],
    [() => world.launch({ from: wolf, origin: position, velocity: position, seconds: 1, gravty: 9 }), '"gravty"'],
    [() => world.send("ada", "hurt", {}, { kept: true }), 'no option "kept"'],
    [() => world.get(wolf.id, "wlof"), 'no entity type "wlof"'],
    [() => world.transact(wolf, () => {}), "an array of entities"],
    [() => world.transact([wolf]), "a function"],
    [() => wolf.joinGroup("pack", true), "joinGroup takes options"],
    [() => wolf.setVisibleTo(ada.me.id, 0), "true, false or undefined"],
    [() => wolf.setVelocity({ x: 1e300, z: 0 }), "at most"],
    [() => (ada.player.maxSpeed = 1e300), "at most"],
    [() => ada.on("say", () => {}), "use onEvent"],
    [() => ada.on("hide"), "must be a function"],
    [() => ada.move(), "move({ x, z }"],
    [() => ada.move({ x: 1, z: 0 }, { jumps: true }), 'no option "jumps"'],
    [() => connect("http://127.0.0.1:0", "ada"), "connect takes options such as { name }"],
    [() => connect("http://127.0.0.1:0", { name: "ada", params: new URLSearchParams("a=b") }), "a plain object"],
    [() => serve(game, { port: 0 }), 'serve has no option "port"'],
  ];
  for (const [slip, words] of slips) {
    await expect((async () => slip())()).rejects.toMatchObject({
      code: "invalid_value",
      message: expect.stringContaining(words),
    });
  }
  await step();
  expect(ada.news()).toEqual(["show wolf"]);
});

test.each([
  [{ tick: 5 }, "logic.tick must be a function"],
  [{ commands: { wave: {} } }, "logic.commands.wave must be a function"],
  [{ zones: { cave: { migrate() {} } } }, "logic.zones.cave.migrate is unknown"],
])("logic that could never run stops the start: %j", async (logic, words) => {
  await expect((async () => testWorld(game, { logic, config: { zones: { cave: {} } } }))()).rejects.toThrow(words);
});

test("an async listener that rejects is reported like one that throws", async () => {
  const { world, enter, step } = await scene();
  const ada = await enter("ada");
  ada.on("show", () => Promise.reject(new Error("no such model")));
  world.spawn("wolf", at(12));
  await expect(step(2)).rejects.toThrow("no such model");
});
