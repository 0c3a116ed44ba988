import { type Clock, deadline, sleep } from "../../base/clock.js";
import type { Log } from "../../base/log.js";
import { NinegridError } from "../../game/errors.js";
import type { Row } from "../contract/store.js";
import { entryOf, entryStep, type RecordIndex } from "../records/record-index.js";
import { type RecordRows, recordTable } from "../records/record-rows.js";
import type { ShardStorage } from "../records/storage.js";
import { type IndexMark, readWorld, worldSteps } from "../records/world-row.js";
import { hasRecords, storeIndexes } from "./store-indexes.js";

/** A page takes a few milliseconds, and ticks run between pages. */
const PAGE_KEYS = 250;
/** How long a start waits for an empty table's index, while other shards are starting too. */
const START_MS = 3000;
const POLL_MS = 50;

/** What a shard's card says about records. A release from before indexes says nothing, and may write any. */
export interface IndexCard {
  /** For each type of record, the signature of each index table. */
  records?: Record<string, Record<string, string>>;
}

/** An index table to bring into line with the records, or to empty if this build has no such index. */
interface Job {
  type: string;
  table: string;
  index?: RecordIndex;
}

interface Builder {
  readonly id: string;
  readonly clock: Clock;
  readonly log: Log;
  attempt(work: () => unknown): Promise<void>;
}

/**
 * Builds the indexes that have no `ready` mark, and clears away those that were dropped. An index goes through:
 *
 *   no mark    until every live shard writes its entries
 *   building   one shard compares each entry with its record, while all go on writing. If it dies, another starts over
 *   built      it has finished, and makes sure that no failover took back what it read or wrote
 *   ready      until a shard starts that would not write its entries
 */
export class IndexBuilder {
  readonly card: IndexCard["records"];
  private readonly declared: Job[];
  private readonly running = new Map<string, Promise<void>>();
  /** A game without indexes looks only until it has found nothing to clear away. */
  private watching: boolean;
  private rewinds = 0;

  constructor(
    private readonly shard: Builder,
    private readonly storage: Pick<ShardStorage, "store" | "journal">,
    private readonly rows: Pick<RecordRows, "indexes" | "decode">,
    /** By each shard that holds a lease, its card if it has one yet. */
    private readonly liveCards: () => Promise<Map<string, IndexCard | undefined>>,
  ) {
    const types = [...rows.indexes];
    this.watching = types.length > 0;
    this.declared = types.flatMap(([type, all]) => all.map((index) => ({ type, table: index.table, index })));
    this.card = Object.fromEntries(
      types.map(([type, all]) => [type, Object.fromEntries(all.map(({ table, signature }) => [table, signature]))]),
    );
  }

  /** Throws if the store cannot keep this game's indexes. */
  async check(): Promise<void> {
    if (this.declared.length > 0) await storeIndexes(this.storage.store).check();
  }

  /** Waits for the indexes of empty tables, so that a new world can be queried at once. */
  async start(): Promise<void> {
    if (this.declared.length === 0) return;
    const { store } = this.storage;
    const { clock } = this.shard;
    const until = clock.now() + START_MS;
    for (const job of this.declared) {
      while (!(await this.isReady(job.table)) && !(await hasRecords(store, job.type)) && clock.now() < until) {
        await deadline(clock, until - clock.now(), this.run(job), () => {});
        const cards = [...(await this.liveCards()).values()];
        if (cards.some((card) => card && !agrees(card, job))) break;
        if (!(await this.isReady(job.table))) await sleep(clock, POLL_MS);
      }
    }
    await this.look();
  }

  /** Begins whatever work the marks call for. */
  async look(): Promise<void> {
    if (!this.watching || this.storage.journal.stalled) return;
    const marks = await this.marks();
    const dropped = Object.entries(marks)
      .filter(([table, { type }]) => this.rows.indexes.get(type)?.every((index) => index.table !== table))
      .map(([table, { type }]) => ({ type, table }));
    const jobs = [...this.declared, ...dropped];
    this.watching = jobs.length > 0 && this.storage.store.indexes !== undefined;
    for (const job of jobs) if (this.watching && marks[job.table]?.state !== "ready") void this.run(job);
  }

  rewound(): void {
    this.rewinds++;
  }

  private run(job: Job): Promise<void> {
    const running =
      this.running.get(job.table) ??
      this.shard.attempt(() => this.build(job)).finally(() => this.running.delete(job.table));
    this.running.set(job.table, running);
    return running;
  }

