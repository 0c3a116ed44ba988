import { checkText, checkValue, describe, invalid, misfit } from "../../game/check.js";
import type { Field } from "../../game/fields.js";
import { type Indexable, MOST_INDEXED_BYTES } from "../../game/record.js";
import type { IndexOptions } from "../../zone/entities/host.js";
import { comparePlaces } from "../contract/places.js";
import type { PlaceRange } from "../contract/store.js";
import { AFTER_VALUE, type RecordIndex, sortable } from "../records/record-index.js";

/** The places that a query asks for. */
export function rangeOf(index: RecordIndex, { equals = [], min, max, descending, after }: IndexOptions): PlaceRange {
  const names = `${index.name} (${index.fields.map(({ name }) => name).join(", ")})`;
  if (!Array.isArray(equals)) throw misfit("equals", `an array of values for the first fields of ${names}`, equals);
  if (equals.length + Number(min !== undefined || max !== undefined) > index.fields.length) {
    throw invalid(`The index ${names} has too few fields: equals takes one for each value, and min and max the next.`);
  }
  if (descending !== undefined && typeof descending !== "boolean")
    throw misfit("descending", "true or false", descending);
  const text = (option: string, at: number, value: unknown): string => {
    const { name, field } = index.fields[at];
    return sortable(comparable(field, value, `${option}, for ${index.type}.${name},`));
  };
  const prefix = Array.from(equals, (value, at) => text("equals", at, value)).join("");
  const from = prefix + (min === undefined ? "" : text("min", equals.length, min));
  const to = prefix + (max === undefined ? "" : text("max", equals.length, max)) + AFTER_VALUE;
  if (after === undefined || after === null || after === "") return { from, to };
  const last = placeAt(after);
  if (descending) return { from, to: comparePlaces(last, to) < 0 ? last : to };
  return { from: comparePlaces(last, from) >= 0 ? justAfter(last) : from, to };
}

export function contains({ from, to }: PlaceRange, place: string): boolean {
  return comparePlaces(from, place) <= 0 && comparePlaces(place, to) < 0;
}

export const justAfter = (place: string): string => `${place}\0`;

/** A place as text that is safe in a URL. */
export const cursorAt = (place: string): string => encodeURIComponent(place);

function placeAt(cursor: unknown): string {
  try {
    const place = decodeURIComponent(cursor as string);
    if (place.includes("\0") && cursorAt(place) === cursor) return place;
  } catch {
    // It is refused below.
  }
  throw invalid(`after must be the \`next\` of an earlier page, not ${describe(cursor)}.`);
}

/** A bound need not fit its field: 0.5 and Infinity make sense for whole numbers too. */
function comparable(field: Field, value: unknown, what: string): Indexable {
  if (value === null || field.kind === "bool" || field.kind === "enum")
    return checkValue(field, value, what) as Indexable;
  if (field.kind === "string") return checkText(value, MOST_INDEXED_BYTES, what);
  if (typeof value !== "number" || Number.isNaN(value)) throw misfit(what, "a number", value);
  return field.kind === "f32" ? Math.fround(value) : value;
}
