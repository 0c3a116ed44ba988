import { expect, test } from "vitest";
import type { Store } from "../../../src/persistence/contract/store.js";
import { simulate } from "../simulation/run.js";

/** A store that takes a revoked shard's writes, and does not ask who owns a record. */
function unfenced(store: Store): Store["write"] {
  const write = store.write.bind(store);
  return async (shard, sequence, batch) => {
    await store.join(shard);
    const trusting = batch.map((steps) => steps.map((step) => ("ifMine" in step ? { ...step, ifMine: false } : step)));
    const result = await write(shard, sequence, trusting);
    return result.status === "written" ? { ...result, rewound: false } : result;
  };
}

test("without fencing the simulation finds two writers, and entities and items that are doubled", async () => {
  const unseen = new Set([
    /^two writers: .* which the live .* owns/,
    /^doubled: .* runs twice/,
    /^item: .* stored twice/,
  ]);
  for (let seed = 1; seed <= 100 && unseen.size > 0; seed++) {
    const { faults } = await simulate(seed, { spoil: unfenced });
    for (const kind of unseen) if (faults.some((fault) => kind.test(fault))) unseen.delete(kind);
  }
  expect([...unseen]).toEqual([]);
});

test("a seed gives the same run each time", async () => {
  expect(await simulate(7)).toEqual(await simulate(7));
});
