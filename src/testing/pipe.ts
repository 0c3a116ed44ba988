import type { VirtualClock } from "./virtual-clock.js";

/** One direction of a connection: whatever the delays, things arrive in the order sent. */
export class Pipe {
  private lastAt = 0;
  private timed = 0;

  constructor(
    private readonly clock: VirtualClock,
    private readonly delayMs: () => number,
  ) {}

  send(deliver: () => void, delayMs = this.delayMs()): void {
    const now = this.clock.now();
    this.lastAt = Math.max(this.lastAt, now + delayMs);
    if (this.lastAt === now && this.timed === 0) {
      // With no delay, a round trip finishes even while nobody moves the clock.
      Promise.resolve()
        .then(deliver)
        .catch((error) => this.clock.fail(error));
      return;
    }
    this.timed++;
    this.clock.at(this.lastAt, () => {
      this.timed--;
      deliver();
    });
  }
}
