import type { Clock } from "../base/clock.js";
import type { VirtualClock } from "./virtual-clock.js";

/** The only way into a simulated process. Its timers and deliveries wait while it is paused, and stop when it dies. */
export class EventLoop implements Clock {
  dead = false;
  private paused = false;
  private held: (() => void)[] = [];
  private cancelWake: (() => void) | undefined;

  /** `originMs` gives the process a clock of its own, as a real one has. */
  constructor(
    private readonly clock: VirtualClock,
    private readonly originMs: number,
  ) {}

  now(): number {
    return this.originMs + this.clock.now();
  }

  after(ms: number, run: () => void): () => void {
    let cancelled = false;
    const cancel = this.clock.after(ms, () => this.enter(() => cancelled || run()));
    return () => {
      cancelled = true;
      cancel();
    };
  }

  enter(run: () => void): void {
    if (this.dead) return;
    if (this.paused || this.held.length > 0) this.held.push(run);
    else run();
  }

  pause(ms = Number.POSITIVE_INFINITY): void {
    this.paused = true;
    this.cancelWake?.();
    if (Number.isFinite(ms)) this.cancelWake = this.clock.after(ms, () => this.resume());
  }

  resume(): void {
    this.paused = false;
    this.cancelWake?.();
    this.cancelWake = this.clock.after(0, () => this.release());
  }

  /** One at a time, so that promises run between them as they would between real events. */
  private release(): void {
    const run = this.held.shift();
    if (!run || this.dead) return;
    this.resume();
    run();
  }
}
