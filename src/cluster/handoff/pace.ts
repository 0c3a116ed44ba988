const FEWEST_PER_SECOND = 100;
/** However many must go, they have all been offered within this time, which leaves most of a drain for stragglers. */
const LONGEST_MOVE_MS = 6000;
/** A player frozen later in a tick than this share of it is likely to miss the target's next frame. */
const LATEST_FREEZE = 0.25;

/**
 * How many players may be offered a handoff on one tick, and how many frozen. Each costs the target a socket and a
 * whole view, and waits frozen behind those before it, so a region's move goes no faster than it has to.
 */
export class HandoffPace {
  private longestQueue = 0;
  private tick = -1;
  private turnsLeft = 0;
  private readonly claimed: (() => void)[] = [];

  constructor(private readonly tickMs: number) {}

  get allowance(): number {
    return Math.ceil(Math.max(FEWEST_PER_SECOND / 1000, this.longestQueue / LONGEST_MOVE_MS) * this.tickMs);
  }

  /** Resolves when a player may be frozen. Clients that were held up come all at once, and play on meanwhile. */
  async turn(msIntoTick: number): Promise<void> {
    if (this.turnsLeft > 0 && msIntoTick <= this.tickMs * LATEST_FREEZE) this.turnsLeft--;
    else await new Promise<void>((resolve) => this.claimed.push(resolve));
  }

  /** Counts once for each tick, on which `waiting` players were left without an offer. */
  ticked(tick: number, waiting: number): void {
    if (tick === this.tick) return;
    this.tick = tick;
    const queue = waiting + this.claimed.length;
    this.longestQueue = queue > 0 ? Math.max(this.longestQueue, queue) : 0;
    const due = this.claimed.splice(0, this.allowance);
    this.turnsLeft = this.allowance - due.length;
    for (const resolve of due) resolve();
  }
}
