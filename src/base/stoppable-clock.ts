import type { Clock } from "./clock.js";

/** A clock whose timers can all be ended at once, so that an ended shard keeps no process alive. */
export class StoppableClock implements Clock {
  private readonly repeating = new Map<object, () => void>();
  private readonly pending = new Set<{ run: () => void; cancel: () => void }>();

  constructor(private readonly clock: Clock) {}

  now(): number {
    return this.clock.now();
  }

  after(ms: number, run: () => void): () => void {
    const timer = {
      run: (): void => {
        this.pending.delete(timer);
        run();
      },
      cancel: this.clock.after(Math.max(0, ms), (): void => timer.run()),
    };
    this.pending.add(timer);
    return () => {
      this.pending.delete(timer);
      timer.cancel();
    };
  }

  every(ms: number, run: () => void): void {
    const again = (): void => {
      this.repeating.set(
        run,
        this.after(ms, () => {
          again();
          run();
        }),
      );
    };
    again();
  }

  /** Repeating timers end. The others are brought forward instead, because promises are waiting on them. */
  stop(): void {
    for (const cancel of this.repeating.values()) cancel();
    this.repeating.clear();
    for (const timer of this.pending) {
      timer.cancel();
      timer.cancel = this.clock.after(0, timer.run);
    }
  }
}
