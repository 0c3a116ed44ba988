import { expectTypeOf, test } from "vitest";
import { defineGame, entity, type RecordOf, record, t } from "../../../src/index.js";
import type { World } from "../../../src/server/index.js";

const lot = { item: t.string(), price: t.u32(), at: t.vector() };
const game = defineGame({
  entities: { player: entity({}) },
  records: { lot: record(lot, { indexes: { byItem: ["item", "price"] } }), plain: lot },
});
declare const world: World<typeof game>;
declare const anyWorld: World;

test("searches are typed from the declaration", async () => {
  const { records } = world;
  const { rows, next } = await records.query("lot", "byItem", { equals: ["axe"], min: 1 });
  expectTypeOf(rows[0].state).toEqualTypeOf<RecordOf<typeof game, "plain">>();
  await records.query("lot", "byItem", { min: "a", after: next });
  await records.count("lot", "byItem", { equals: ["axe", 1] });
  expectTypeOf(await records.rank("lot", "byItem", "k", { equals: [] })).toEqualTypeOf<number | undefined>();
  await anyWorld.records.query("lot", "byItem", { equals: ["axe"], min: 1 });
  // @ts-expect-error: there is no such index
  await records.query("lot", "byPrice");
  // @ts-expect-error: this type has none
  await records.query("plain", "byItem");
  // @ts-expect-error: the first field is a string
  await records.query("lot", "byItem", { equals: [1] });
  // @ts-expect-error: the next is a number
  await records.query("lot", "byItem", { equals: ["axe"], min: "a" });
  // @ts-expect-error: there is no third
  await records.query("lot", "byItem", { equals: ["axe", 1], min: 1 });
  // @ts-expect-error: there is no such field
  record(lot, { indexes: { a: ["cost"] } });
  // @ts-expect-error: a vector has no order
  record(lot, { indexes: { a: ["at"] } });
});
