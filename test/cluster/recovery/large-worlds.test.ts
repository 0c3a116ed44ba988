import { defineGame, entity, t } from "ninegrid";
import type { Logic } from "ninegrid/server";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import type { Store, Transaction } from "../../../src/persistence/contract/store.js";
import { BATCH_WEIGHT, weightOf } from "../../../src/persistence/journal/batch-size.js";
import { upTo } from "../borderland.js";
import { withReplica } from "../replica.js";

const chest = entity({ gold: t.u32(5), stock: t.string("", { max: 30_000 }) }, { persist: true, sleeps: true });
const game = defineGame({ entities: { player: entity({}), chest } });
type Game = typeof game;

const FAR = { x: -900, z: -900 };
const NEAR = { x: 420, z: 420 };

/** Notes what shards ask of the store. `beforeWrite` may crash the writer, whose batch is then its last. */
function watchStore() {
  const seen = { heaviest: 0, rows: 0, beforeWrite: (_: readonly Transaction[]) => {} };
  const isListed = (table: string) => /^(entities|rooms|holdings|hosted)/.test(table);
  const wrapStore = (store: Store): Store => ({
    ...store,
    write(shard, sequence, batch) {
      seen.heaviest = Math.max(seen.heaviest, weightOf(batch.flat()));
      const written = store.write(shard, sequence, batch);
      seen.beforeWrite(batch);
      return written;
    },
    read(table, keys) {
      if (isListed(table)) seen.rows += keys.length;
      return store.read(table, keys);
    },
    async scan(table) {
      const rows = await store.scan(table);
      if (isListed(table)) seen.rows += rows.size;
      return rows;
    },
  });
  return { seen, wrapStore };
}

async function rewrite(store: Store, table: string, change: (value: string) => string) {
  const puts = [...(await store.scan(table))].map(
    ([key, { owner, value }]) => ({ op: "put", table, key, owner, value: change(value) }) as const,
  );
  await store.join("editor");
  await store.write("editor", 1, [[...puts, { op: "revoke", shard: "editor", sequence: 1 }]]);
}

const storedGold = async (store: Store) =>
  [...(await store.scan("entities")).values()].map(({ value }) => JSON.parse(value).state.gold);

test.each(["today's", "the first release's"])(
  "a lone shard opens with its players and their surroundings, and restores the rest of %s list meanwhile",
  async (release) => {
    const order: string[] = [];
    const seenBy = { populate: new Set<number>(), tick: new Set<number>() };
    const logic: Logic<Game> = {
      join: (_, player) => player.teleport({ x: 400, z: 400 }),
      restored: (_, { type, position }) => void order.push(type === "player" ? type : position.x > 0 ? "near" : "far"),
      populate: () => void seenBy.populate.add(order.length),
      tick: () => void seenBy.tick.add(order.length),
    };
    const { seen, wrapStore } = watchStore();
    const kit = await testWorld(game, { logic, wrapStore, backend: { rttMs: 60 } });
    for (const index of upTo(12_000)) kit.world.spawn("chest", { position: index > 11_980 ? NEAR : FAR });
    await kit.join("ada");
    await kit.advance(4000);
    const [dead] = (await kit.store.leases()).keys();
    kit.shards[0].crash();
    if (release !== "today's") await rewrite(kit.store, `holdings:${dead}`, () => "");
    await kit.addShard();
    expect(order.length).toBeLessThan(6000);
    await kit.advance(6000);
    expect(order.slice(0, 22)).toEqual(["player", ...upTo(20).map(() => "near"), "far"]);
    expect(order).toHaveLength(12_001);
    expect(seenBy).toEqual({ populate: new Set([0, 12_001]), tick: new Set([0, 12_001]) });
    expect(seen.heaviest).toBeLessThanOrEqual(2 * BATCH_WEIGHT);
  },
);

/** Runs `story` again and again, each time with a crash one batch later, and returns the gold that each left. */
async function crashAfterEachBatch(story: (crashSoon: () => void) => { logic?: Logic<Game>; play?(kit): unknown }) {
  const outcomes = new Set<string>();
  for (let batches = 1, crashed = true; crashed; batches++) {
    const { seen, wrapStore } = watchStore();
    let left = Number.POSITIVE_INFINITY;
    const { logic, play } = story(() => {
      left = Math.min(left, batches);
    });
    const kit = await testWorld(game, { logic, wrapStore, shards: 0 });
    crashed = false;
    seen.beforeWrite = (batch) => {
      if (!batch.flat().some((step) => "table" in step && /^(staged|entities)/.test(step.table)) || --left !== 0)
        return;
      kit.shards[0].crash();
      crashed = true;
    };
    await kit.addShard().catch(() => {});
    await play?.(kit);
    await kit.advance(2000);
    const [dead] = (await kit.store.scan("shards")).keys();
    left = -1;
    kit.shards[0].crash();
    await kit.addShard();
    await kit.advance(1000);
    const gold = await storedGold(kit.store);
    outcomes.add(`${gold.length} with ${[...new Set(gold)]}`);
    expect((await kit.store.scan(`staged:${dead}`)).size).toBe(0);
    expect(seen.heaviest).toBeLessThanOrEqual(2 * BATCH_WEIGHT);
  }
  return [...outcomes];
}

