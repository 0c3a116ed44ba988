import { Signal } from "../base/signal.js";
import { SingleFlight } from "../base/single-flight.js";
import type { StoppableClock } from "../base/stoppable-clock.js";
import type { Membership } from "../cluster/peers/membership.js";
import type { ShardCard } from "../cluster/peers/shard-card.js";
import type { Timekeeping } from "../cluster/peers/timekeeping.js";
import { ADJUST_TIME_MS } from "../cluster/peers/world-clock.js";
import type { Recovery } from "../cluster/recovery/recovery.js";
import type { Populator } from "../cluster/regions/populator.js";
import type { Regions } from "../cluster/regions/regions.js";
import type { ShardStorage } from "../persistence/records/storage.js";
import { leaseMsOf, type Runtime } from "../session/ports/runtime.js";

/** With a tick and a write on top, a change is stored within 2 s. */
const CHECKPOINT_MS = 1400;
const LONGEST_BEAT_MS = 500;
const BEATS_PER_LEASE = 6;

/** What a shard does again and again beside its ticks: renew its lease, follow the store, save, and tidy. */
export class Heartbeat {
  /** Time for every part to tidy. */
  readonly beaten = new Signal();
  private readonly reconciler = new SingleFlight(() => this.runtime.attempt(() => this.followStore()));

  constructor(
    private readonly runtime: Runtime,
    private readonly storage: Pick<ShardStorage, "journal" | "owned">,
    private readonly timekeeping: Pick<Timekeeping, "adjust">,
    private readonly membership: Membership,
    private readonly regions: Pick<Regions, "plan" | "read" | "replan">,
    private readonly recovery: Pick<Recovery, "run" | "busy">,
    private readonly populator: Pick<Populator, "run">,
    private readonly card: () => ShardCard,
  ) {}

  start(timers: StoppableClock): void {
    const { runtime } = this;
    timers.every(Math.min(LONGEST_BEAT_MS, leaseMsOf(runtime.settings) / BEATS_PER_LEASE), () => this.beat());
    timers.every(CHECKPOINT_MS, () => this.storage.owned.checkpoint());
    timers.every(ADJUST_TIME_MS, () => void this.timekeeping.adjust());
  }

  announce(): Promise<boolean> {
    return this.membership.announce(this.card());
  }

  /** Catches up with the store: who is alive, the plan, records to recover and regions to load. */
  reconcile(): Promise<void> {
    return this.reconciler.run();
  }

  private beat(): void {
    const { status, attempt } = this.runtime;
    if (!this.storage.journal.stalled && !status.resigning) void attempt(() => this.announce());
    // The reconciler may be waiting on a refused write, and a shard that joins meanwhile must hear that this one lives.
    if (this.storage.journal.stalled) void attempt(() => this.membership.poll());
    void this.reconcile();
    this.beaten.emit();
  }

  private async followStore(): Promise<void> {
    const { status } = this.runtime;
    await this.membership.poll();
    await this.regions.read();
    if (status.state === "joining" || status.resigning) return;
    await this.regions.replan(this.card());
    // `populate` may look at what exists, so it waits for every stored entity.
    if (await this.recovery.run(this.membership.dead, this.regions.plan)) await this.populator.run();
    else if (this.recovery.busy) void this.reconcile();
  }
}
