import { backoffMs } from "../../base/backoff.js";
import { type Clock, sleep } from "../../base/clock.js";
import type { Catalog } from "../../game/catalog.js";
import { NinegridError } from "../../game/errors.js";
import type { Step } from "../contract/store.js";
import type { Commit } from "../records/commit.js";
import type { RecordPlace } from "../records/record-rows.js";
import type { ShardStorage } from "../records/storage.js";
import { HeldRecord } from "./held-record.js";
import { nameOf, type RecordVersions } from "./record-versions.js";

/** A row's owner is the one shard that may change the record of that name just now. */
const LOCKS = "record-locks";
/** Their code runs in one go, which must be short enough for a due tick to wait for. */
const CLAIMS_PER_ROUND = 250;
const RETRY = { firstMs: 4, mostMs: 40 };
const LOOK_FOR_DEAD_MS = 500;

interface Claim {
  places: readonly RecordPlace[];
  /** Never rejects. */
  run(records: HeldRecord[]): Promise<void>;
  fail(error: unknown): void;
}

export const expectUnlocked = (place: RecordPlace): Step => ({
  op: "expectStamp",
  table: LOCKS,
  key: nameOf(place),
  stamp: "",
});

const unlockStep = (key: string): Step => ({ op: "delete", table: LOCKS, key, ifMine: true });

/**
 * Code that changes live entities runs only once, so it cannot start again when a record turns out to have changed.
 * Its records are locked first, all or none, so no two shards wait for each other. The shard works in rounds:
 *
 *   lock     what each waiting claim needs
 *   read     each record once
 *   run      every claim that has its locks, in turn, so a busy record costs one round for many changes
 *   unlock   behind their writes, and let the other shards have a go
 */
export class RecordLocks {
  private readonly claims = new Set<Claim>();
  private running = false;
  private lookedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly runtime: { id: string; catalog: Catalog; clock: Clock; random(): number },
    private readonly storage: Pick<ShardStorage, "store" | "journal" | "redo">,
    private readonly commit: Commit,
    private readonly versions: RecordVersions,
  ) {}

  /**
   * Rejects with `busy`, having run nothing, if the records are not to be had within `ms`. They stay locked until `run`
   * has settled, so it must wait for nothing outside the process.
   */
  withRecords<R>(
    places: readonly RecordPlace[],
    ms: number,
    run: (records: HeldRecord[]) => R | Promise<R>,
  ): Promise<R> {
    return new Promise((resolve, reject) => {
      const end = (): boolean => {
        cancel();
        return this.claims.delete(claim);
      };
      const claim: Claim = {
        places,
        async run(records) {
          if (end()) await (async () => run(records))().then(resolve, reject);
        },
        fail: (error) => end() && reject(error),
      };
      const late = (): void =>
        claim.fail(new NinegridError("busy", "A record was not free in time. Nothing was changed."));
      const cancel = this.runtime.clock.after(ms, late);
      this.claims.add(claim);
      if (!this.running) void this.serve();
    });
  }

  /** Frees what dead shards had locked. */
  private async freeDeadLocks(): Promise<void> {
    const { store, journal } = this.storage;
    this.lookedAt = this.runtime.clock.now();
    const [locks, leases] = [await store.scan(LOCKS), await store.leases()];
    for (const [key, { owner, stamp }] of locks) {
      if (leases.has(owner)) continue;
      journal.append([
        { op: "expectStamp", table: LOCKS, key, stamp },
        { op: "expectLease", shard: owner, held: false },
        { op: "delete", table: LOCKS, key },
      ]);
    }
  }

  private async serve(): Promise<void> {
    const { clock, random } = this.runtime;
    const { journal, redo } = this.storage;
    this.running = true;
    let failures = 0;
    while (this.claims.size > 0) {
      // The journal reports an outage, and each claim has its deadline.
      const served = !journal.stalled && !redo.repairing && (await this.round().catch(() => false));
      failures = served ? 0 : failures + 1;
      if (!served) await sleep(clock, backoffMs(failures, RETRY) * random());
    }
    this.running = false;
  }

  /** Returns whether any claim was served. */
  private async round(): Promise<boolean> {
    const { journal, redo } = this.storage;
    const claims = [...this.claims].slice(0, CLAIMS_PER_ROUND);
    const attempts = new Map<string, Promise<boolean>>();
    const lock = ({ places }: Claim): Promise<boolean> => {
      const names = JSON.stringify(places.map(nameOf));
      const attempt = attempts.get(names) ?? journal.confirm(places.map((place) => this.lockStep(place)));
      attempts.set(names, attempt);
      return attempt;
    };
    // An earlier unlock must not be repeated under this round, but is needed again after it, even if the lock is refused.
    const wanted = new Set(claims.flatMap(({ places }) => places.map(nameOf)));
    for (const name of wanted) redo.forget(`lock ${name}`);
    const outcomes = await Promise.allSettled(claims.map(lock));
    const isRefused = (index: number): boolean => outcomes[index].status === "fulfilled" && !outcomes[index].value;
    const winners = claims.filter((_, index) => outcomes[index].status === "fulfilled" && outcomes[index].value);
    try {
      await this.run(winners);
    } finally {
      for (const name of wanted) redo.keep(`lock ${name}`, [unlockStep(name)]);
      const held = new Set(claims.flatMap(({ places }, index) => (isRefused(index) ? [] : places.map(nameOf))));
      await Promise.all([...held].map((name) => journal.commit([unlockStep(name)])));
    }
    const losers = claims.filter((claim) => this.claims.delete(claim));
    for (const claim of losers) this.claims.add(claim);
    if (losers.length > 0 && this.runtime.clock.now() - this.lookedAt > LOOK_FOR_DEAD_MS) await this.freeDeadLocks();
    return losers.length < claims.length;
  }

  private async run(claims: Claim[]): Promise<void> {
    const { journal, redo } = this.storage;
    const reads = new Map<string, Promise<HeldRecord>>();
    const read = (place: RecordPlace): Promise<HeldRecord> => {
      const reading = reads.get(nameOf(place)) ?? this.read(place);
      reads.set(nameOf(place), reading);
      return reading;
    };
    const results = await Promise.allSettled(claims.map(({ places }) => Promise.all(places.map(read))));
    // What was read may be older than a write that another shard is about to make again.
    if (redo.repairing || journal.stalled) return;
    const runs: Promise<void>[] = [];
    for (const [index, result] of results.entries()) {
      if (result.status === "fulfilled") runs.push(claims[index].run(result.value));
      else if (result.reason?.code !== "store_unavailable") claims[index].fail(result.reason);
    }
    await Promise.all(runs);
  }

  private async read(place: RecordPlace): Promise<HeldRecord> {
    const { shape } = this.runtime.catalog.records.get(place.type);
    return new HeldRecord(await this.versions.load(place), shape, this.lockStep(place), this.versions, this.commit);
  }

  private lockStep(place: RecordPlace): Step {
    return { op: "put", table: LOCKS, key: nameOf(place), owner: this.runtime.id, value: "", ifMine: true };
  }
}
