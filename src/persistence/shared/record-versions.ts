import { type Clock, sleep } from "../../base/clock.js";
import type { Step } from "../contract/store.js";
import type { Fields, LoadedRecord, RecordPlace, RecordRows } from "../records/record-rows.js";
import type { ShardStorage } from "../records/storage.js";
import type { ExpiringRows } from "./expiring-rows.js";

/** Far longer than the redo log keeps a write that would bring a deleted record back. */
const TOMBSTONE_MS = 300_000;
const RETRY_MS = 100;

export const nameOf = ({ type, key }: RecordPlace): string => `${type} ${key}`;

/** A record as it was read, with the conditions that it still is. */
export interface Versioned<R extends RecordPlace = LoadedRecord> {
  record: R;
  version: number;
  unchanged: Step[];
}

export interface RecordWrite {
  steps: Step[];
  /** To be called once the write has been made, or is sure to be. */
  repeatIfLost(): void;
}

/**
 * Numbers the writes of each record, across shards and deletes. After a failover every shard repeats its latest write
 * of a record unless the store has a later one, so the record catches up with the entities that changed along with it.
 */
export class RecordVersions {
  constructor(
    private readonly storage: Pick<ShardStorage, "store" | "journal" | "redo">,
    private readonly rows: RecordRows,
    private readonly expiring: ExpiringRows,
    private readonly clock: Clock,
    /** A shard of the first release numbers no write, so nothing can be said to be later than its own. */
    private readonly builds: { readonly besideFirstRelease: boolean },
  ) {}

  async load({ type, key }: RecordPlace): Promise<Versioned> {
    const record = await this.rows.load(type, key);
    return this.versioned(record, record.stamp, record.rest.version);
  }

  /** For a record whose fields do not matter, and may be unreadable. */
  async locate(place: RecordPlace): Promise<Versioned<RecordPlace>> {
    const [row] = await this.storage.store.read(place.table, [place.key]);
    return this.versioned(place, row?.stamp ?? "", row && /^\{"format":\d+,"version":(\d+)/.exec(row.value)?.[1]);
  }

  /** Stores these fields as that version, or deletes the record. Throws if a field does not fit. */
  write(record: RecordPlace & Partial<LoadedRecord>, version: number, fields: Fields | undefined): RecordWrite {
    const { type, table, key } = record;
    const { version: _, ...rest } = record.rest ?? {};
    const steps = this.rows.steps({ ...record, rest: { version, ...rest } }, fields);
    if (!fields) steps.push(...this.expiring.steps("deleted-records", nameOf(record), String(version), TOMBSTONE_MS));
    const repeat = (): void => void this.repair({ type, table, key }, version, steps);
    return { steps, repeatIfLost: () => this.storage.redo.keep(`record ${nameOf(record)}`, { repeat }) };
  }

  private async versioned<R extends RecordPlace>(record: R, stamp: string, version: unknown): Promise<Versioned<R>> {
    const unchanged: Step[] = [{ op: "expectStamp", table: record.table, key: record.key, stamp }];
    if (stamp !== "") return { record, version: Number(version) || 0, unchanged };
    const tombstone = await this.expiring.read("deleted-records", nameOf(record));
    return { record, version: Number(tombstone.text) || 0, unchanged: [...unchanged, tombstone.unchanged] };
  }

  private async repair(place: RecordPlace, version: number, steps: Step[]): Promise<void> {
    const { journal } = this.storage;
    while (!this.builds.besideFirstRelease && !journal.hasEnded) {
      try {
        const stored = await this.locate(place);
        if (stored.version >= version || (await journal.commit([...stored.unchanged, ...steps]))) return;
      } catch {
        await sleep(this.clock, RETRY_MS);
      }
    }
  }
}
