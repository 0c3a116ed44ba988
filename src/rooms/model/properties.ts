import { NinegridError } from "../../game/errors.js";
import type { Properties, PropertyChanges, PropertyValue } from "../../game/room-types.js";

const LONGEST_JSON = 2048;

const propertyOf = (properties: Properties, key: string): PropertyValue | null =>
  Object.hasOwn(properties, key) ? properties[key] : null;

/** New properties, since those handed to the game and to lobbies are never changed in place. */
export function withChanges(
  properties: Properties,
  changes: PropertyChanges = {},
  expected: PropertyChanges = {},
): Properties {
  for (const [key, value] of Object.entries(expected)) {
    const found = propertyOf(properties, key);
    if (found === value) continue;
    const [name, is, wanted] = [key, found, value].map((part) => JSON.stringify(part));
    throw new NinegridError("conflict", `The property ${name} is ${is}, not ${wanted}. Nothing was changed.`);
  }
  const kept = Object.entries({ ...properties, ...changes }).filter(([, value]) => value !== null);
  const changed = Object.fromEntries(kept) as Properties;
  const { length } = JSON.stringify(changed);
  if (length <= LONGEST_JSON) return Object.freeze(changed);
  throw new NinegridError("limit_reached", `Properties may take ${LONGEST_JSON} characters of JSON, not ${length}.`);
}

export function listed(properties: Properties): Properties {
  return Object.freeze(Object.fromEntries(Object.entries(properties).filter(([key]) => !key.startsWith("_"))));
}
