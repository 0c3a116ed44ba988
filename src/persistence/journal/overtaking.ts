import type { Step, Transaction } from "../contract/store.js";

/*
 * Which transactions may go ahead of the rest while the store is full. None passes an earlier one that names any of the
 * same rows or leases, so each has the outcome that it would have had in its turn.
 */

export interface Waiting {
  readonly transaction: Transaction;
  /** It belongs in one batch with the one before. */
  readonly joined: boolean;
  /** It goes ahead even though it deletes nothing. */
  urgent: boolean;
}

/** Starts the name of a table whose rows are put only to be deleted, which makes no room. */
export const STAGED = "staged:";

export function deletes(transaction: Transaction): boolean {
  return transaction.some((step) => step.op === "delete" && !isStaging(step));
}

const isStaging = (step: Step): boolean => "table" in step && step.table.startsWith(STAGED);

/** Those that delete or are urgent, with those that they are joined to, and every earlier one that they follow from. */
export function deletesWithCauses<T extends Waiting>(waiting: readonly T[]): T[] {
  const groups: T[][] = [];
  for (const each of waiting) {
    if (!each.joined || groups.length === 0) groups.push([]);
    groups[groups.length - 1].push(each);
  }
  const needed = new Set<string>();
  const goes = ({ transaction, urgent }: T): boolean => urgent || deletes(transaction) || namesAny(transaction, needed);
  // A staged write holds rows that its steps do not name, so it follows from everything.
  let beforeStaged = false;
  const chosen = groups.reverse().filter((group) => {
    if (beforeStaged) return true;
    if (!group.some(goes)) return false;
    beforeStaged = group.some(({ transaction }) => transaction.some(isStaging));
    for (const { transaction } of group) for (const step of transaction) needed.add(subjectOf(step));
    return true;
  });
  return chosen.reverse().flat();
}

/** Those that delete, put nothing, and follow from none that stays behind. */
export function deletesAlone<T extends Waiting>(waiting: readonly T[]): T[] {
  const behind = new Set<string>();
  return waiting.filter(({ transaction }) => {
    const onlyDeletes = deletes(transaction) && transaction.every(({ op }) => op !== "put");
    if (onlyDeletes && !namesAny(transaction, behind)) return true;
    for (const step of transaction) behind.add(subjectOf(step));
    return false;
  });
}

function namesAny(transaction: Transaction, subjects: ReadonlySet<string>): boolean {
  return subjects.size > 0 && transaction.some((step) => subjects.has(subjectOf(step)));
}

/** Two rows may share a name, which only keeps their transactions in order. */
function subjectOf(step: Step): string {
  return "table" in step ? `${step.table} ${step.key}` : step.shard;
}
