import { z } from "zod";
import type { Letter } from "../../zone/contract/letter.js";

export const mailboxOf = (character: string): string => `mail:${character}`;

/** What the redo log calls a write of one piece of mail. Without a key, the start of all of a character's. */
export const redoNameOf = (character: string, key = ""): string => `mail ${JSON.stringify(character)} ${key}`;

export const ONCE_MS = 30 * 24 * 3600_000;

export interface Mail extends Letter {
  /** The login that it was meant for. Without one, it is kept for any. */
  login?: string;
  once?: string;
}

export const mailSchema: z.ZodType<Mail> = z.object({
  kind: z.literal("message"),
  name: z.string(),
  args: z.record(z.string(), z.unknown()),
  from: z.int(),
  login: z.string().optional(),
  once: z.string().optional(),
});

/** What a player remembers it by. A retry after a failover has a row of its own, and so does a key that has expired. */
export function identityOf(key: string, { once }: Mail): string {
  return once === undefined ? key : `${Math.floor(Number.parseInt(key, 10) / ONCE_MS)} ${once}`;
}