  private async build(job: Job): Promise<void> {
    const { type, table, index } = job;
    const { id, log, clock } = this.shard;
    const { store } = this.storage;
    const indexes = storeIndexes(store);
    if (!index && !(await this.mayClear())) return;
    const { rewinds } = this;
    const pages = [table, ...(index ? [recordTable(type)] : [])].map((name) => indexes.keys(name, PAGE_KEYS));
    const mark = { type, signature: index?.signature, builder: id };
    if (!(await this.change(table, { ...mark, state: "building" }, (old) => this.mayClaim(job, old)))) return;

    const startedAt = clock.now();
    let checked = 0;
    for (const next of pages) {
      for (let keys = await next(); keys; keys = await next()) {
        if (checked === 0) log.info({ table }, index ? "Building an index" : "Removing a dropped index");
        checked += keys.length;
        while (keys.length > 0) keys = await this.mend(job, keys);
        await sleep(clock, 0);
        if ((await this.marks())[table]?.builder !== id) return;
      }
    }

    if (!(await this.change(table, { ...mark, state: "built" }, (old) => old?.builder === id))) return;
    // After that write, a failover either loses the mark or has lost nothing before it. These two tell of earlier ones.
    await pages[0]();
    const isWhole = (old?: IndexMark): boolean =>
      old?.builder === id && old.state === "built" && rewinds === this.rewinds;
    const ready = index && { type, signature: index.signature, state: "ready" as const };
    if ((await this.change(table, ready, isWhole)) && index && checked > 0) {
      log.info({ table, ms: Math.round(clock.now() - startedAt) }, "An index is ready");
    }
  }

  /** The ACL may have been narrowed along with the last index. Its entries then stay, and do no harm. */
  private async mayClear(): Promise<boolean> {
    try {
      await storeIndexes(this.storage.store).check();
    } catch (error) {
      if (!(error instanceof NinegridError && error.code === "invalid_config")) throw error;
      this.watching = false;
    }
    return this.watching;
  }

  /** A shard that starts after the mark was read changes the world's row, and so fails the claim. */
  private async mayClaim(job: Job, mark: IndexMark | undefined): Promise<boolean> {
    if (job.index ? mark?.state === "ready" : !mark) return false;
    const cards = await this.liveCards();
    if (mark?.builder && mark.builder !== this.shard.id && cards.has(mark.builder)) return false;
    return [...cards.values()].every((card) => card && agrees(card, job));
  }

  /** Puts these keys' entries right. Returns those whose records were written meanwhile. */
  private async mend({ type, table, index }: Job, keys: string[]): Promise<string[]> {
    const { store, journal } = this.storage;
    const records = recordTable(type);
    const [rows, entries] = await Promise.all([store.read(records, keys), store.read(table, keys)]);
    const mended = await Promise.all(
      keys.map((key, at) => {
        const entry = index && this.entryOf(index, key, rows[at]);
        if (entry === entries[at]?.value) return true;
        const unchanged = { op: "expectStamp", table: records, key, stamp: rows[at]?.stamp ?? "" } as const;
        return journal.commit([unchanged, entryStep(table, key, entry)]);
      }),
    );
    return keys.filter((_, at) => !mended[at]);
  }

  private entryOf(index: RecordIndex, key: string, row: Row | undefined): string | undefined {
    try {
      const fields = this.rows.decode(index.type, key, row);
      return fields && entryOf(index, fields);
    } catch (err) {
      this.shard.log.warn({ err, table: index.table }, "A record that cannot be read is left out of an index");
      return undefined;
    }
  }

  private async change(
    table: string,
    mark: IndexMark | undefined,
    may: (old: IndexMark | undefined) => boolean | Promise<boolean>,
  ): Promise<boolean> {
    const { store, journal } = this.storage;
    for (;;) {
      const { stamp, world } = await readWorld(store);
      const { [table]: old, ...indexes } = world?.indexes ?? {};
      if (!world || !(await may(old))) return false;
      if (mark) indexes[table] = mark;
      if (await journal.commit(worldSteps(stamp, { ...world, indexes }))) return true;
    }
  }

  private async marks(): Promise<Record<string, IndexMark>> {
    return (await readWorld(this.storage.store)).world?.indexes ?? {};
  }

  private async isReady(table: string): Promise<boolean> {
    return (await this.marks())[table]?.state === "ready";
  }
}

function agrees({ records }: IndexCard, { type, table, index }: Job): boolean {
  return records !== undefined && (!records[type] || records[type][table] === index?.signature);
}
