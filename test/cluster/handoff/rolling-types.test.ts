import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { eventsOf, storedPlayer } from "../../support/market-world.js";

const gameWith = (rank) =>
  defineGame({ entities: { player: entity({ rank }), statue: entity({ rank }, { persist: true }) } });
const numbered = gameWith(t.u8());
const named = gameWith(t.enum(["page", "squire", "knight"]));
const migrate = (_, stored) => ({ ...stored, rank: ["page", "squire", "knight"][stored.rank] });

/** A player and a statue of rank 2 are handed to a build in which ranks have names. */
async function rollIn(logic) {
  const kit = await testWorld(numbered, { allowErrors: true });
  const ada = await kit.join("ada");
  const events = eventsOf(ada);
  kit.world.get(ada.me.id, "player").state.rank = 2;
  const statue = kit.world.spawn("statue", { position: { x: 900, z: 900 }, state: { rank: 2 } }).id;
  const next = await kit.addShard({ game: named, logic });
  await kit.shards[0].drain();
  await kit.advance(2000);
  return { kit, ada, events, statue, next };
}

test("a changed type goes through migrate in a handoff too", async () => {
  const { ada, statue, next } = await rollIn({ migrate });
  expect([ada.me.id, statue].map((id) => next.world().get(id).state.rank)).toEqual(["knight", "knight"]);
});

test("what the next build cannot read is not run there, and waits unchanged for one that can", async () => {
  const { kit, events, statue, next } = await rollIn({});
  expect(await storedPlayer(kit.store, "ada")).toMatchObject({ state: { rank: 2 }, heldBy: "" });
  expect(events).toContain("close unreadable_record");
  expect(next.world().get(statue)).toBeUndefined();
  await next.drain();
  const able = await kit.addShard({ game: named, logic: { migrate } });
  expect(able.world().get(statue).state.rank).toBe("knight");
});
