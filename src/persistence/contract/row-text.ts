import { randomBytes } from "node:crypto";
import type { Row } from "./store.js";

/** Redis and the embedded store both keep a row as `stamp owner value`. Only the value may hold spaces. */
export function parseRow(text: string): Row {
  const afterStamp = text.indexOf(" ");
  const afterOwner = text.indexOf(" ", afterStamp + 1);
  return {
    owner: text.slice(afterStamp + 1, afterOwner),
    stamp: text.slice(0, afterStamp),
    value: text.slice(afterOwner + 1),
  };
}

/**
 * One stamp serves a whole batch, since nobody can read a row in the middle of one.
 * It is random because a counter in the store would repeat after a failover.
 */
export function newStamp(): string {
  return randomBytes(9).toString("base64url");
}
