import { z } from "zod";
import { invalid, isRecord } from "../../game/check.js";
import { NinegridError } from "../../game/errors.js";
import type { RoomFilter } from "../../game/room-types.js";
import { compileFilter } from "./filter.js";

const LONGEST_REQUEST = 16_384;
const MOST_CHARACTERS = 100;

const text = (longest: number): z.ZodString =>
  z
    .string()
    .max(longest)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must be text without control characters");
const label = text(64);
const character = text(1024).min(1);
const scalar = z.union([z.string(), z.number(), z.boolean()], "must be a string, a finite number or a boolean");

/** zod would drop the key `__proto__` without a word. */
const keyed = <V extends z.ZodType>(value: V): z.ZodType<Record<string, z.output<V>>> =>
  z
    .custom((given) => !isRecord(given) || !Object.hasOwn(given, "__proto__"), "must not have the key __proto__")
    .pipe(z.record(label.min(1), value));

const filter = z.custom<RoomFilter>((given) => Boolean(compileFilter(given)));
const search = { lobby: label.optional(), zone: label.optional(), filter: filter.optional() };

const propertyChanges = keyed(scalar.nullable());

export const roomSettings = z
  .strictObject({
    open: z.boolean(),
    visible: z.boolean(),
    maxPlayers: z.int().min(1),
    scene: text(256),
    started: z.boolean(),
    master: z.int(),
  })
  .partial();

const roomOptions = roomSettings
  .omit({ started: true, master: true })
  .extend({ zone: label, lobby: label.optional(), properties: keyed(scalar).optional() });

export const joinRequest = z
  .strictObject({
    name: label.min(1).optional(),
    create: roomOptions.optional(),
    fresh: z.boolean().optional(),
    random: z.strictObject({ ...search, mode: z.enum(["fill", "spread", "random"]).optional() }).optional(),
    party: z.array(character).max(MOST_CHARACTERS).default([]),
    params: keyed(z.string()).default({}),
  })
  .refine(
    ({ name, create, fresh, random }) => (random ? !name && !fresh : fresh ? create : name),
    "needs a room's name",
  );

export const changeRequest = roomSettings.extend({
  properties: propertyChanges.optional(),
  expected: propertyChanges.optional(),
  playerProperties: propertyChanges.optional(),
  playerExpected: propertyChanges.optional(),
  groups: z.array(label).max(32).optional(),
});

export const roomQuery = z.strictObject({
  ...search,
  joinable: z.boolean().optional(),
  after: label.optional(),
  limit: z.int().min(1).max(100).optional(),
});

export const watchRequest = z.strictObject({ id: z.number(), query: roomQuery.optional() });

export const friendsRequest = z.strictObject({ characters: z.array(character).max(MOST_CHARACTERS) });

export const raiseRequest = z.strictObject({
  event: z.string(),
  to: z.union([z.enum(["all", "others", "master"]), z.array(z.int())]).default("all"),
  group: label.optional(),
  cache: z.boolean().optional(),
});

export type JoinRequest = z.output<typeof joinRequest>;
export type ChangeRequest = z.output<typeof changeRequest>;
export type RaiseRequest = z.output<typeof raiseRequest>;

/** A client's request and the game's own arguments pass the same checks. */
export function checked<T>(schema: z.ZodType<T>, given: unknown): T {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const [{ path, message }] = error.issues;
  throw invalid(`${path.join(".") || "The request"}: ${message}.`);
}

export function fromJson<T>(schema: z.ZodType<T>, json: unknown): T {
  if (String(json).length > LONGEST_REQUEST)
    throw new NinegridError("limit_reached", `A room request has at most ${LONGEST_REQUEST} characters.`);
  let given: unknown;
  try {
    given = JSON.parse(String(json));
  } catch {
    throw invalid("The request is not JSON.");
  }
  return checked(schema, given);
}
