import { defineGame, entity } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";

test("a rush of logins is welcomed at most 200 at a time, and everyone gets in", async () => {
  const welcomedAt = new Map<number, number>();
  const logic = {
    join(world, player) {
      welcomedAt.set(kit.elapsed, (welcomedAt.get(kit.elapsed) ?? 0) + 1);
      player.teleport({ x: world.random() * 2000 - 1000, z: world.random() * 2000 - 1000 });
    },
  };
  const kit = await testWorld(defineGame({ entities: { player: entity({}) } }), { logic, backend: { rttMs: 10 } });
  await Promise.all(Array.from({ length: 500 }, (_, index) => kit.join(`player-${index}`)));
  expect([...kit.world.entities("player")]).toHaveLength(500);
  expect(Math.max(...welcomedAt.values())).toBeLessThanOrEqual(200);
});
