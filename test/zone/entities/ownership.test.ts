import { expect, test } from "vitest";
import { at, coded, scene } from "../scene.js";

test.each(["input", "reported"] as const)("in %s mode a pet is steered by its owner, and handed over", async (mode) => {
  const { enter, step, world } = await scene({ config: { movement: { mode } } });
  const [ada, bob] = [await enter("ada"), await enter("bob")];
  const pet = world.spawn("wolf", { ...at(10), owner: ada.me, state: { trick: "sit" } });
  await step();
  const stateOfPet = () => [ada, bob].map((client) => client.entities.get(pet.id)?.state);
  expect(stateOfPet()).toEqual([{ hp: 30, trick: "sit" }, { hp: 30 }]);
  expect(() => bob.move({ x: 1, z: 0 }, { entity: pet })).toThrow(expect.objectContaining(coded("not_owner")));
  ada.move({ x: 1, z: 0 }, { entity: pet });
  await step(10);
  expect(pet.position.x).toBeGreaterThan(17);
  expect(ada.player.position.x).toBe(10);

  const handed: number[][] = [];
  bob.on("owner", ({ owner }, previous) => handed.push([previous, owner]));
  // This is on its way as the pet changes hands, and must come to nothing.
  ada.move({ x: -1, z: 0 }, { entity: pet });
  pet.owner = bob.me.id;
  const { x } = pet.position;
  await step(3);
  expect(pet.position.x).toBe(x);
  expect(handed).toEqual([[ada.me.id, bob.me.id]]);
  expect(stateOfPet()).toEqual([{ hp: 30 }, { hp: 30, trick: "sit" }]);
  bob.move({ x: 0, z: 1 }, { entity: pet });
  await step(10);
  expect(pet.position.x).toBeCloseTo(x, 1);
  expect(pet.position.z).toBeGreaterThan(17);
});

test("a vehicle faster than its driver keeps its own speed in either mode", async () => {
  for (const mode of ["input", "reported"] as const) {
    const { enter, step, world } = await scene({ config: { movement: { mode } } });
    const ada = await enter("ada");
    const cart = world.spawn("wolf", { ...at(10), owner: ada.me, maxSpeed: 20 });
    await step();
    ada.move({ x: 1, z: 0 }, { entity: cart });
    await step(15);
    expect(cart.velocity.x, mode).toBeCloseTo(20, 0);
  }
});

test("an owner sees its pet at any distance, awake", async () => {
  const { enter, step, world } = await scene();
  const ada = await enter("ada");
  const pet = world.spawn("sloth", { ...at(900), owner: ada.me });
  await step();
  expect(world.entities("sloth")).toEqual([pet]);
  pet.owner = 0;
  await step();
  expect([ada.news(), world.entities("sloth")]).toEqual([["show sloth", "hide sloth"], []]);
});

test("a pet stops when its owner logs out, is the game's to move, and does not bolt at the next login", async () => {
  const { enter, step, world } = await scene();
  const ada = await enter("ada");
  const pet = world.spawn("wolf", { ...at(10), owner: ada.me });
  await step();
  ada.move({ x: 1, z: 0 }, { entity: pet });
  await step(3);
  await ada.close();
  await step();
  const { x } = pet.position;
  pet.setVelocity({ x: 0, z: 1 });
  await step(5);
  expect(pet.position).toMatchObject({ x, z: expect.closeTo(11) });
  const again = await enter("ada");
  await step(5);
  expect([pet.position.x, again.entities.get(pet.id)?.owner]).toEqual([x, ada.me.id]);
});

test("while its client is away an entity stands still, unless the game moves it", async () => {
  const { enter, step, drop } = await scene();
  const ada = await enter("ada");
  ada.move({ x: 1, z: 0 });
  await step(3);
  drop(ada, { ms: 5000 });
  await step();
  const { x } = ada.player.position;
  await step(2);
  ada.player.setVelocity({ x: 0, z: 1 });
  await step(5);
  expect(ada.player.position).toMatchObject({ x, z: expect.closeTo(11) });
});