/** Several batches' worth. */
const stockUp = (world) =>
  upTo(200).map(() => world.spawn("chest", { position: FAR, state: { stock: "x".repeat(20_000) } }));

test.each(["a save", "a checkpoint"])("%s that takes many batches is kept whole or not at all", async (way) => {
  const outcomes = await crashAfterEachBatch((crashSoon) => ({
    async play(kit) {
      const chests = stockUp(kit.world);
      await kit.advance(2000);
      crashSoon();
      for (const { state } of chests) state.gold++;
      if (way === "a save") void kit.shards[0].boot.shard.world().save(...chests);
    },
  }));
  expect(outcomes).toEqual(["200 with 5", "200 with 6"]);
});

test("a populate that takes many batches happens once, whenever its shard crashes", async () => {
  const outcomes = await crashAfterEachBatch((crashSoon) => ({
    logic: {
      populate(world, { min }, { isNew }) {
        if (!isNew || min.x !== 0 || min.z !== 0) return;
        crashSoon();
        stockUp(world);
      },
    },
  }));
  expect(outcomes).toEqual(["200 with 5"]);
});

test("handoffs and a failover's repair of large entities go in batches of a bounded size", async () => {
  const { seen, wrapStore } = watchStore();
  const kit = await testWorld(game, { wrapStore, shards: 0 });
  const failOver = await withReplica(kit);
  await kit.addShard();
  const chests = stockUp(kit.world);
  for (const [index, each] of chests.entries()) each.teleport({ x: index & 1 ? 900 : -900, z: index & 2 ? 900 : -900 });
  await kit.advance(2000);
  for (const { state } of chests) state.gold++;
  await kit.advance(2000);
  failOver(2500);
  await kit.advance(8000);
  expect(await storedGold(kit.store)).toEqual(chests.map(() => 6));
  await kit.addShard();
  await kit.shards[0].drain();
  expect(chests.filter(({ id }) => kit.shards[1].world().get(id)?.isGhost === false)).toHaveLength(200);
  expect(seen.heaviest).toBeLessThanOrEqual(2 * BATCH_WEIGHT);
});

test("records of a zone that has left the config are read once, logged once, and come back with it", async () => {
  const { seen, wrapStore } = watchStore();
  const config = { zones: { festival: {} } };
  const kit = await testWorld(game, { wrapStore, config });
  const ids = upTo(50).map(() => kit.shards[0].world("festival").spawn("chest", { position: FAR }).id);
  await kit.shards[0].drain();
  await kit.addShard({ config: {} });
  await kit.advance(3000);
  seen.rows = 0;
  await kit.advance(60_000);
  expect(seen.rows).toBe(0);
  expect(kit.log.filter(({ level }) => level !== "info").map(({ fields }) => fields)).toEqual([{ zone: "festival" }]);
  const back = await kit.addShard({ config });
  await kit.advance(2000);
  expect(ids.filter((id) => back.world("festival").get(id))).toEqual(ids);
});

test("a damaged room sends its players home, keeps what was spawned in it, and is not read again", async () => {
  const { seen, wrapStore } = watchStore();
  const logic: Logic<Game> = {
    zones: { arena: { populate: (world, _, { isNew }) => void (isNew && world.spawn("chest", { position: NEAR })) } },
  };
  const config = { zones: { arena: { instanced: true, openToClients: true } } };
  const kit = await testWorld(game, { logic, wrapStore, config, allowErrors: true });
  const ada = await kit.join("ada");
  await ada.rooms.create({ name: "den", zone: "arena" });
  await kit.advance(2000);
  kit.shards[0].crash();
  await rewrite(kit.store, "rooms", (value) => value.slice(0, -1));
  const damaged = await kit.store.scan("rooms");
  await kit.addShard();
  await kit.advance(3000);
  expect((await kit.join("ada")).zone).toBe("main");
  await kit.advance(3000);
  seen.rows = 0;
  await kit.advance(60_000);
  expect(seen.rows).toBe(0);
  expect(await kit.store.scan("rooms")).toEqual(damaged);
  expect(await storedGold(kit.store)).toContain(5);
  expect(kit.log.filter(({ level }) => level === "error")).toHaveLength(1);
});

test("a dead shard's player in a zone that only one survivor has comes back there", async () => {
  const config = { zones: { festival: {} } };
  const kit = await testWorld(game, { config });
  const ada = await kit.join("ada");
  const { id } = ada.me;
  kit.world.transfer(id, "festival", NEAR);
  await kit.advance(2000);
  await kit.addShard({ config: {} });
  await kit.addShard({ config });
  await kit.advance(4000);
  const [first, , second] = kit.shards;
  const [host, heir] = first.world("festival").get(id)?.isGhost === false ? [first, second] : [second, first];
  host.crash();
  await kit.until(() => ada.connected && ada.shard === heir.name, 10_000);
  expect([ada.me.id, ada.zone]).toEqual([id, "festival"]);
});
