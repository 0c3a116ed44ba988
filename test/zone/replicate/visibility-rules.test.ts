import { expect, test } from "vitest";
import { at, coded, scene } from "../scene.js";

test("explicit shows and hides are per viewer, at any distance, idempotent and netted", async () => {
  const { enter, step, world } = await scene();
  const [close, far] = [world.spawn("wolf", { ...at(12), name: "close" }), world.spawn("wolf", at(900))];
  const [ada, bob] = [await enter("ada"), await enter("bob")];
  for (const client of [ada, bob]) client.news();
  for (let again = 0; again < 2; again++) {
    close.setVisibleTo(ada.me, false);
    far.setVisibleTo(ada.me, true);
    await step();
  }
  expect([ada.news(), bob.news()]).toEqual([["show wolf", "hide close"], []]);
  for (const visible of [true, false]) close.setVisibleTo(ada.me, visible);
  for (const visible of [undefined, true]) far.setVisibleTo(ada.me, visible);
  far.state.hp = 2;
  await step();
  expect(ada.news()).toEqual(["wolf.hp 2"]);
  for (const wolf of [close, far]) wolf.setVisibleTo(ada.me, undefined);
  await step();
  expect(ada.news()).toEqual(["show close", "hide wolf"]);
});

test("a visibleTo rule is asked again on each tick, and a player always sees itself", async () => {
  const { enter, step } = await scene({
    logic: { visibleTo: (_, rogue, viewer) => Math.abs(rogue.position.x - viewer.position.x) < 3 },
  });
  const [ada, bob] = [await enter("ada", 10), await enter("bob", 20)];
  bob.player.visibility = "ruled";
  await step();
  ada.player.teleport({ x: 19, z: 10 });
  await step();
  expect([ada.news(), bob.news()]).toEqual([["show bob", "hide bob", "show bob"], ["show ada"]]);
});

test.each(["throws", "changes the world"])("a rule that %s hides, and is logged", async (fault) => {
  const { enter, world, log } = await scene({
    allowErrors: true,
    logic: {
      visibleTo(_, wolf) {
        if (fault === "throws") throw new Error("oops");
        wolf.teleport({ x: 0, z: 0 });
        return true;
      },
    },
  });
  world.spawn("wolf", { ...at(12), visibility: "ruled" });
  expect((await enter("ada")).entities.size).toBe(0);
  expect(log.filter(({ level }) => level === "error")).toMatchObject([{ message: "The visibleTo hook failed" }]);
});

test("an entity that is visible everywhere is followed from across the world", async () => {
  const { enter, step, world } = await scene();
  const boss = world.spawn("wolf", { ...at(900), visibility: "everywhere" });
  const ada = await enter("ada");
  boss.setVelocity({ x: -5, z: 0 });
  await step(10);
  expect(ada.entities.get(boss.id)?.position.x).toBeCloseTo(890, 1);
  boss.visibility = "nearby";
  await step();
  expect(ada.news()).toEqual(["show wolf", "hide wolf"]);
});

test("party members see each other at any distance and through stealth; a guild does not", async () => {
  const { enter, step } = await scene();
  const [ada, bob, cy] = [await enter("ada"), await enter("bob", 900), await enter("cy", -900)];
  bob.player.visibility = "ruled";
  for (const { player } of [ada, bob]) player.joinGroup("party", { seeEachOther: true });
  for (const { player } of [ada, cy]) player.joinGroup("guild");
  await step();
  bob.player.leaveGroup("party");
  await step();
  expect([ada.news(), bob.news(), cy.news()]).toEqual([["show bob", "hide bob"], ["show ada", "hide ada"], []]);
});

