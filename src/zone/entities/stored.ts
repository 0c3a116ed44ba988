import { z } from "zod";
import type { Place } from "../../game/geometry.js";

export const triple = z.tuple([z.number(), z.number(), z.number()]);
export const named = z.record(z.string(), z.unknown());

/** `at` is world time in milliseconds. */
const timer = z.looseObject({ at: z.number(), name: z.string(), args: named, key: z.string() });
export type Timer = z.infer<typeof timer>;

/** What `moveTo` was asked. With `follow`, `to` is where that entity was last seen, if it ever was. */
const goal = z.looseObject({
  zone: z.string(),
  to: triple.optional(),
  follow: z.int().optional(),
  speed: z.number().positive().optional(),
  within: z.number().min(0),
});
export type Goal = z.infer<typeof goal>;

const areas = z.array(z.string()).optional();

/**
 * The properties in `entity.stored`. One line here is all that a new one needs to be typed, saved, checked on loading,
 * handed off and undone. A value is plain JSON, and is replaced, never edited, because snapshots share it.
 */
export const storedSchema = z.object({
  /** Soonest first. */
  timers: z.array(timer).optional(),
  /** The trigger areas that it is in. */
  areas,
  /** Where an entity that is in a room left the open world. Read it as `entity.returnPoint`. */
  home: z.looseObject({ zone: z.string(), position: triple, airborne: z.boolean().optional(), areas }).optional(),
  /** The zone that it was leaving when it was stored. `transferred` has yet to run. */
  arrivingFrom: z.string().optional(),
  /** The keys of the mail that a player has had lately, each with the world time of its delivery. */
  delivered: z.array(z.tuple([z.string(), z.number()])).optional(),
  /** The load of a region that spawned an entity which is not saved. A later load replaces it. */
  origin: z.custom<{ region: string; generation: number }>().optional(),
  goal: goal.optional(),
  /** The spawner that made it, and which of that spawner's creatures it is. */
  spawner: z.looseObject({ zone: z.string(), key: z.string(), slot: z.int(), position: triple }).optional(),
});
export type Stored = Readonly<z.infer<typeof storedSchema>>;

export interface Destination {
  zone: string;
  position: Place;
  /** The trigger areas that it counts as being in already. */
  areas?: string[];
  /** A room is only visited. A transfer may have been paid for, so the entity is stored as if it had arrived. */
  kind: "room" | "return" | "transfer";
}
