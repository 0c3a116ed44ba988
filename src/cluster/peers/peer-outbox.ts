import type { Clock } from "../../base/clock.js";

const RESEND_GAP_MS = 100;
/** What may be in flight after a resend that brought no progress. Sizes here are characters of JSON. */
export const SMALLEST_WINDOW = 64 * 1024;

/** The messages for one peer that it has not confirmed, of which only a window's worth is ever in flight. */
export class PeerOutbox {
  /** The size of all that is unconfirmed, sent or not. */
  size = 0;
  private readonly queue: { text: string; at: number }[] = [];
  private confirmed = 0;
  private sent = 0;
  private inFlight = 0;
  private confirmedAt = Number.NEGATIVE_INFINITY;
  private resentAt = Number.NEGATIVE_INFINITY;
  private resentFrom = -1;
  private fruitless = false;

  constructor(private readonly clock: Clock) {}

  /** How long the oldest message has waited. */
  get lagMs(): number {
    return this.queue.length > 0 ? this.clock.now() - this.queue[0].at : 0;
  }

  /** How long messages have waited without any being confirmed. */
  get stuckMs(): number {
    return Math.min(this.lagMs, this.clock.now() - this.confirmedAt);
  }

  get hasUnsent(): boolean {
    return this.sent < this.confirmed + this.queue.length;
  }

  add(text: string): void {
    this.queue.push({ text, at: this.clock.now() });
    this.size += text.length;
  }

  /** Returns whether that is news. */
  confirm(count: number): boolean {
    if (count <= this.confirmed) return false;
    for (const { text } of this.queue.splice(0, count - this.confirmed)) {
      this.size -= text.length;
      if (this.confirmed++ < this.sent) this.inFlight -= text.length;
    }
    this.sent = Math.max(this.sent, this.confirmed);
    this.confirmedAt = this.clock.now();
    this.fruitless = false;
    return true;
  }

  /** Goes back to the first unconfirmed message, unless it has just done so. */
  rewind(): boolean {
    const now = this.clock.now();
    if (now - this.resentAt < RESEND_GAP_MS || this.sent === this.confirmed) return false;
    this.fruitless = this.resentFrom === this.confirmed;
    this.resentFrom = this.confirmed;
    this.resentAt = now;
    this.sent = this.confirmed;
    this.inFlight = 0;
    return true;
  }

  /** The next messages that may go, and the number of the first. The last of them may overshoot the window. */
  take(window: number): { first: number; texts: string[] } {
    const first = this.sent;
    const texts: string[] = [];
    while (this.hasUnsent && this.inFlight < (this.fruitless ? SMALLEST_WINDOW : window)) {
      const { text } = this.queue[this.sent++ - this.confirmed];
      this.inFlight += text.length;
      texts.push(text);
    }
    return { first, texts };
  }
}
