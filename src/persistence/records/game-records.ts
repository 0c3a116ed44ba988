import { z } from "zod";
import { Turns } from "../../base/turns.js";
import type { Catalog } from "../../game/catalog.js";
import { NinegridError } from "../../game/errors.js";
import { storeKey } from "../../zone/contract/checks.js";
import type { Logic } from "../../zone/contract/logic.js";
import { synchronous } from "../../zone/contract/synchronous.js";
import type { Store } from "../contract/store.js";
import type { Journal } from "../journal/journal.js";
import type { Commit } from "./commit.js";
import { encodeRecord, migrated, parseVersioned } from "./entity-record.js";

const MOST_ATTEMPTS = 100;
const rowSchema = z.looseObject({ state: z.record(z.string(), z.unknown()) });
const tableOf = (type: string): string => `records:${type}`;

type Fields = Record<string, unknown>;

interface Loaded {
  stamp: string;
  fields: Fields;
  /** Fields that the game does not declare, and keys of the row that this release does not know. Both are kept. */
  unknown: Fields | undefined;
  rest: Fields;
}

/** `world.records`: typed rows with no position and no owner, changed by compare-and-set. */
export class GameRecords {
  /** This shard's updates of one key take turns, so that only other shards can make one start again. */
  private readonly turns = new Turns();

  constructor(
    private readonly store: Store,
    private readonly journal: Journal,
    private readonly commit: Pick<Commit, "start">,
    private readonly catalog: Catalog,
    private readonly logic: Logic,
  ) {}

  async get(type: string, key: string): Promise<Fields | undefined> {
    const { stamp, fields } = await this.load(type, key);
    return stamp === "" ? undefined : fields;
  }

  update(type: string, key: string, change: (record: Fields) => void): Promise<Fields> {
    return this.inTurn(type, key, async () => {
      const { shape } = this.catalog.records.get(type);
      const table = tableOf(type);
      for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const { stamp, fields, unknown, rest } = await this.load(type, key);
        synchronous("The function given to records.update", change(fields));
        const values = shape.check(fields);
        const value = encodeRecord({ ...rest, state: { ...unknown, ...shape.toStored(values) } });
        const applied = await this.journal.confirm([
          { op: "expectStamp", table, key, stamp },
          { op: "put", table, key, owner: "", value },
        ]);
        if (applied) return shape.toObject(values);
      }
      throw new NinegridError(
        "busy",
        `Other shards kept changing ${type} ${JSON.stringify(key)}. Nothing was changed.`,
      );
    });
  }

  delete(type: string, key: string): Promise<void> {
    return this.inTurn(type, key, async () => {
      const table = tableOf(this.catalog.records.get(type).name);
      await this.journal.confirm([{ op: "delete", table, key: storeKey("A record's key", key) }]);
    });
  }

  private inTurn<R>(type: string, key: string, work: () => Promise<R>): Promise<R> {
    return this.commit.start(() => this.turns.take(`${type}:${key}`, work));
  }

  private async load(type: string, key: string): Promise<Loaded> {
    const declared = this.catalog.records.get(type);
    if (this.journal.stalled) throw new NinegridError("store_unavailable");
    const [row] = await this.store.read(tableOf(type), [storeKey("A record's key", key)]);
    const name = `${type}:${key}`;
    const { state, ...rest } = row ? parseVersioned(name, row.value, rowSchema) : { state: {} };
    const { values, unknown } = declared.shape.fromStored(migrated(name, declared, state, this.logic));
    return { stamp: row?.stamp ?? "", fields: declared.shape.toObject(values), unknown, rest };
  }
}
