import { type Clock, deadline, sleep } from "../../base/clock.js";
import { NinegridError } from "../../game/errors.js";
import type { Store, Transaction } from "../contract/store.js";
import { batchLength } from "./batch-size.js";

const RETRY_MS = 100;
/** A batch unanswered for this long means that the store is away, and new work is refused instead of queued. */
const STALLED_MS = 2000;
const CONFIRM_MS = 5000;

export interface JournalEvents {
  /** The last chance to add to the batch that is about to go. */
  beforeBatch(): void;
  /** The store has lost batches that it confirmed. */
  rewound(): void;
  /** The store knows no such lease. Resolves to true if the shard could take it up again. */
  leaseMissing(): Promise<boolean>;
  revoked(): void;
  reachable(reachable: boolean, cause?: unknown): void;
}

type Done = (applied: boolean | undefined) => void;

/**
 * All of one shard's writes, in order and exactly once. One batch is in flight, and it is sent again under the same
 * number until the store answers, so the outcome of every write becomes known unless the shard is revoked first.
 */
export class Journal {
  private sequence = 0;
  private queue: { transaction: Transaction; done: Done; joined: boolean }[] = [];
  private due = false;
  private running = false;
  private sentAt: number | undefined;
  private ended = false;

  constructor(
    private readonly store: Store,
    private readonly shard: string,
    private readonly clock: Clock,
    private readonly events: JournalEvents,
  ) {}

  get stalled(): boolean {
    return this.ended || (this.sentAt !== undefined && this.clock.now() - this.sentAt > STALLED_MS);
  }

  get hasEnded(): boolean {
    return this.ended;
  }

  get idle(): boolean {
    return !this.running;
  }

  /**
   * `done` hears whether the transaction's conditions held, or undefined if the shard ended first.
   * With `joined` it goes in the same batch as the one before, so that no crash parts them.
   */
  append(transaction: Transaction, done: Done = () => {}, joined = false): void {
    if (this.ended) {
      done(undefined);
      return;
    }
    this.queue.push({ transaction, done, joined });
    this.flush();
  }

  /** Waits for the outcome however long the store is away. */
  commit(transaction: Transaction, joined = false): Promise<boolean> {
    return new Promise((resolve, reject) =>
      this.append(transaction, (applied) => (applied === undefined ? reject(unavailable()) : resolve(applied)), joined),
    );
  }

  /** For a caller who cannot wait: rejects at once while the store is away, and otherwise by a deadline. */
  async confirm(transaction: Transaction): Promise<boolean> {
    if (this.stalled) throw unavailable();
    return this.inTime(this.commit(transaction));
  }

  /** Rejects if the write's outcome is not known by the deadline. The write itself goes on. */
  inTime(write: Promise<boolean>): Promise<boolean> {
    return deadline(this.clock, CONFIRM_MS, write, () => {
      throw unavailable();
    });
  }

  /** Sends a batch soon, even an empty one, which renews the lease. */
  flush(): void {
    this.due = true;
    if (this.running || this.ended) return;
    this.running = true;
    void Promise.resolve().then(() => this.run());
  }

  /** Gives up the lease once everything before it is written. */
  async leave(): Promise<void> {
    while (!this.ended) {
      await this.commit([]);
      // The step must name its own batch, so it goes round again if other work has slipped in.
      const revoke = { op: "revoke", shard: this.shard, sequence: this.sequence + 1 } as const;
      const applied = await new Promise((resolve) => this.append([revoke], resolve));
      if (applied) this.end();
    }
  }

  end(): void {
    this.ended = true;
    for (const { done } of this.queue.splice(0)) done(undefined);
  }

  private async run(): Promise<void> {
    while (this.due && !this.ended) {
      this.events.beforeBatch();
      const batch = this.queue.splice(0, batchLength(this.queue));
      const transactions = batch.map(({ transaction }) => transaction);
      this.due = this.queue.length > 0;
      this.sentAt = this.clock.now();
      const applied = await this.send(++this.sequence, transactions);
      this.sentAt = undefined;
      for (const [index, { done }] of batch.entries()) done(applied?.[index]);
    }
    this.running = false;
  }

  private async send(sequence: number, batch: Transaction[]): Promise<boolean[] | undefined> {
    let failed = false;
    let rejoined = false;
    while (!this.ended) {
      try {
        const result = await this.store.write(this.shard, sequence, batch);
        if (failed) this.events.reachable(true);
        if (result.status === "written") {
          if (result.rewound || rejoined) this.events.rewound();
          return result.applied;
        }
        rejoined = result.status === "revoked" && (await this.events.leaseMissing());
        if (rejoined) continue;
        this.end();
        this.events.revoked();
      } catch (error) {
        if (!failed && !this.ended) this.events.reachable(false, error);
        failed = true;
        await sleep(this.clock, RETRY_MS);
      }
    }
    return undefined;
  }
}

const unavailable = (): NinegridError => new NinegridError("store_unavailable");
