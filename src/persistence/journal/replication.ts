import { type Clock, sleep } from "../../base/clock.js";

const RETRY_MS = 50;

interface Waiter {
  sequence: number;
  until: number;
  settle(replicated: boolean): void;
}

/** Follows how far the store's replicas have a shard's batches. It asks only while somebody waits, and no batch waits for it. */
export class Replication {
  /** How often the store has turned out to have lost batches. */
  rewinds = 0;
  private answered = 0;
  private replicated = 0;
  private readonly waiters = new Set<Waiter>();
  private asking = false;
  private behind = false;

  constructor(
    private readonly ask: () => Promise<number>,
    private readonly clock: Clock,
    private readonly report: (keepingUp: boolean, cause?: unknown) => void,
  ) {}

  /** The store has answered a batch. */
  written(sequence: number, rewound: boolean): void {
    this.answered = sequence;
    if (rewound) this.abandon();
    this.release();
  }

  /** Nothing that waits can be vouched for any more. */
  abandon(): void {
    this.rewinds++;
    for (const { settle } of this.waiters) settle(false);
    this.waiters.clear();
  }

  /** Whether the replicas get every batch that has been answered so far, by the time `until`. */
  caughtUp(until: number): Promise<boolean> {
    return new Promise((settle) => {
      this.waiters.add({ sequence: this.answered, until, settle });
      this.release();
      if (!this.asking) void this.follow();
    });
  }

  private async follow(): Promise<void> {
    this.asking = true;
    while (this.waiters.size > 0) {
      const before = this.replicated;
      try {
        this.replicated = await this.ask();
        if (this.behind) this.report(true);
        this.behind = false;
      } catch (error) {
        if (!this.behind && this.waiters.size > 0) this.report(false, error);
        this.behind = true;
      }
      this.release();
      if (this.replicated === before) await sleep(this.clock, RETRY_MS);
    }
    this.asking = false;
  }

  private release(): void {
    // After a failover a later batch can be there without the earlier ones. Only its answer tells.
    const sure = this.replicated <= this.answered ? this.replicated : 0;
    for (const waiter of this.waiters) {
      if (waiter.sequence > sure && this.clock.now() < waiter.until) continue;
      this.waiters.delete(waiter);
      waiter.settle(waiter.sequence <= sure);
    }
  }
}
