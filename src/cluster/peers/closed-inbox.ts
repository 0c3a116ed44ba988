import type { Step } from "../../persistence/contract/store.js";

/** A row here says that the shard is about to stop and takes no more handoffs or regions. */
export const closedInbox = (shard: string): { table: string; key: string } => ({ table: "closed-inboxes", key: shard });

/** Makes a transaction that gives the shard something fail, unless it will still look for it. */
export const expectOpen = (shard: string): Step[] => [
  { op: "expectLease", shard, held: true },
  { op: "expectStamp", ...closedInbox(shard), stamp: "" },
];
