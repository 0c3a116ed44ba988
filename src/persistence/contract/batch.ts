import type { Step, Transaction, WriteResult } from "./store.js";

export interface Lease {
  sequence: number;
  /** What the batch at `sequence` did, for a writer that never heard. A new lease has none. */
  outcome?: Outcome;
}

export interface Outcome {
  transactions: number;
  /** Indices, since nearly every transaction applies. */
  failed: number[];
  rewound: boolean;
}

/** A store's contents, held still for the length of one batch. */
export interface Contents {
  readonly leases: Map<string, Lease>;
  stampOf(table: string, key: string): string | undefined;
  ownerOf(table: string, key: string): string | undefined;
  put(table: string, key: string, owner: string, value: string): void;
  delete(table: string, key: string): void;
}

/** The rules of `Store.write`. redis-script.ts states the same rules in Lua. */
export function runBatch(
  contents: Contents,
  shard: string,
  sequence: number,
  batch: readonly Transaction[],
): WriteResult {
  const lease = contents.leases.get(shard);
  if (!lease) return { status: "revoked" };
  if (sequence === lease.sequence && lease.outcome) return written(lease.outcome);
  if (sequence <= lease.sequence) return { status: "stale" };

  const outcome: Outcome = { transactions: batch.length, failed: [], rewound: sequence > lease.sequence + 1 };
  contents.leases.set(shard, { sequence, outcome });
  const passes = (step: Step): boolean => holds(contents, shard, step);
  batch.forEach((transaction, index) => {
    if (transaction.every(passes)) for (const step of transaction) apply(contents, step);
    else outcome.failed.push(index);
  });
  return written(outcome);
}

export function written({ transactions, failed, rewound }: Outcome): WriteResult {
  const applied = new Array<boolean>(transactions).fill(true);
  for (const index of failed) applied[index] = false;
  return { status: "written", applied, rewound };
}

export function sequencesOf(leases: ReadonlyMap<string, Lease>): Map<string, number> {
  return new Map(Array.from(leases, ([shard, lease]) => [shard, lease.sequence]));
}

function holds(contents: Contents, writer: string, step: Step): boolean {
  switch (step.op) {
    case "put":
    case "delete":
      return !step.ifMine || (contents.ownerOf(step.table, step.key) ?? writer) === writer;
    case "expectStamp":
      return (contents.stampOf(step.table, step.key) ?? "") === step.stamp;
    case "expectLease":
      return contents.leases.has(step.shard) === step.held;
    case "revoke":
      return contents.leases.get(step.shard)?.sequence === step.sequence;
  }
}

function apply(contents: Contents, step: Step): void {
  if (step.op === "put") contents.put(step.table, step.key, step.owner, step.value);
  else if (step.op === "delete") contents.delete(step.table, step.key);
  else if (step.op === "revoke") contents.leases.delete(step.shard);
}
