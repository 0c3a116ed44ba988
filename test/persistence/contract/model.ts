import fc from "fast-check";
import { expect } from "vitest";
import type { Step, Store } from "../../../src/persistence/contract/store.js";

const shard = fc.constantFrom("a", "b", "ç");
const place = { table: fc.constantFrom("t", "t\0", "表"), key: fc.constantFrom("", "k", "\0k", "k k") };
const step = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      op: fc.constant("put"),
      ...place,
      owner: fc.oneof(shard, fc.constant("")),
      value: fc.string({ unit: "binary" }),
      ifMine: fc.boolean(),
    }),
  },
  { weight: 2, arbitrary: fc.record({ op: fc.constant("delete"), ...place, ifMine: fc.boolean() }) },
  {
    weight: 3,
    arbitrary: fc.record({
      op: fc.constant("expectStamp"),
      ...place,
      wants: fc.constantFrom("current", "first", "none"),
    }),
  },
  { weight: 1, arbitrary: fc.record({ op: fc.constant("expectLease"), shard, held: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ op: fc.constant("revoke"), shard, behind: fc.integer({ min: -1, max: 1 }) }) },
);

export const histories = fc.array(
  fc.record({
    shard,
    joins: fc.boolean(),
    advance: fc.constantFrom(1, 1, 1, 1, 0, -1, 3),
    batch: fc.array(fc.array(step, { maxLength: 3 }), { maxLength: 5 }),
  }),
  { minLength: 8, maxLength: 16 },
);

/** Plays a history on `store` and on a plain model that copies the world for each transaction, and compares them. */
export async function checkHistory(store: Store, history, run: string) {
  let rows = new Map();
  let leases = new Map();
  const results = new Map();
  const stampsSeen = new Map<string, string[]>();
  const idOf = ({ table, key }) => JSON.stringify([table, key]);

  const concrete = (drawn): Step => {
    const { wants, behind, ...step } = drawn;
    if ("table" in step) step.table = run + step.table;
    if (step.shard) step.shard = run + step.shard;
    if (step.owner) step.owner = run + step.owner;
    if (step.op === "revoke") step.sequence = (leases.get(step.shard) ?? 0) - behind;
    if (step.op === "expectStamp") {
      step.stamp = { current: rows.get(idOf(step))?.stamp, first: stampsSeen.get(idOf(step))?.[0] }[wants] ?? "";
    }
    return step;
  };

  const transact = (writer: string, steps: Step[]) => {
    const [nextRows, nextLeases] = [new Map(rows), new Map(leases)];
    for (const step of steps) {
      const row = "table" in step ? rows.get(idOf(step)) : undefined;
      if ("ifMine" in step && step.ifMine && row && row.owner !== writer) return false;
      if (step.op === "expectStamp" && step.stamp !== (row ? row.stamp : "")) return false;
      if (step.op === "expectLease" && leases.has(step.shard) !== step.held) return false;
      if (step.op === "revoke" && leases.get(step.shard) !== step.sequence) return false;
      if (step.op === "revoke") nextLeases.delete(step.shard);
      if (step.op === "delete") nextRows.delete(idOf(step));
      if (step.op === "put") nextRows.set(idOf(step), { ...step, stamp: undefined });
    }
    [rows, leases] = [nextRows, nextLeases];
    return true;
  };

  for (const action of history) {
    const writer = run + action.shard;
    if (action.joins) {
      await store.join(writer);
      if (!leases.has(writer)) leases.set(writer, 0);
    }
    const latest = leases.get(writer);
    const sequence = Math.max(1, (latest ?? 0) + action.advance);
    const batch = action.batch.map((steps) => steps.map(concrete));
    let expected: object = { status: latest === undefined ? "revoked" : "stale" };
    if (sequence === latest) expected = results.get(writer);
    if (sequence > latest) {
      leases.set(writer, sequence);
      const applied = batch.map((steps) => transact(writer, steps));
      expected = { status: "written", applied, rewound: sequence !== latest + 1 };
      results.set(writer, expected);
    }
    expect(await store.write(writer, sequence, batch)).toEqual(expected);
    expect(new Map([...(await store.leases())].filter(([id]) => id.startsWith(run)))).toEqual(leases);

    for (const table of ["t", "t\0", "表"].map((name) => run + name)) {
      const stored = await store.scan(table);
      const modelled = [...rows.values()].filter((row) => row.table === table);
      for (const row of modelled.filter(({ stamp }) => stamp === undefined)) {
        const seen = stampsSeen.get(idOf(row)) ?? [];
        row.stamp = stored.get(row.key)?.stamp;
        expect(["", undefined, ...seen]).not.toContain(row.stamp);
        stampsSeen.set(idOf(row), [...seen, row.stamp]);
      }
      expect(stored).toEqual(new Map(modelled.map(({ key, owner, stamp, value }) => [key, { owner, stamp, value }])));
    }
  }
}
