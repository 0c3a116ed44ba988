import type { Catalog } from "../../game/catalog.js";
import type { Field } from "../../game/fields.js";
import { declaredIndexes, type Indexable } from "../../game/record.js";
import { INDEX_TABLE_PREFIX } from "../contract/places.js";
import type { Step } from "../contract/store.js";

/** An index has a table with one entry for each record: the record's key, and its indexed fields as sortable text. */
export interface RecordIndex {
  readonly type: string;
  readonly name: string;
  readonly table: string;
  readonly fields: readonly { readonly name: string; readonly field: Field }[];
  /** Builds with the same signature give a stored record the same entry. */
  readonly signature: string;
}

/** By type of record, for every type that the game declares. */
export type GameIndexes = ReadonlyMap<string, readonly RecordIndex[]>;

/** Sorts after whatever may follow a value in a place: the next value, or the key. */
export const AFTER_VALUE = "~";

export function indexesOf(catalog: Catalog): GameIndexes {
  const ofType = ({ name: type, shape }: Catalog["records"]["list"][number]): RecordIndex[] =>
    declaredIndexes(shape.byName).map(([name, names]) => {
      const table = `${INDEX_TABLE_PREFIX}${encodeURIComponent(type)}:${encodeURIComponent(name)}`;
      const fields = names.map((name) => ({ name, field: shape.byName[name] }));
      return { type, name, table, fields, signature: signatureOf(fields) };
    });
  return new Map(catalog.records.list.map((declared) => [declared.name, ofType(declared)]));
}

export function entryOf(index: RecordIndex, record: Record<string, unknown>): string {
  return index.fields.map(({ name }) => sortable(record[name] as Indexable)).join("");
}

export function entryStep(table: string, key: string, value: string | undefined): Step {
  return value === undefined ? { op: "delete", table, key } : { op: "put", table, key, owner: "", value };
}

const bits = new DataView(new ArrayBuffer(8));

/** Text without a NUL that sorts as the value does, and that no other value's begins with. It is a stored format. */
export function sortable(value: Indexable): string {
  if (value === null) return "0";
  if (typeof value === "boolean") return value ? "2" : "1";
  if (typeof value === "string") {
    return `4${value.replaceAll("\x02", "\x02c").replaceAll("\x01", "\x02b").replaceAll("\0", "\x02a")}\x01`;
  }
  // A float's bits sort as its size does. So negative ones are inverted, and the others, -0 too, are put above them.
  bits.setFloat64(0, value);
  const ordered = value < 0 ? BigInt.asUintN(64, ~bits.getBigUint64(0)) : bits.getBigUint64(0) | (1n << 63n);
  return `3${ordered.toString(16).padStart(16, "0")}`;
}

/** FNV-1a of all that decides what a stored value is read as. The order of an enum's options does not. */
function signatureOf(fields: RecordIndex["fields"]): string {
  const parts = fields.map(({ name, field }) => {
    return [name, field.kind, field.max, Boolean(field.optional), field.initial, field.options.toSorted()];
  });
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(JSON.stringify(parts))) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  return hash.toString(36);
}
