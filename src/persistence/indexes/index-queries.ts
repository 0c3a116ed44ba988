import { checkOptions, describe, invalid, misfit } from "../../game/check.js";
import { NinegridError } from "../../game/errors.js";
import type { IndexOptions, UntypedIndexes } from "../../zone/entities/host.js";
import { keyAt, placeOf } from "../contract/places.js";
import { entryOf, type RecordIndex } from "../records/record-index.js";
import { type RecordRows, recordTable } from "../records/record-rows.js";
import type { ShardStorage } from "../records/storage.js";
import { readWorld } from "../records/world-row.js";
import { contains, cursorAt, justAfter, rangeOf } from "./ranges.js";
import { hasRecords, storeIndexes } from "./store-indexes.js";

const DEFAULT_LIMIT = 100;
const MOST_LIMIT = 1000;
const RANK_ATTEMPTS = 3;
const RETRY_MS = 1000;

/** `query`, `count` and `rank` of `world.records`. */
export class IndexQueries implements UntypedIndexes {
  constructor(
    private readonly storage: Pick<ShardStorage, "store" | "journal">,
    private readonly rows: Pick<RecordRows, "indexes" | "decode" | "place">,
  ) {}

  async query(type: string, name: string, options: IndexOptions = {}): ReturnType<UntypedIndexes["query"]> {
    checkOptions("records.query", options, ["equals", "min", "max", "descending", "limit", "after"]);
    const index = this.find(type, name);
    const range = rangeOf(index, options);
    const { limit = DEFAULT_LIMIT, descending = false } = options;
    if (!Number.isInteger(limit) || limit < 1 || limit > MOST_LIMIT) {
      throw misfit("limit", `a whole number from 1 to ${MOST_LIMIT}`, limit);
    }
    if (!(await this.mayHaveEntries(index))) return { rows: [], next: undefined };
    const page = { ...range, descending, limit: limit + 1, rowsOf: recordTable(type) };
    const entries = await storeIndexes(this.storage.store).page(index.table, page);
    const rows = entries.slice(0, limit).flatMap(({ place, row }) => {
      const key = keyAt(place);
      const state = this.rows.decode(type, key, row);
      // The `migrate` hook may read a record as other than it was stored.
      return state && contains(range, placeOf(entryOf(index, state), key)) ? { key, state } : [];
    });
    return { rows, next: entries.length > limit ? cursorAt(entries[limit - 1].place) : undefined };
  }

  async count(type: string, name: string, options: IndexOptions = {}): Promise<number> {
    checkOptions("records.count", options, ["equals", "min", "max"]);
    const index = this.find(type, name);
    const range = rangeOf(index, options);
    return (await this.mayHaveEntries(index)) ? storeIndexes(this.storage.store).count(index.table, range) : 0;
  }

  async rank(type: string, name: string, key: string, options: IndexOptions = {}): Promise<number | undefined> {
    checkOptions("records.rank", options, ["equals", "min", "max", "descending"]);
    const { store } = this.storage;
    const index = this.find(type, name);
    const range = rangeOf(index, options);
    const keys = [this.rows.place(type, key).key];
    if (!(await this.mayHaveEntries(index))) return undefined;
    let [entry] = await store.read(index.table, keys);
    for (let attempt = 1; entry && contains(range, placeOf(entry.value, key)); attempt++) {
      const place = placeOf(entry.value, key);
      const ahead = options.descending ? { ...range, from: justAfter(place) } : { ...range, to: place };
      const [rank, [again]] = await Promise.all([
        storeIndexes(store).count(index.table, ahead),
        store.read(index.table, keys),
      ]);
      // A record that has moved meanwhile may have counted itself.
      if (again?.value === entry.value || attempt === RANK_ATTEMPTS) return rank;
      entry = again;
    }
    return undefined;
  }

  private find(type: string, name: string): RecordIndex {
    const indexes = this.rows.indexes.get(this.rows.place(type, "").type) ?? [];
    const index = indexes.find((index) => index.name === name);
    if (index) return index;
    const choices = indexes.map((index) => index.name).join(", ") || "none";
    throw invalid(`The record ${type} has no index ${describe(name)}. It declares: ${choices}.`);
  }

  /** Throws unless the index is ready or there is nothing to find. */
  private async mayHaveEntries({ type, name, table, signature }: RecordIndex): Promise<boolean> {
    const { store, journal } = this.storage;
    if (journal.stalled) throw new NinegridError("store_unavailable");
    const mark = (await readWorld(store)).world?.indexes?.[table];
    if (mark?.state === "ready" && mark.signature === signature) return true;
    if (!(await hasRecords(store, type))) return false;
    const state = mark?.builder ? "is being built" : "will be built once every running shard declares it alike";
    throw new NinegridError("index_building", `The index ${name} of ${type} ${state}.`, { retryAfterMs: RETRY_MS });
  }
}
