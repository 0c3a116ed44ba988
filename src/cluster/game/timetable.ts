import { Cron } from "croner";
import { z } from "zod";
import { NinegridError } from "../../game/errors.js";
import type { Schedule } from "../../zone/contract/schedules.js";

/** When a schedule is due, in milliseconds on a clock of its own. */
export interface Timetable {
  readonly clock: "world" | "unix";
  /** The first time after this one, or Infinity. */
  after(ms: number): number;
  /** The latest time that is not after this one. There must be one. */
  latest(ms: number): number;
}

const schema = z
  .strictObject({
    everySeconds: z.number().min(0.001).optional(),
    cron: z.string().optional(),
    timezone: z.string().optional(),
    zone: z.string().optional(),
    at: z.object({ x: z.number(), z: z.number() }).optional(),
    run: z.custom((run) => typeof run === "function", "must be a function"),
  })
  .refine(
    ({ everySeconds, cron }) => (everySeconds === undefined) !== (cron === undefined),
    "needs everySeconds or cron",
  )
  .refine(({ cron, timezone }) => timezone === undefined || cron !== undefined, "has a timezone, which is for cron");

// biome-ignore lint/style/noRestrictedGlobals: it converts a given time, and reads no clock
const dateOf = (ms: number): Date => new Date(ms);

/** Throws `invalid_game` for a schedule that is badly declared. */
export function timetableOf(name: string, schedule: Schedule): Timetable {
  const refuse = (path: PropertyKey[], reason: string): NinegridError =>
    new NinegridError("invalid_game", `${["logic.schedules", name, ...path].join(".")}: ${reason}`);
  const [issue] = schema.safeParse(schedule).error?.issues ?? [];
  if (issue) throw refuse(issue.path, `${issue.message}.`);
  if (schedule.cron === undefined) {
    const period = Math.round(schedule.everySeconds * 1000);
    const latest = (ms: number): number => Math.floor(ms / period) * period;
    return { clock: "world", latest, after: (ms) => latest(ms) + period };
  }
  try {
    const cron = new Cron(schedule.cron, { timezone: schedule.timezone ?? "UTC" });
    const after = (ms: number): number => cron.nextRun(dateOf(ms))?.getTime() ?? Number.POSITIVE_INFINITY;
    // The time zone is looked up only when it is first used.
    after(0);
    const latest = (ms: number): number => cron.previousRuns(1, dateOf(Math.floor(ms / 1000 + 1) * 1000))[0].getTime();
    return { clock: "unix", after, latest };
  } catch (error) {
    throw refuse([], (error as Error).message);
  }
}
