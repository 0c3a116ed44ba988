import { runsOf } from "../../base/runs.js";
import type { Transaction } from "../contract/store.js";

/** The most that a batch weighs. Redis runs one as a single script, which holds up every shard. */
export const BATCH_WEIGHT = 3000;
/** This much text costs a store about as much as a step does. */
export const CHARACTERS_PER_STEP = 500;

export function weightOf(transaction: Transaction): number {
  let weight = transaction.length;
  for (const step of transaction) if (step.op === "put") weight += step.value.length / CHARACTERS_PER_STEP;
  return weight;
}

/** How many of the waiting transactions go in the next batch. One that is `joined` stays with the one before it. */
export function batchLength(waiting: readonly { transaction: Transaction; joined: boolean }[]): number {
  let [{ length } = []] = runsOf(waiting, BATCH_WEIGHT, ({ transaction }) => weightOf(transaction));
  for (let end = length; end > 0; end--) if (!waiting[end]?.joined) return end;
  while (waiting[length]?.joined) length++;
  return length;
}
