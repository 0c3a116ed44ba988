import { z } from "zod";
import type { Catalog } from "../../game/catalog.js";
import { NinegridError } from "../../game/errors.js";
import { fromStored } from "../../game/from-stored.js";
import { storeKey } from "../../zone/contract/checks.js";
import type { Logic } from "../../zone/contract/logic.js";
import type { Row, Step, Store } from "../contract/store.js";
import type { Journal } from "../journal/journal.js";
import { encodeRecord, migrated, parseVersioned } from "./entity-record.js";
import { entryOf, entryStep, type GameIndexes, indexesOf } from "./record-index.js";

const rowSchema = z.looseObject({ state: z.record(z.string(), z.unknown()) });

export type Fields = Record<string, unknown>;

export const recordTable = (type: string): string => `records:${type}`;

/** Where a record is stored. */
export interface RecordPlace {
  readonly type: string;
  readonly table: string;
  readonly key: string;
}

export interface LoadedRecord extends RecordPlace {
  /** The row as it was read. All three are "" if there is none. */
  readonly stamp: string;
  readonly owner: string;
  readonly value: string;
  /** The caller's own copy, with defaults if there is no row. */
  readonly fields: Fields;
  /** Fields that the game does not declare, and keys of the row that this release does not know. Both are kept. */
  readonly unknown: Fields | undefined;
  readonly rest: Fields;
}

/** How the game's records are stored: reads one, and gives the steps that write one. */
export class RecordRows {
  readonly indexes: GameIndexes;

  constructor(
    private readonly store: Pick<Store, "read">,
    private readonly journal: Pick<Journal, "stalled">,
    private readonly catalog: Catalog,
    private readonly logic: Logic,
  ) {
    this.indexes = indexesOf(catalog);
  }

  place(type: string, key: string): RecordPlace {
    return { type, table: recordTable(this.catalog.records.get(type).name), key: storeKey("A record's key", key) };
  }

  async load(type: string, key: string): Promise<LoadedRecord> {
    const place = this.place(type, key);
    if (this.journal.stalled) throw new NinegridError("store_unavailable");
    const [row] = await this.store.read(place.table, [key]);
    return { ...place, stamp: "", owner: "", value: "", ...row, ...this.parse(type, key, row?.value) };
  }

  /** The fields of a row that has already been read, or undefined if there is none. */
  decode(type: string, key: string, row: Row | undefined): Fields | undefined {
    return row && this.parse(type, key, row.value).fields;
  }

  /** A copy of the fields as they would be read back. Throws if one does not fit. */
  checked(type: string, fields: Fields): Fields {
    const { shape } = this.catalog.records.get(type);
    return shape.toObject(shape.check(fields));
  }

  /**
   * Stores the record with these fields and no owner, or deletes it, and its index entries too.
   * Throws if a field does not fit. The steps have no condition and do not depend on what the store holds,
   * so they may be repeated.
   */
  steps(record: RecordPlace & Partial<LoadedRecord>, fields: Fields | undefined): Step[] {
    const { type, table, key, unknown, rest } = record;
    const indexes = this.indexes.get(type) ?? [];
    if (!fields)
      return [{ op: "delete", table, key }, ...indexes.map((index) => entryStep(index.table, key, undefined))];
    const { shape } = this.catalog.records.get(type);
    const values = shape.check(fields);
    const value = encodeRecord({ ...rest, state: { ...unknown, ...shape.toStored(values) } });
    const entries = indexes.map((index) => entryStep(index.table, key, entryOf(index, shape.toObject(values))));
    return [{ op: "put", table, key, owner: "", value }, ...entries];
  }

  private parse(
    type: string,
    key: string,
    value: string | undefined,
  ): Pick<LoadedRecord, "fields" | "unknown" | "rest"> {
    const declared = this.catalog.records.get(type);
    const name = `${type}:${key}`;
    const { state, ...rest } = value === undefined ? { state: {} } : parseVersioned(name, value, rowSchema);
    const { values, unknown } = fromStored(declared.shape, migrated(name, declared, state, this.logic));
    return { fields: declared.shape.toObject(values), unknown, rest };
  }
}
