import { expect, test } from "vitest";
import { defineGame, entity, record, t } from "../../../src/index.js";
import { MemoryStore } from "../../../src/persistence/memory/store.js";
import { testWorld } from "../../../src/testing/index.js";

const gameOf = (records) => defineGame({ entities: { player: entity({}) }, records });
const fields = { points: t.i32(), league: t.enum(["gold", "tin"], "tin") };
const withIndex = (top: string[], changed = {}) =>
  gameOf({ score: record({ ...fields, ...changed }, { indexes: { top } }) });
const plain = gameOf({ score: fields });
const indexed = withIndex(["points"]);
const TABLE = "index:score:top";

async function filled(game, count: number, options = {}) {
  const kit = await testWorld(game, { backend: { rttMs: 10 }, ...options });
  const set = (key: string, points: number, world = kit.world) =>
    world.records.update("score", key, (score) => void Object.assign(score, { points }));
  await kit.settle(Promise.all(Array.from({ length: count }, (_, at) => set(`p${at}`, at))));
  const count_ = (options = {}) => kit.settle(kit.world.records.count("score", "top", options));
  return {
    kit,
    set: (...args: Parameters<typeof set>) => kit.settle(set(...args)),
    count: count_,
    builders: () => kit.log.filter(({ message }) => message === "Building an index").map(({ shard }) => shard),
    async ready() {
      for (
        let waited = 0;
        await count_().then(
          () => waited < 0,
          () => waited < 30_000,
        );
        waited += 100
      )
        await kit.advance(100);
    },
    async roll(next, shards = 1) {
      const old = kit.shards.filter(({ running }) => running);
      for (let added = 0; added < shards; added++) await kit.addShard({ game: next });
      for (const shard of old) await shard.drain();
    },
  };
}

const building = { code: "index_building", retryable: true };

test("a new world's index is ready at once on every shard, and stays so through a rolling restart", async () => {
  const { kit, count, roll, builders } = await filled(indexed, 3, { shards: 3 });
  for (const shard of kit.shards) expect(await kit.settle(shard.world().records.count("score", "top"))).toBe(3);
  await roll(indexed);
  expect([await count(), builders()]).toEqual([3, []]);
});

test("so is that of a new type, beside shards that do not have the type", async () => {
  const { kit, set } = await filled(gameOf({}), 0);
  const world = (await kit.addShard({ game: indexed })).world();
  await set("ada", 1, world);
  await kit.addShard();
  expect(await kit.settle(world.records.rank("score", "top", "ada"))).toBe(0);
});

test("an index waits for the last shard that does not know it, and then has what that one wrote", async () => {
  const { kit, set, count, ready } = await filled(plain, 0);
  const { records } = (await kit.addShard({ game: indexed })).world();
  expect(await kit.settle(records.query("score", "top"))).toEqual({ rows: [], next: undefined });
  await set("ada", 7);
  await kit.advance(5000);
  for (const search of [
    records.query("score", "top"),
    records.count("score", "top"),
    records.rank("score", "top", "ada"),
  ]) {
    search.catch(() => {});
    await expect(kit.settle<unknown>(search)).rejects.toMatchObject(building);
  }
  kit.shards[0].crash();
  await ready();
  expect(await count({ equals: [7] })).toBe(1);
});

test("an older build that starts, writes and leaves unseen has the index built again", async () => {
  const { kit, set, count, ready } = await filled(indexed, 5);
  kit.shards[0].pause();
  const visitor = await kit.addShard({ game: plain });
  await set("p1", 100, visitor.world());
  await kit.settle(visitor.world().records.delete("score", "p2"));
  await visitor.drain();
  kit.shards[0].crash();
  await kit.addShard();
  await ready();
  expect([await count(), await count({ min: 100 })]).toEqual([4, 1]);
});

test("a ready index says so no longer once an older build has started", async () => {
  const { kit, count } = await filled(indexed, 5);
  await kit.addShard({ game: plain });
  await expect(count()).rejects.toMatchObject(building);
});

