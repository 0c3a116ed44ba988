import { describe, invalid, isRecord } from "../../game/check.js";
import { NinegridError } from "../../game/errors.js";
import type { Properties } from "../../game/room-types.js";

const MOST_CONDITIONS = 32;

type Test = (properties: Properties) => boolean;

/** Checks a filter from anywhere and turns it into a test. Its keys and values are only ever compared. */
export function compileFilter(filter: unknown): Test {
  let conditions = 0;
  const compile = (part: unknown): Test => {
    if (++conditions > MOST_CONDITIONS)
      throw new NinegridError("limit_reached", `A filter has at most ${MOST_CONDITIONS} conditions.`);
    if (!isRecord(part)) throw invalid(`A filter must be an object, not ${describe(part)}.`);
    const { key, equals, min = -Infinity, max = Infinity, and, or } = part;
    const form = Object.keys(part)
      .filter((name) => part[name] !== undefined)
      .sort()
      .join(", ");
    if (form === "and" && Array.isArray(and)) {
      const tests = and.map(compile);
      return (properties) => tests.every((test) => test(properties));
    }
    if (form === "or" && Array.isArray(or)) {
      const tests = or.map(compile);
      return (properties) => tests.some((test) => test(properties));
    }
    if (typeof key === "string") {
      if (form === "equals, key" && ["string", "number", "boolean"].includes(typeof equals))
        return (properties) => properties[key] === equals;
      if (/^key(, max)?(, min)?$/.test(form) && typeof min === "number" && typeof max === "number") {
        return (properties) => {
          const value = properties[key];
          return typeof value === "number" && value >= min && value <= max;
        };
      }
    }
    throw invalid(
      `A filter is { key, equals }, { key, min, max } with numbers, { and: [] } or { or: [] }; { ${form} } does not fit.`,
    );
  };
  return filter === undefined ? () => true : compile(filter);
}
