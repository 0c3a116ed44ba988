import type { Clock } from "../../base/clock.js";
import { NinegridError } from "../../game/errors.js";
import type { Step, Store } from "../../persistence/contract/store.js";
import type { Journal } from "../../persistence/journal/journal.js";
import { RECORD_FORMAT } from "../../persistence/records/entity-record.js";
import type { GameIndexes } from "../../persistence/records/record-index.js";
import { marksBeside, readWorld, type WorldRow, worldSteps } from "../../persistence/records/world-row.js";

const IDS_PER_BOOT = 2 ** 32;
/** Time is corrected by at most this much at once, so that it never runs backwards noticeably. */
const MOST_SLEW_MS = 2;
/** Clients take no frame before world time 0. */
const MOST_EARLY_MS = 1000;
const TRUSTED_ROUND_TRIP_MS = 20;

/** What a shard takes from the world's own row as it starts: the shared time, and a range of ids of its own. */
export class WorldClock {
  boot = 0;
  private epoch = 0;
  private offset = 0;
  private minted = 0;

  constructor(
    private readonly store: Store,
    private readonly journal: Journal,
    private readonly clock: Clock,
    private readonly indexes: GameIndexes,
  ) {}

  now(): number {
    return this.clock.now() + this.offset;
  }

  unixTime(worldMs: number): number {
    return this.epoch + worldMs;
  }

  mintId(): number {
    if (++this.minted >= IDS_PER_BOOT)
      throw new NinegridError("limit_reached", "This shard is out of ids. Restart it.");
    return (this.boot - 1) * IDS_PER_BOOT + this.minted;
  }

  async start(): Promise<void> {
    while (this.boot === 0) {
      const { stamp, world } = await readWorld(this.store);
      if (world && world.format !== RECORD_FORMAT) {
        const formats = `format ${world.format}, and this server reads format ${RECORD_FORMAT}`;
        throw new NinegridError("incompatible_world", `The stored world has ${formats}. Upgrade ninegrid.`);
      }
      this.epoch = world?.epoch ?? Math.floor(await this.store.time());
      const boot = (world?.boots ?? 0) + 1;
      if (await this.journal.confirmOnPrimary(this.steps(stamp, world, boot))) this.boot = boot;
    }
    const samples = [await this.measure(), await this.measure(), await this.measure()];
    this.offset = samples.sort((a, b) => a.roundTrip - b.roundTrip)[0].offset;
    if (this.now() < -MOST_EARLY_MS) {
      const early = `${Math.round(-this.now() / 1000)} s before the world was made`;
      throw new NinegridError("incompatible_world", `The store's clock says ${early}. Set its machine's clock.`);
    }
  }

  /** Follows the store's clock, so that shards do not drift apart. */
  async adjust(): Promise<void> {
    const { offset, roundTrip } = await this.measure();
    if (roundTrip > TRUSTED_ROUND_TRIP_MS) return;
    this.offset += Math.max(-MOST_SLEW_MS, Math.min(MOST_SLEW_MS, offset - this.offset));
  }

  async isWiped(): Promise<boolean> {
    return (await readWorld(this.store)).world === undefined;
  }

  /** After a failover: makes sure that no later shard is given this one's ids. */
  async restore(): Promise<void> {
    for (;;) {
      const { stamp, world } = await readWorld(this.store);
      if ((world?.boots ?? 0) >= this.boot || (await this.journal.commit(this.steps(stamp, world, this.boot)))) return;
    }
  }

  private steps(stamp: string, world: WorldRow | undefined, boots: number): Step[] {
    const indexes = marksBeside(this.indexes, world?.indexes);
    return worldSteps(stamp, { format: RECORD_FORMAT, epoch: this.epoch, boots, indexes });
  }

  private async measure(): Promise<{ offset: number; roundTrip: number }> {
    const asked = this.clock.now();
    const time = await this.store.time();
    const roundTrip = this.clock.now() - asked;
    return { offset: time - this.epoch - (asked + roundTrip / 2), roundTrip };
  }
}
