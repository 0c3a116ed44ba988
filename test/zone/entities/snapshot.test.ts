import { expect, test } from "vitest";
import type { Target } from "../../../src/zone/contract/api.js";
import { ExposedEntity } from "../../../src/zone/entities/exposed-entity.js";
import { applySnapshot, snapshotOf, undoPoint } from "../../../src/zone/entities/snapshot.js";
import { at, scene } from "../scene.js";

function inside(target: Target) {
  const entity = ExposedEntity.entityOf(target);
  if (!entity) throw new Error("Not an entity.");
  return entity;
}

test("a snapshot restores all that game code can set, and keeps keys of a later release", async () => {
  const { world } = await scene();
  const chest = world.spawn("chest", at(10));
  const entity = inside(chest);
  const before = { ...snapshotOf(entity), later: [1] };
  applySnapshot(entity, before);

  Object.assign(chest, { yaw: 1, maxSpeed: 2, animation: "bite", owner: 7, visibility: "ruled" });
  chest.size = { radius: 3, height: 3 };
  chest.state.gold = 9;
  chest.teleport({ x: 12, z: 12 });
  chest.setVelocity({ x: 1, y: 1, z: 1 });
  chest.setVisibleTo(7, true);
  chest.joinGroup("loot");
  chest.after(1, "hurt", {});
  expect(snapshotOf(entity)).toMatchObject({ later: [1], size: { radius: 3 }, timers: [{ name: "hurt" }] });

  applySnapshot(entity, before);
  expect(snapshotOf(entity)).toEqual(before);
});

test("an undo point also restores a player's velocity and chunk, and a cancelled timer fires", async () => {
  const hurt: number[] = [];
  const kit = await scene({ logic: { messages: { hurt: (_world, _self, { amount }) => void hurt.push(amount) } } });
  const { player } = await kit.enter("ada");
  player.setVelocity({ x: 1, z: 0 });
  player.after(0, "hurt", { amount: 3 }, "bleed");
  const { position } = player;
  const undo = undoPoint(inside(player));

  player.cancel("bleed");
  player.setVelocity({ x: 0, z: 5 });
  player.teleport({ x: 400, z: 400 });
  undo();

  expect(player.velocity).toEqual({ x: 1, y: 0, z: 0 });
  expect(kit.world.near(position, 0.01)).toEqual([player]);
  await kit.step();
  expect(hurt).toEqual([3]);
});
