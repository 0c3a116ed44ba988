import type { Clock } from "../../base/clock.js";
import { Signal } from "../../base/signal.js";
import type { Transaction } from "../contract/store.js";
import type { Journal } from "./journal.js";

/** How long a write is kept, to be made again if a failover loses it. */
const KEPT_MS = 30_000;
/** For this long after a failover the store may still be behind, so logins wait and a refused write means nothing. */
const MENDING_MS = 5000;

/** Batches come on every beat, so a longer gap is an outage, which may have been a failover. */
const OUTAGE_MS = 1500;
/** Once the store has worked for this long, no shard will repeat a write that was made before. */
export const CALM_MS = 2 * KEPT_MS;

export interface Redo {
  /** Appends the write to the journal again. That must be harmless if it was not lost. */
  repeat(): void;
}

/**
 * Mends the store after a failover has lost writes that it confirmed. The shards' memory is the truth:
 *
 *   what is live here      is written again by the listeners of `rewound`, whoever the store names as its owner
 *   what has left here     a despawn, logout, handoff or delivery, is kept in this log for a while and repeated
 *   anything else listed   is restored by the shard that the store names, once the others have had their turn
 */
export class RedoLog {
  readonly rewound = new Signal();
  /** By name, oldest first. Only the latest counts: an earlier logout must never be written over a later one. */
  private readonly recent = new Map<string, { at: number; redo: Redo }>();
  private due = false;
  private batchAt: number;
  private outageEndedAt = Number.NEGATIVE_INFINITY;
  private readonly startedAt: number;
  private rewoundAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly journal: Pick<Journal, "append" | "flush">,
    private readonly clock: Clock,
  ) {
    this.startedAt = this.batchAt = clock.now();
  }

  get mending(): boolean {
    return this.clock.now() - this.rewoundAt < MENDING_MS;
  }

  /** Other shards may have writes to repeat, even if this one has lost none. */
  get repairing(): boolean {
    const now = this.clock.now();
    return this.mending || now - this.batchAt > OUTAGE_MS || now - this.outageEndedAt < OUTAGE_MS;
  }

  get calm(): boolean {
    return !this.repairing && this.clock.now() - Math.max(this.startedAt, this.outageEndedAt, this.rewoundAt) > CALM_MS;
  }

  keep(name: string, write: Transaction | Redo): void {
    const redo = "repeat" in write ? write : { repeat: () => this.journal.append(write) };
    this.recent.delete(name);
    this.recent.set(name, { at: this.clock.now(), redo });
  }

  /** Something later has taken the write's place. Returns it, if it was still kept. */
  forget(name: string): Redo | undefined {
    const kept = this.recent.get(name);
    this.recent.delete(name);
    return kept?.redo;
  }

  forgetAll(prefix: string): void {
    for (const name of this.recent.keys()) if (name.startsWith(prefix)) this.recent.delete(name);
  }

  /** One of this shard's batches is missing from the store, or a handoff that it opened is. */
  rewind(): void {
    this.rewoundAt = this.clock.now();
    this.due = true;
    this.rewound.emit();
    this.journal.flush();
  }

  /** Writes expire only here, so an outage of any length loses none. */
  beforeBatch(): void {
    if (this.due) for (const { redo } of this.recent.values()) redo.repeat();
    this.due = false;
    const now = this.clock.now();
    if (now - this.batchAt > OUTAGE_MS) this.outageEndedAt = now;
    this.batchAt = now;
    const since = now - KEPT_MS;
    for (const [name, { at }] of this.recent) {
      if (at > since) break;
      this.recent.delete(name);
    }
  }
}
