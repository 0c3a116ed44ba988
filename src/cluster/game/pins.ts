import type { Clock } from "../../base/clock.js";
import { SetMap } from "../../base/set-map.js";
import type { Peer } from "../peers/peer.js";

/** A summons that is not repeated lapses. */
const SUMMONS_MS = 1000;

/** Where transactions want entities: kept on this shard, or sent to another. Placement reads it. */
export class Pins<Waiter = unknown> {
  /** By entity, whatever waits here with it. */
  readonly waiting = new SetMap<number, Waiter>();
  private readonly summonses = new Map<number, { by: Peer; until: number }>();

  constructor(private readonly clock: Clock) {}

  isPinned(id: number): boolean {
    return this.waiting.get(id) !== undefined;
  }

  summonerOf(id: number): Peer | undefined {
    const summons = this.summonses.size > 0 ? this.summonses.get(id) : undefined;
    return summons && summons.until > this.clock.now() ? summons.by : undefined;
  }

  summon(id: number, by: Peer): void {
    this.summonses.set(id, { by, until: this.clock.now() + SUMMONS_MS });
  }

  /** The entity has left, so its summons must not call it back out if it returns. */
  answered(id: number): void {
    this.summonses.delete(id);
  }

  tidy(): void {
    for (const id of this.summonses.keys()) if (!this.summonerOf(id)) this.summonses.delete(id);
  }
}
