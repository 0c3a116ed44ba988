import { invalid } from "../../game/check.js";
import { fromStored } from "../../game/from-stored.js";
import type { StateHolder } from "../../game/proxies.js";
import type { Shape } from "../../game/shape.js";
import { createState } from "../../game/state.js";
import type { Step } from "../contract/store.js";
import type { Commit } from "../records/commit.js";
import type { Fields } from "../records/record-rows.js";
import type { RecordVersions, Versioned } from "./record-versions.js";

/** What the function given to `transact` gets for a record. */
export interface RecordHandle {
  readonly key: string;
  readonly state: Fields;
  readonly isNew: boolean;
  delete(): void;
}

/** A record that this shard has locked and read. Each change sees the one before, though none is stored yet. */
export class HeldRecord {
  private version: number;
  /** Undefined while there is no such record. */
  private values: unknown[] | undefined;

  constructor(
    private readonly read: Versioned,
    private readonly shape: Shape,
    /** Fails a transaction unless this shard still has the lock. */
    private readonly fence: Step,
    private readonly versions: Pick<RecordVersions, "write">,
    private readonly commit: Commit,
  ) {
    this.version = read.version;
    this.values = read.record.stamp === "" ? undefined : shape.fields.map(({ name }) => read.record.fields[name]);
  }

  /** As `change`, for several. One that is named twice has one handle. */
  static changeAll<R>(records: readonly HeldRecord[], use: (handles: RecordHandle[]) => R): R {
    const handles = new Map<HeldRecord, RecordHandle>();
    const open = ([first, ...rest]: readonly HeldRecord[]): R => {
      if (!first) return use(records.flatMap((record) => handles.get(record) ?? []));
      return first.change((handle) => {
        handles.set(first, handle);
        return open(rest);
      });
    };
    return open([...new Set(records)]);
  }

  /** Gives `use` a copy of the record, and adds what that changes to the commit which is running. */
  change<R>(use: (handle: RecordHandle) => R): R {
    const { shape, commit } = this;
    const { type, key } = this.read.record;
    let [open, changed, deleted] = [true, false, false];
    let writer = commit.running;
    const draft: StateHolder = {
      values: this.copy(this.values),
      assertWritable: () => {
        if (!open) throw invalid(`${type} ${JSON.stringify(key)} can be changed only inside its transact.`);
        if (writer === commit.running) return;
        // A transact inside this one may be undone alone.
        writer = commit.running;
        const before = { values: this.copy(draft.values), changed, deleted };
        commit.ifUndone(() => {
          Object.assign(draft.values, before.values);
          ({ changed, deleted } = before);
        });
      },
      willChange() {
        changed = true;
      },
    };
    const remove = (): void => {
      draft.assertWritable();
      deleted = true;
    };
    try {
      const result = use(Object.freeze({ key, state: createState(shape, draft), isNew: !this.values, delete: remove }));
      if (deleted ? this.values : changed) this.store(deleted ? undefined : draft.values);
      return result;
    } finally {
      open = false;
    }
  }

  /** As `change`, for plain fields that are stored whether or not they differ. */
  replace(change: (fields: Fields) => Fields): Fields {
    const { shape } = this;
    const fields = change(shape.toObject(this.copy(this.values)));
    this.store(shape.check(fields));
    return fields;
  }

  /** By way of the stored form, which keeps what a newer build put inside a struct. */
  private copy(values: unknown[] | undefined): unknown[] {
    return fromStored(this.shape, values ? this.shape.toStored(values) : {}).values;
  }

  private store(values: unknown[] | undefined): void {
    // What an earlier release or build left in a deleted record does not pass to a new one.
    const record = this.values ? this.read.record : { ...this.read.record, unknown: undefined, rest: {} };
    const write = this.versions.write(record, this.version + 1, values && this.shape.toObject(values));
    this.commit.store(this.fence, ...write.steps);
    this.commit.later(() => {
      this.version++;
      this.values = values;
      write.repeatIfLost();
    });
  }
}
