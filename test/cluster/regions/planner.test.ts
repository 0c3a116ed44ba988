import fc from "fast-check";
import { expect, test } from "vitest";
import { planZone, type ZoneFacts, type ZonePlan } from "../../../src/cluster/regions/planner.js";

const LATER = 60_000;
const situation = fc
  .record({
    columns: fc.integer({ min: 1, max: 16 }),
    rows: fc.integer({ min: 1, max: 16 }),
    shards: fc.integer({ min: 1, max: 9 }),
  })
  .chain(({ columns, rows, shards }) => {
    const load = fc.oneof(fc.nat(30), fc.constant(0), fc.nat(400));
    return fc
      .array(load, { minLength: columns * rows, maxLength: columns * rows })
      .map((loads) => factsOf(columns, rows, shards, loads));
  });
const always = (check: (facts: ZoneFacts) => void) =>
  fc.assert(fc.property(situation, check), { seed: 1, numRuns: 300 });

function factsOf(columns: number, rows: number, shards: number, loads: number[]): ZoneFacts {
  const takers = Array.from({ length: shards }, (_, index) => `s${index}`);
  return { columns, rows, loads, takers, alive: new Set(takers) };
}

const plan = (facts: ZoneFacts, previous?: ZonePlan, now = 1) => planZone(previous, facts, now) as ZonePlan;
const loadOf = ({ owners }: ZonePlan, { loads }: ZoneFacts, shard: string) =>
  loads.reduce((sum, load, region) => sum + (owners[region] === shard ? load : 0), 0);

/** Region edges that lie between two shards. */
const borderLength = ({ owners, columns }: ZonePlan) =>
  owners.reduce(
    (sum, owner, at) =>
      sum +
      Number((at + 1) % columns !== 0 && owners[at + 1] !== owner) +
      Number((owners[at + columns] ?? owner) !== owner),
    0,
  );

test("every region has a shard, and every shard a region while there are enough", () => {
  always((facts) => {
    const { owners } = plan(facts);
    expect(owners.filter((owner) => facts.takers.includes(owner))).toHaveLength(facts.loads.length);
    expect(new Set(owners).size).toBe(Math.min(facts.takers.length, owners.length));
  });
});

test("no shard has more than an even share and one region", () => {
  always((facts) => {
    const drawn = plan(facts);
    // 16 is the weight of the empty map itself.
    const even = (facts.loads.reduce((sum, load) => sum + load) + 16) / facts.takers.length;
    for (const shard of facts.takers)
      expect(loadOf(drawn, facts, shard)).toBeLessThanOrEqual(even + Math.max(...facts.loads) + 16);
  });
});

test("areas are compact: their borders are no longer than the outlines of squares of their sizes", () => {
  always((facts) => {
    const drawn = plan(facts);
    const outlines = facts.takers.map((shard) => 4 * Math.sqrt(drawn.owners.filter((owner) => owner === shard).length));
    // Each border is part of two outlines.
    expect(borderLength(drawn)).toBeLessThanOrEqual((1.25 * outlines.reduce((sum, length) => sum + length)) / 2);
  });
  expect(borderLength(plan(factsOf(16, 16, 4, [])))).toBe(32);
});

test("a plan is left alone while loads stay or waver by 5%", () => {
  always((facts) => {
    const drawn = plan(facts);
    for (let round = 1; round <= 4; round++) {
      const loads = facts.loads.map((load, region) => load * (1 + 0.05 * Math.sin(region * round)));
      expect(plan(facts, drawn, round * LATER)).toBe(drawn);
      expect(plan({ ...facts, loads }, drawn, round * LATER)).toBe(drawn);
    }
  });
});

test("after loads shift, the plan changes at most once, not before 10 s, and only for the better", () => {
  always((facts) => {
    const first = plan(facts);
    const shifted = { ...facts, loads: facts.loads.toSorted((a, b) => a - b) };
    const busiest = (drawn: ZonePlan) => Math.max(...facts.takers.map((shard) => loadOf(drawn, shifted, shard)));
    expect(plan(shifted, first, 9000)).toBe(first);
    const second = plan(shifted, first, LATER);
    expect(busiest(second)).toBeLessThanOrEqual(busiest(first));
    expect(plan(shifted, second, 2 * LATER)).toBe(second);
  });
});

test("when a shard dies only its regions move, and only they are populated again", () => {
  always((facts) => {
    fc.pre(facts.takers.length > 1 && facts.takers.length <= facts.loads.length);
    const before = plan(facts);
    const takers = facts.takers.slice(1);
    const after = plan({ ...facts, takers, alive: new Set(takers) }, before, 2);
    for (const [region, owner] of before.owners.entries()) {
      if (owner === "s0") expect([takers.includes(after.owners[region]), after.generations[region]]).toEqual([true, 2]);
      else expect([after.owners[region], after.generations[region]]).toEqual([owner, 1]);
    }
  });
});
