import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { MemoryStore } from "../../../src/persistence/memory/store.js";
import { codeOf, inView, marketWorld } from "../../support/market-world.js";

const ADA = "player:guest:ada";
const withKeys = (keys: object) => (value: string) => JSON.stringify({ ...JSON.parse(value), ...keys });
const damages = {
  newer: withKeys({ format: 2 }),
  "cut short": (value: string) => value.slice(0, -9),
  "of the wrong shape": withKeys({ position: "here", zones: 1, area: 1, args: 1 }),
};

/** Runs one version of a game after another on the same store, and gives Ada's state after `join`. */
function releases() {
  const store = new MemoryStore(() => 1_800_000_000_000);
  const wrapStore = () => store;
  let seed = 0;
  return async (fields, logic = {}) => {
    const game = defineGame({ entities: { player: entity(fields) } });
    const kit = await testWorld(game, { logic, wrapStore, seed: ++seed, allowErrors: true });
    const state = await kit.join("ada").then(
      ({ me }) => ({ ...me.state }),
      ({ code }) => code,
    );
    await kit.shards[0].drain();
    return state;
  };
}

test("adding, removing and reordering fields keeps the rest, and a rollback finds its own again", async () => {
  const run = releases();
  const first = { hp: t.u16(), title: t.string(), gold: t.u32() };
  await run(first, { join: (_, { state }) => void Object.assign(state, { hp: 7, title: "Dame", gold: 9 }) });
  const second = await run(
    { mana: t.u8(3), gold: t.u32(), hp: t.u16() },
    { join: (_, { state }) => void state.gold++ },
  );
  expect(second).toEqual({ mana: 3, gold: 10, hp: 7 });
  expect(await run(first)).toEqual({ hp: 7, title: "Dame", gold: 10 });
});

test("a changed type refuses the login until a migrate hook converts it, once", async () => {
  const run = releases();
  await run({ rank: t.u8(2) });
  const fields = { rank: t.enum(["page", "squire", "knight"]) };
  expect(await run(fields)).toBe("unreadable_record");
  expect(await run(fields, { migrate: () => JSON.parse("oops") })).toBe("unreadable_record");
  expect(await run(fields, { migrate: (_, stored) => stored })).toBe("unreadable_record");
  const asked = [];
  const migrate = (...given) => asked.push(given) && { rank: "knight" };
  expect(await run(fields, { migrate })).toEqual({ rank: "knight" });
  expect(await run(fields)).toEqual({ rank: "knight" });
  expect(asked).toEqual([["player", { rank: 2 }, ["rank"]]]);
});

test("keys that a later release added to a record outlast logins, handoffs and crashes", async () => {
  const kit = await marketWorld({ shards: 2 });
  await (await kit.join("ada")).close();
  await kit.edit("entities", ADA, withKeys({ mount: { id: 7 } }));
  const ada = await kit.join("ada");
  const first = ada.shard;
  await kit.shards.find(({ name }) => name === first).drain();
  await kit.until(() => ada.shard !== first);
  await kit.crashAndRestart();
  const again = await kit.join("ada");
  await again.call("earn", { amount: 1 });
  await again.close();
  expect(await kit.stored("ada")).toMatchObject({ format: 1, mount: { id: 7 }, state: { gold: 101 } });

  await kit.edit("records:guild", "owls", () => '{"format":1,"state":{"bank":1,"motto":"hoot"},"expires":5}');
  await kit.settle(kit.world.records.update("guild", "owls", (guild) => void guild.bank++));
  const [row] = await kit.store.read("records:guild", ["owls"]);
  expect(JSON.parse(row.value)).toEqual({ format: 1, version: 1, state: { bank: 2, motto: "hoot" }, expires: 5 });
});

for (const [name, damage] of Object.entries(damages)) {
  test.each(["offline", "online"])(`a record that is ${name} refuses its login and is kept (%s)`, async (presence) => {
    const kit = await marketWorld({ allowErrors: true });
    const ada = await kit.join("ada");
    const wolf = `entity:${kit.world.entities("wolf")[0].id}`;
    if (presence === "offline") await ada.close();
    kit.shards[0].crash();
    const values = [await kit.edit("entities", ADA, damage), await kit.edit("entities", wolf, damage)];
    await kit.addShard();
    await expect(kit.join("ada")).rejects.toMatchObject({ code: "unreadable_record", retryable: false });
    expect(inView(await kit.join("bob"))).toEqual(["rabbit"]);
    await kit.advance(20_000);
    await kit.shards[1].drain();
    expect((await kit.store.read("entities", [ADA, wolf])).map((row) => row.value)).toEqual(values);
    expect(kit.log.some(({ fields }) => fields.err?.message.includes(ADA))).toBe(true);
  });

  test(`mail that is ${name} is kept, and holds up no other`, async () => {
    const kit = await marketWorld({ allowErrors: true });
    await (await kit.join("ada")).close();
    for (const amount of [1, 20, 300])
      await kit.settle(kit.world.send("guest:ada", "gift", { amount }, { keep: true }));
    const key = [...(await kit.store.scan("mail:guest:ada")).keys()].sort()[1];
    const value = await kit.edit("mail:guest:ada", key, damage);
    const ada = await kit.join("ada");
    await kit.advance(5000);
    expect(ada.me.state.gold).toBe(401);
    expect([...(await kit.store.scan("mail:guest:ada")).values()]).toMatchObject([{ value }]);
  });

  test.each([
    ["meta", "plan"],
    ["regions:main", "0,0,512,512"],
  ])(`a row of %s that is ${name} stops start-up, and is kept`, async (table, key) => {
    const kit = await marketWorld();
    await kit.shards[0].drain();
    const value = await kit.edit(table, key, damage);
    await expect(kit.addShard()).rejects.toMatchObject({
      code: "unreadable_record",
      message: expect.stringContaining(key),
    });
    expect(await kit.store.read(table, [key])).toMatchObject([{ value }]);
  });
}

test("the record of a type that the game has dropped is kept for a build that has it", async () => {
  const kit = await marketWorld({ allowErrors: true });
  const key = `entity:${kit.world.entities("wolf")[0].id}`;
  await kit.shards[0].drain();
  await kit.edit("entities", key, withKeys({ type: "dragon" }));
  await (await kit.addShard()).drain();
  expect(kit.log.at(-1).fields.err.message).toContain('no entity type "dragon"');
  await kit.edit("entities", key, withKeys({ type: "wolf" }));
  await kit.addShard();
  expect(kit.world.entities("wolf")).toHaveLength(1);
});

test("a world from a later release stops start-up", async () => {
  const kit = await marketWorld();
  await kit.shards[0].drain();
  await kit.edit("meta", "world", damages.newer);
  expect(await codeOf(kit.addShard())).toBe("incompatible_world");
});

test("a clock that is set to before the world was made stops start-up", async () => {
  const kit = await marketWorld();
  await kit.shards[0].drain();
  await kit.edit("meta", "world", withKeys({ epoch: 1_900_000_000_000 }));
  await expect(kit.addShard()).rejects.toThrow("before the world was made");
});

test("a game's record that is newer can be neither read nor changed", async () => {
  const kit = await marketWorld();
  const value = await kit.edit("records:guild", "owls", () => '{"format":2,"state":{}}');
  const { records } = kit.world;
  expect(await codeOf(kit.settle(records.get("guild", "owls")))).toBe("unreadable_record");
  expect(await codeOf(kit.settle(records.update("guild", "owls", () => {})))).toBe("unreadable_record");
  expect(await kit.store.read("records:guild", ["owls"])).toMatchObject([{ value }]);
});
