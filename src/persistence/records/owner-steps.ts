import type { Step } from "../contract/store.js";
import { type Online, TABLES } from "./entity-record.js";

/** listing.ts says what `value` may hold. */
export function listStep(shard: string, key: string, value = ""): Step {
  return { op: "put", table: TABLES.ownedBy(shard), key, owner: "", value };
}

export function unlistStep(shard: string, key: string): Step {
  return { op: "delete", table: TABLES.ownedBy(shard), key };
}

export function accountStep(account: string, character: string): Step {
  return { op: "put", table: TABLES.accounts, key: account, owner: "", value: character };
}

export function releaseSteps(
  shard: string,
  key: string,
  value: string,
  online: Online | undefined,
  ifMine: boolean,
): Step[] {
  const steps: Step[] = [{ op: "put", table: TABLES.entities, key, owner: "", value, ifMine }, unlistStep(shard, key)];
  return online ? [...steps, { op: "delete", table: TABLES.accounts, key: online.account }] : steps;
}

/** Puts back what a login found, unless the record has been written by another since. */
export function unclaimSteps(shard: string, key: string, value: string | undefined, online: Online): Step[] {
  const [put, ...rest] = releaseSteps(shard, key, value ?? "", online, true);
  return [value === undefined ? { op: "delete", table: TABLES.entities, key, ifMine: true } : put, ...rest];
}