test("a sleeper stands still, out of every list, until someone can see it", async () => {
  const { enter, step, world } = await scene();
  const sloth = world.spawn("sloth", at(500));
  sloth.setVelocity({ x: 1, z: 0 });
  const ada = await enter("ada");
  await step(10);
  expect([world.entities("sloth"), sloth.position.x]).toEqual([[], 500]);
  expect(world.nearest({ x: 499, z: 10 }, 5)).toBe(sloth);
  ada.player.teleport({ x: 490, z: 10 });
  await step(5);
  expect(world.entities("sloth")).toEqual([sloth]);
  expect(ada.entities.get(sloth.id)?.position.x).toBeCloseTo(501, 1);
  await ada.close();
  const { x } = sloth.position;
  await step(10);
  expect([world.entities("sloth"), sloth.position.x]).toEqual([[], x]);
});

test("no owner-only value, server-only value or hidden entity is in another client's bytes", async () => {
  const { enter, step, frames, drop, until, world } = await scene({
    logic: {
      join(_, player) {
        Object.assign(player.state, { diary: `diary-1 of ${player.name}`, pin: "pin-1", emote: "public-1" });
        if (player.name === "lurker") player.visibility = "ruled";
      },
      visibleTo: () => false,
      commands: { attack() {} },
    },
  });
  const [spy, ada, lurker] = [await enter("spy"), await enter("ada"), await enter("lurker", 13.375, 21.125)];
  const pet = world.spawn("wolf", { ...at(11), owner: ada.me, state: { trick: "trick-1", plan: "plan-1" } });
  const veiled = world.spawn("wolf", { ...at(11), name: "veiled" });
  veiled.setVisibleTo(spy.me, false);
  await step();
  ada.set(ada.me, "diary", "diary-2 of ada");
  Object.assign(ada.player.state, { pin: "pin-2", emote: "public-2" });
  Object.assign(pet.state, { trick: "trick-2", plan: "plan-2" });
  lurker.set(lurker.me, "emote", "lurker's emote");
  lurker.move({ x: 1, z: 0 });
  world.emit("say", { text: "lurker's whisper" }, { viewersOf: lurker.me });
  const origin = { x: 0, y: 1, z: 0 };
  world.launch({ type: "dart", from: lurker.me, origin, velocity: { x: 9, y: 0, z: 0 }, seconds: 1 });
  const owners: number[] = [];
  spy.on("projectile", ({ owner }) => owners.push(owner));
  await step(3);
  pet.owner = lurker.me.id;
  pet.state.trick = "trick-3";
  await expect(spy.call("attack", { target: lurker.me.id, also: [] })).rejects.toMatchObject(coded("not_visible"));
  drop(spy);
  await step(2);
  await until(() => spy.connected);
  await step(2);

  const found = (client: typeof spy, texts: string[]) =>
    texts.filter((text) => Buffer.concat(frames(client)).includes(text));
  const owned = ["diary-1 of ada", "diary-2 of ada", "trick-1", "trick-2"];
  const serverOnly = ["pin", "plan"];
  const hidden = ["lurker", "veiled"];
  expect(found(spy, [...owned, "trick-3", ...serverOnly, ...hidden])).toEqual([]);
  // The same search does find each where it belongs.
  expect(found(spy, ["public-1", "public-2", "diary-1 of spy"])).toHaveLength(3);
  expect(found(ada, [...owned, "trick-3", ...serverOnly, ...hidden])).toEqual([...owned, "veiled"]);
  expect(found(lurker, ["trick-2", "trick-3", "lurker's whisper"])).toEqual(["trick-3", "lurker's whisper"]);
  expect(owners).toEqual([0]);
});

test("a hidden entity's comings and goings change no byte of a viewer's frames", async () => {
  const run = async (haunted: boolean) => {
    const { enter, step, tap, world } = await scene();
    const ada = await enter("ada");
    const since = tap(ada);
    if (haunted) {
      const ghoul = world.spawn("wolf", { ...at(12), visibility: "ruled" });
      ghoul.setVelocity({ x: 1, z: 0 });
      ghoul.state.hp = 1;
    }
    await step(30);
    return since();
  };
  expect(await run(true)).toEqual(await run(false));
});
