import { expect, test } from "vitest";
import { defineGame, entity, record, t } from "../../../src/index.js";
import { testWorld } from "../../../src/testing/index.js";

const game = defineGame({
  entities: { player: entity({}) },
  records: {
    lot: record(
      { item: t.string(), price: t.u32(), kind: t.enum(["a", "b"]), tags: t.list(t.string(), { max: 2 }) },
      { indexes: { byItem: ["item", "price"], byKind: ["kind"] } },
    ),
    odd: { fields: t.u8(1), indexes: t.u8(2) },
    odder: record({ fields: t.u8(1), indexes: t.u8(2) }, { indexes: { indexes: ["fields"] } }),
  },
});

async function market() {
  const { world, settle } = await testWorld(game);
  const lots = Array.from({ length: 150 }, (_, price) =>
    world.records.update(
      "lot",
      `k${price}`,
      (lot) => void Object.assign(lot, { item: price % 2 ? "axe" : "bow", price }),
    ),
  );
  await settle(Promise.all(lots));
  return { records: world.records, settle };
}

test("a page has 100 rows unless told, and bounds need not fit their field", async () => {
  const { records, settle } = await market();
  expect((await settle(records.query("lot", "byItem"))).rows).toHaveLength(100);
  const { rows } = await settle(records.query("lot", "byItem", { equals: ["axe"], min: 146.5, max: Infinity }));
  expect(rows.map(({ key, state }) => [key, state.price])).toEqual([
    ["k147", 147],
    ["k149", 149],
  ]);
});

test("the `next` of another search cannot lead outside this one", async () => {
  const { records, settle } = await market();
  const { next: after } = await settle(records.query("lot", "byItem", { equals: ["axe"], limit: 1 }));
  const keys = async (options) => (await settle(records.query("lot", "byItem", options))).rows.map(({ key }) => key);
  expect(await keys({ equals: ["bow"], limit: 1, after })).toEqual(["k0"]);
  expect(await keys({ equals: ["bow"], descending: true, after })).toEqual([]);
});

test("fields may be named fields and indexes", async () => {
  const { records, settle } = await market();
  for (const type of ["odd", "odder"] as const) {
    expect(await settle(records.update(type, "k", () => {}))).toEqual({ fields: 1, indexes: 2 });
  }
  expect(await settle(records.count("odder", "indexes", { equals: [1] }))).toBe(1);
});

test.each([
  ["byName", {}, 'no index "byName". It declares: byItem, byKind.'],
  ["byItem", { equal: [] }, 'no option "equal"'],
  ["byItem", { equals: "axe" }, "equals must be an array"],
  ["byItem", { equals: [1] }, "equals, for lot.item, must be a string"],
  ["byItem", { equals: [undefined] }, "must be a string"],
  ["byItem", { equals: ["\ud800"] }, "lone surrogate"],
  ["byItem", { equals: ["x".repeat(4097)] }, "at most 4096 bytes"],
  ["byItem", { equals: ["axe"], min: "1" }, "min, for lot.price, must be a number"],
  ["byItem", { equals: ["axe"], max: Number.NaN }, "must be a number, not NaN"],
  ["byItem", { equals: ["axe"], max: null }, "not null"],
  ["byItem", { equals: ["axe", 1], min: 1 }, "too few fields"],
  ["byKind", { equals: ["c"] }, "one of a, b"],
  ["byKind", { limit: 1001 }, "from 1 to 1000"],
  ["byKind", { limit: 0 }, "from 1 to 1000"],
  ["byKind", { descending: "no" }, "true or false"],
  ["byKind", { after: "%" }, "the `next` of an earlier page"],
  ["byKind", { after: 2 }, "the `next` of an earlier page"],
])("a query of %s is refused, case %#", async (index, options, message) => {
  const { world } = await testWorld(game);
  await expect(world.records.query("lot", index, options)).rejects.toMatchObject({
    code: "invalid_value",
    message: expect.stringContaining(message),
  });
});

test.each([
  [{ index: {} }, "takes options such as"],
  [{ indexes: { a: "n" } }, "1 to 8 different"],
  [{ indexes: { a: [] } }, "1 to 8 different"],
  [{ indexes: { a: ["n", "n"] } }, "1 to 8 different"],
  [{ indexes: { a: ["toString"] } }, 'names "toString", but its record has only: n, at, text'],
  [{ indexes: { a: ["at"] } }, "cannot sort by at, a vector"],
  [{ indexes: { a: ["text"] } }, "up to 4096 bytes"],
  [{ indexes: { ["a".repeat(65)]: ["n"] } }, "at most 64 bytes"],
  [{ indexes: Object.fromEntries(Array.from({ length: 17 }, (_, at) => [at, ["n"]])) }, "16 indexes, not 17"],
])("a declaration is refused, case %#", (options, message) => {
  const declare = () => record({ n: t.u8(), at: t.vector(), text: t.string("", { max: 4097 }) }, options);
  expect(declare).toThrow(expect.objectContaining({ code: "invalid_game", message: expect.stringContaining(message) }));
});
