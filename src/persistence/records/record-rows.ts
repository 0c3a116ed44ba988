import { z } from "zod";
import type { Catalog } from "../../game/catalog.js";
import { NinegridError } from "../../game/errors.js";
import { fromStored } from "../../game/from-stored.js";
import { storeKey } from "../../zone/contract/checks.js";
import type { Logic } from "../../zone/contract/logic.js";
import type { Step, Store } from "../contract/store.js";
import type { Journal } from "../journal/journal.js";
import { encodeRecord, migrated, parseVersioned } from "./entity-record.js";

const rowSchema = z.looseObject({ state: z.record(z.string(), z.unknown()) });

export type Fields = Record<string, unknown>;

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
  constructor(
    private readonly store: Pick<Store, "read">,
    private readonly journal: Pick<Journal, "stalled">,
    private readonly catalog: Catalog,
    private readonly logic: Logic,
  ) {}

  place(type: string, key: string): RecordPlace {
    return { type, table: `records:${this.catalog.records.get(type).name}`, key: storeKey("A record's key", key) };
  }

  async load(type: string, key: string): Promise<LoadedRecord> {
    const declared = this.catalog.records.get(type);
    if (this.journal.stalled) throw new NinegridError("store_unavailable");
    const place = this.place(type, key);
    const [row] = await this.store.read(place.table, [key]);
    const name = `${type}:${key}`;
    const { state, ...rest } = row ? parseVersioned(name, row.value, rowSchema) : { state: {} };
    const { values, unknown } = fromStored(declared.shape, migrated(name, declared, state, this.logic));
    return {
      ...place,
      stamp: "",
      owner: "",
      value: "",
      ...row,
      fields: declared.shape.toObject(values),
      unknown,
      rest,
    };
  }

  /** A copy of the fields as they would be read back. Throws if one does not fit. */
  checked(type: string, fields: Fields): Fields {
    const { shape } = this.catalog.records.get(type);
    return shape.toObject(shape.check(fields));
  }

  /**
   * Stores the record with these fields and no owner, or deletes it. Throws if a field does not fit.
   * The steps have no condition and do not depend on what the store holds, so they may be repeated.
   */
  steps(record: RecordPlace & Partial<LoadedRecord>, fields: Fields | undefined): Step[] {
    const { type, table, key, unknown, rest } = record;
    if (!fields) return [{ op: "delete", table, key }];
    const { shape } = this.catalog.records.get(type);
    const value = encodeRecord({ ...rest, state: { ...unknown, ...shape.toStored(shape.check(fields)) } });
    return [{ op: "put", table, key, owner: "", value }];
  }
}
