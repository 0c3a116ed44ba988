import type { PackedEntity } from "./packed-entity.js";

export const inboxOf = (shard: string): string => `inbox:${shard}`;
/** Ends the key of a handoff that is posted again after a failover. */
export const REPOSTED = " again";

/** Entities that change shard together: the body of an inbox row, whose keys every release must know. */
export interface Handoff {
  /** With a ticket, the first is the player whose client holds it. */
  travellers: PackedEntity[];
  ticket?: string;
  /** The record of the room that they are all of, which changes shard with them. */
  room?: unknown;
}
