import { Turns } from "../../base/turns.js";
import { NinegridError } from "../../game/errors.js";
import { synchronous } from "../../zone/contract/synchronous.js";
import type { UntypedIndexes } from "../../zone/entities/host.js";
import type { Journal } from "../journal/journal.js";
import type { Commit } from "./commit.js";
import type { Fields, RecordRows } from "./record-rows.js";

const MOST_ATTEMPTS = 100;

/** `world.records`: typed rows with no position and no owner, changed by compare-and-set. */
export class GameRecords {
  /** This shard's updates of one key take turns, so that only other shards can make one start again. */
  private readonly turns = new Turns();

  constructor(
    private readonly rows: RecordRows,
    private readonly journal: Journal,
    private readonly commit: Pick<Commit, "start">,
    private readonly indexes: UntypedIndexes,
  ) {}

  readonly query: UntypedIndexes["query"] = (...request) => this.indexes.query(...request);
  readonly count: UntypedIndexes["count"] = (...request) => this.indexes.count(...request);
  readonly rank: UntypedIndexes["rank"] = (...request) => this.indexes.rank(...request);

  async get(type: string, key: string): Promise<Fields | undefined> {
    const { stamp, fields } = await this.rows.load(type, key);
    return stamp === "" ? undefined : fields;
  }

  update(type: string, key: string, change: (record: Fields) => void): Promise<Fields> {
    return this.inTurn(type, key, async () => {
      for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const loaded = await this.rows.load(type, key);
        synchronous("The function given to records.update", change(loaded.fields));
        const fields = this.rows.checked(type, loaded.fields);
        const applied = await this.journal.confirm([
          { op: "expectStamp", table: loaded.table, key, stamp: loaded.stamp },
          ...this.rows.steps(loaded, fields),
        ]);
        if (applied) return fields;
      }
      throw new NinegridError(
        "busy",
        `Other shards kept changing ${type} ${JSON.stringify(key)}. Nothing was changed.`,
      );
    });
  }

  delete(type: string, key: string): Promise<void> {
    return this.inTurn(type, key, async () => {
      await this.journal.confirm(this.rows.steps(this.rows.place(type, key), undefined));
    });
  }

  private inTurn<R>(type: string, key: string, work: () => Promise<R>): Promise<R> {
    return this.commit.start(() => this.turns.take(`${type}:${key}`, work));
  }
}
