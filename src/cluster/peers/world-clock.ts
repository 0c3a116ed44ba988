import type { Clock } from "../../base/clock.js";
import { NinegridError } from "../../game/errors.js";
import type { Step, Store } from "../../persistence/contract/store.js";
import type { Journal } from "../../persistence/journal/journal.js";
import { RECORD_FORMAT } from "../../persistence/records/entity-record.js";

const WORLD = { table: "meta", key: "world" };
const IDS_PER_BOOT = 2 ** 32;
/** Time is corrected by at most this much at once, so that it never runs backwards noticeably. */
const MOST_SLEW_MS = 2;
/** Clients take no frame before world time 0. */
const MOST_EARLY_MS = 1000;
const TRUSTED_ROUND_TRIP_MS = 20;

interface WorldRow {
  format: number;
  /** Unix milliseconds at which the world was made. */
  epoch: number;
  boots: number;
}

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
  ) {}

  now(): number {
    return this.clock.now() + this.offset;
  }

  mintId(): number {
    if (++this.minted >= IDS_PER_BOOT)
      throw new NinegridError("limit_reached", "This shard is out of ids. Restart it.");
    return (this.boot - 1) * IDS_PER_BOOT + this.minted;
  }

  async start(): Promise<void> {
    while (this.boot === 0) {
      const { stamp, world } = await this.read();
      if (world && world.format !== RECORD_FORMAT) {
        const formats = `format ${world.format}, and this server reads format ${RECORD_FORMAT}`;
        throw new NinegridError("incompatible_world", `The stored world has ${formats}. Upgrade ninegrid.`);
      }
      this.epoch = world?.epoch ?? Math.floor(await this.store.time());
      const boot = (world?.boots ?? 0) + 1;
      if (await this.journal.confirm(this.steps(stamp, boot))) this.boot = boot;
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
    return (await this.read()).world === undefined;
  }

  /** After a failover: makes sure that no later shard is given this one's ids. */
  async restore(): Promise<void> {
    for (;;) {
      const { stamp, world } = await this.read();
      if ((world?.boots ?? 0) >= this.boot || (await this.journal.commit(this.steps(stamp, this.boot)))) return;
    }
  }

  private async read(): Promise<{ stamp: string; world: WorldRow | undefined }> {
    const [row] = await this.store.read(WORLD.table, [WORLD.key]);
    return { stamp: row?.stamp ?? "", world: row && JSON.parse(row.value) };
  }

  private steps(stamp: string, boots: number): Step[] {
    const world: WorldRow = { format: RECORD_FORMAT, epoch: this.epoch, boots };
    return [
      { op: "expectStamp", ...WORLD, stamp },
      { op: "put", ...WORLD, owner: "", value: JSON.stringify(world) },
    ];
  }

  private async measure(): Promise<{ offset: number; roundTrip: number }> {
    const asked = this.clock.now();
    const time = await this.store.time();
    const roundTrip = this.clock.now() - asked;
    return { offset: time - this.epoch - (asked + roundTrip / 2), roundTrip };
  }
}
