import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { codeOf, storedPlayer } from "../../support/market-world.js";

test("an async migrate hook refuses the login, and the record keeps its state", async () => {
  const gameWith = (rank) => defineGame({ entities: { player: entity({ rank, gold: t.u32() }) } });
  const kit = await testWorld(gameWith(t.u8(2)), { allowErrors: true });
  const ada = await kit.join("ada");
  kit.world.get(ada.me.id, "player").state.gold = 50;
  await ada.close();
  await kit.shards[0].drain();
  const migrate = async (_, stored) => ({ ...stored, rank: "knight" });
  await kit.addShard({ game: gameWith(t.enum(["page", "knight"])), logic: { migrate } });
  expect(await codeOf(kit.join("ada"))).toBe("unreadable_record");
  expect((await storedPlayer(kit.store, "ada")).state).toEqual({ rank: 2, gold: 50 });
});

test("a zone may not have a name that every object has", async () => {
  const config = { zones: { constructor: {} } };
  await expect(testWorld(defineGame({ entities: { player: entity({}) } }), { config })).rejects.toThrow(/reserved/);
});