test("one shard builds at a time, another takes over when it dies, and writes go on", async () => {
  const { kit, set, count, ready, roll, builders } = await filled(plain, 3000, { backend: { rttMs: 40 } });
  await roll(indexed, 3);
  await kit.until(() => builders().length > 0);
  await kit.advance(600);
  await expect(count()).rejects.toMatchObject({ ...building, message: "The index top of score is being built." });
  expect(builders()).toHaveLength(1);
  kit.shards.find(({ name }) => name === builders()[0]).crash();
  let moved = 0;
  while (
    await count().then(
      () => false,
      () => moved < 300,
    )
  )
    await set(`p${moved * 9}`, -++moved);
  await ready();
  expect(new Set(builders()).size).toBe(2);
  expect([await count(), await count({ max: -1 })]).toEqual([3000, moved]);
});

test("a record that is written between the builder's read and its write keeps its own entry", async () => {
  let meanwhile: () => Promise<unknown>;
  const wrapStore = (store) => ({
    ...store,
    async read(table, keys) {
      const rows = await store.read(table, keys);
      if (table === TABLE && keys.length > 1) await meanwhile();
      return rows;
    },
  });
  const { kit, count, ready, roll } = await filled(plain, 5, { wrapStore });
  meanwhile = async () => {
    meanwhile = async () => {};
    await kit.world.records.update("score", "p1", (score) => void Object.assign(score, { points: 50 }));
    await kit.world.records.delete("score", "p2");
  };
  await roll(indexed);
  await ready();
  expect([await count(), await count({ min: 50 })]).toEqual([4, 1]);
});

test("a changed index is built again, but not for another field or an enum in another order", async () => {
  const { count, ready, roll, builders } = await filled(indexed, 5);
  await roll(withIndex(["league", "points"]));
  await ready();
  expect([await count({ equals: ["tin"], min: 3 }), builders().length]).toEqual([2, 1]);
  await roll(withIndex(["league", "points"], { league: t.enum(["tin", "gold"]), wins: t.u8(1) }));
  expect([await count({ equals: ["tin"] }), builders().length]).toEqual([5, 1]);
  // No record has stored this field, so its default is what they all read as.
  for (const wins of [1, 2]) {
    await roll(withIndex(["wins"], { wins: t.u8(wins) }));
    await ready();
    expect(await count({ equals: [wins] })).toBe(5);
  }
});

test("a dropped index leaves nothing behind", async () => {
  const { kit, roll } = await filled(indexed, 600);
  await roll(plain);
  await kit.advance(2000);
  expect((await kit.store.scan(TABLE)).size).toBe(0);
  expect(await kit.store.indexes.count(TABLE, { from: "", to: "~" })).toBe(0);
  expect((await kit.store.read("meta", ["world"]))[0].value).not.toContain(TABLE);
});

test("a record that cannot be read is left out and logged, and one that is migrated sorts as it reads", async () => {
  const logic = { migrate: (_, state) => (state.points === 256 ? { ...state, points: 1 } : state) };
  const { kit, count, ready, roll } = await filled(plain, 258, { logic });
  await roll(withIndex(["points"], { points: t.u8() }));
  await ready();
  expect([await count(), await count({ equals: [1] })]).toEqual([257, 2]);
  expect(kit.log.filter(({ message }) => message.includes("left out"))).toHaveLength(1);
});

test.each([1, 2, 3, 4])("a failover that loses entries of a build starts it again, after page %i", async (page) => {
  // The replica is the same batches played again, without those from the build's first page on.
  let [primary, pages] = [new MemoryStore(() => 0), 0];
  const replica = new MemoryStore(() => 0);
  const store = new Proxy(primary, {
    get(_, name) {
      if (name === "indexes")
        return new Proxy(
          {},
          {
            get:
              (_, method) =>
              (...args) =>
                primary.indexes[method](...args),
          },
        );
      if (name === "description") return "two";
      return async (...args) => {
        if (name === "write" && args[2].flat().some(({ table }) => table === TABLE)) pages++;
        if (pages === 0 && (name === "write" || name === "join")) await replica[name](...args);
        const result = await primary[name](...args);
        if (pages === page) primary = replica;
        return result;
      };
    },
  });
  const { count, ready, roll, builders } = await filled(plain, 1000, { store });
  await roll(indexed);
  await ready();
  expect([primary === replica, await count(), builders().length]).toEqual([true, 1000, 2]);
});

test("a store without indexes is refused only by a game that has some", async () => {
  const wrapStore = ({ indexes: _, ...released }) => released;
  const { kit } = await filled(plain, 1, { wrapStore });
  await expect(kit.addShard({ game: indexed })).rejects.toMatchObject({
    code: "invalid_config",
    message: expect.stringContaining("A wrapper must pass that property on"),
  });
});
