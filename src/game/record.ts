import { checkText, describe, isRecord } from "./check.js";
import type { AnyGame } from "./define-game.js";
import { NinegridError } from "./errors.js";
import type { Field, Fields } from "./fields.js";

const MOST_INDEXES = 16;
const MOST_FIELDS = 8;
const MOST_NAME_BYTES = 64;
export const MOST_INDEXED_BYTES = 4096;
const UNORDERED: readonly string[] = ["vector", "quaternion", "struct", "list", "map", "bytes"];

/** A symbol, so that a field may have any name, and a registered one, for a game with its own copy of this package. */
const INDEXES = "ninegrid.indexes";

export type Indexable = number | string | boolean | null;
type Indexes<Name = string> = Record<string, readonly Name[]>;
type IndexableName<F extends Fields> = { [K in keyof F]: F[K]["valueType"] extends Indexable ? K : never }[keyof F];

/** `indexesType` is absent at run time. Each field carries it, since a key beside them would count as one more field. */
export type RecordDeclaration<F extends Fields, I> = { [K in keyof F]: F[K] & { readonly indexesType: I } };

/** Declares a type of record with indexes, each of which lists the fields that it sorts by. Throws `invalid_game`. */
export function record<F extends Fields, const I extends Indexes<IndexableName<F>> = Record<never, never>>(
  fields: F,
  options: { indexes?: I } = {},
): RecordDeclaration<F, I> {
  if (!isRecord(fields)) fail(`record() takes an object of fields, not ${describe(fields)}.`);
  if (!isRecord(options) || Object.keys(options).some((key) => key !== "indexes") || !isRecord(options.indexes ?? {})) {
    fail('record() takes options such as { indexes: { byPrice: ["price"] } }.');
  }
  const indexes = Object.entries(options.indexes ?? {});
  if (indexes.length > MOST_INDEXES) fail(`A record may have ${MOST_INDEXES} indexes, not ${indexes.length}.`);
  for (const [name, names] of indexes) validateIndex(name, names, fields);
  const copy = Object.create(Object.getPrototypeOf(fields), { [Symbol.for(INDEXES)]: { value: indexes } });
  return Object.assign(copy, fields);
}

/** Each index's name, and those of its fields. */
export function declaredIndexes(fields: Fields): [string, string[]][] {
  return Reflect.get(fields, Symbol.for(INDEXES)) ?? [];
}

function validateIndex(name: string, names: unknown, fields: Fields): void {
  const index = `The index ${describe(name)}`;
  try {
    checkText(name, MOST_NAME_BYTES, "An index's name");
  } catch (error) {
    fail((error as Error).message);
  }
  if (!Array.isArray(names) || names.length === 0 || names.length > MOST_FIELDS || new Set(names).size < names.length) {
    fail(`${index} must be an array of 1 to ${MOST_FIELDS} different fields' names.`);
  }
  for (const key of names) {
    const field: Field | undefined = Object.hasOwn(fields, key) ? fields[key] : undefined;
    if (!field) fail(`${index} names ${describe(key)}, but its record has only: ${Object.keys(fields).join(", ")}.`);
    if (UNORDERED.includes(field.kind)) {
      fail(`${index} cannot sort by ${key}, a ${field.kind}. It takes numbers, strings, bools, enums and refs.`);
    }
    if (field.max > MOST_INDEXED_BYTES) {
      fail(`${index} cannot sort by ${key}, whose max is ${field.max}. It takes up to ${MOST_INDEXED_BYTES} bytes.`);
    }
  }
}

function fail(message: string): never {
  throw new NinegridError("invalid_game", message);
}

type IndexesIn<F> = string extends keyof F
  ? Indexes
  : F[keyof F] extends { readonly indexesType: infer I }
    ? I
    : Record<never, never>;
type ValuesAt<F extends Fields, Names> = {
  readonly [At in keyof Names]: string extends Names[At] ? Indexable : F[Names[At] & string]["valueType"];
};

export type IndexName<G extends AnyGame, R extends keyof G["records"]> = keyof IndexesIn<G["records"][R]> & string;
/** The types of an index's fields, in order. */
export type IndexValues<G extends AnyGame, R extends keyof G["records"], N extends IndexName<G, R>> = Extract<
  ValuesAt<G["records"][R], IndexesIn<G["records"][R]>[N]>,
  readonly unknown[]
>;
