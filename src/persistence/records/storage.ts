import type { Store } from "../contract/store.js";
import type { Journal } from "../journal/journal.js";
import type { RedoLog } from "../journal/redo-log.js";
import type { OwnedRecords } from "./owned-records.js";

/** A shard's way to its store: reads go straight there, and every write goes through the journal. */
export interface ShardStorage {
  readonly store: Store;
  readonly journal: Journal;
  readonly redo: RedoLog;
  readonly owned: OwnedRecords;
}
