import { SingleFlight } from "../base/single-flight.js";
import type { StoppableClock } from "../base/stoppable-clock.js";
import { cardOf } from "../cluster/peers/shard-card.js";
import type { Shard } from "./shard.js";

/** With a tick and a write on top, a change is stored within 2 s. */
const CHECKPOINT_MS = 1400;
const LONGEST_BEAT_MS = 500;
const BEATS_PER_LEASE = 6;
const ADJUST_TIME_MS = 5000;

/** What a shard does again and again beside its ticks: renew its lease, follow the store, save, and tidy. */
export class Heartbeat {
  private readonly reconciler = new SingleFlight(() => this.shard.attempt(() => this.followStore()));

  constructor(
    private readonly shard: Shard,
    private readonly timers: StoppableClock,
  ) {}

  start(): void {
    const { shard, timers } = this;
    timers.every(Math.min(LONGEST_BEAT_MS, shard.membership.leaseMs / BEATS_PER_LEASE), () => this.beat());
    timers.every(CHECKPOINT_MS, () => shard.holdings.checkpoint());
    timers.every(ADJUST_TIME_MS, () => void shard.attempt(() => shard.worldClock.adjust()));
  }

  /** Catches up with the store: who is alive, the plan, records to recover and regions to load. */
  reconcile(): Promise<void> {
    return this.reconciler.run();
  }

  private beat(): void {
    const { shard } = this;
    const { membership } = shard;
    if (!shard.journal.stalled && !shard.resigning) void shard.attempt(() => membership.announce(cardOf(shard)));
    void this.reconcile();
    if (membership.peers.size > 0 || membership.dead.length > 0) void shard.arrivals.collect();
    for (const peer of membership.peers.values()) peer.beat();
    for (const border of shard.borders.values()) border.ghosts.tidy();
    shard.sessions.sweep(shard.clock.now());
    shard.handoffs.tidy();
    shard.transactions.tidy();
    shard.post.tidy();
    shard.broadcasts.tidy();
    shard.rooms.beat();
  }

  private async followStore(): Promise<void> {
    const { shard } = this;
    await shard.membership.poll();
    await shard.regions.read();
    if (shard.state === "joining" || shard.resigning) return;
    await shard.regions.replan(cardOf(shard));
    await shard.recovery.run();
    await shard.regions.populate();
  }
}
