import type { Clock } from "../../base/clock.js";
import type { Link } from "./link.js";

const PING_BURST = 4;
const PING_EVERY_MS = 10_000;
/** Further apart than this, two readings are of different clocks, and nothing is gained by easing between them. */
const JUMP_MS = 1000;
/** The server cuts back an input that is more than 500 ms early. */
const MAX_EARLY_MS = 400;
const MAX_JITTER_DELAY_MS = 500;

/** The latest few measurements. */
class Window {
  private values: number[] = [];
  private sorted: number[] = [];

  constructor(private readonly capacity: number) {}

  get empty(): boolean {
    return this.values.length === 0;
  }

  add(value: number): void {
    if (this.values.push(value) > this.capacity) this.values.shift();
    this.sorted = [];
  }

  clear(): void {
    this.values = [];
    this.sorted = [];
  }

  quantile(share: number): number {
    if (this.sorted.length === 0) this.sorted = this.values.toSorted((a, b) => a - b);
    return this.sorted[Math.round(share * (this.sorted.length - 1))];
  }
}

/** World time at an offset from the local clock. It meets a new offset by running up to a tenth fast or slow. */
class EasedTime {
  private offsetMs = Number.NaN;
  private localMs = Number.NEGATIVE_INFINITY;

  read(localMs: number, targetMs: number): number {
    const elapsedMs = Math.max(0, localMs - this.localMs);
    const errorMs = targetMs - this.offsetMs;
    this.localMs = Math.max(localMs, this.localMs);
    if (Math.abs(errorMs) < JUMP_MS) this.offsetMs += Math.sign(errorMs) * Math.min(Math.abs(errorMs), elapsedMs / 10);
    else this.offsetMs = targetMs;
    return this.localMs + this.offsetMs;
  }
}

/** The three world times of a client: the server's now, the inputs' (ahead of it), and the drawing's (behind it). */
export class Timing {
  rttMs = 0;
  private offsetMs = Number.NaN;
  private tickMs = 0;
  private pongs: { rttMs: number; offsetMs: number }[] = [];
  /** World time of arrival minus local time of sending. It needs no clock sync, and nor does `lateness`. */
  private readonly reach = new Window(24);
  /** Local time of arrival minus world time of the tick. */
  private readonly lateness = new Window(32);
  private readonly input = new EasedTime();
  private readonly drawing = new EasedTime();
  private burst = 0;
  private pingedAt = 0;
  private cancelPing?: () => void;

  constructor(
    private readonly clock: Clock,
    private readonly link: Link,
  ) {}

  get now(): number {
    return this.clock.now() + this.offsetMs;
  }

  /** The time that an input sent at `localMs` should bear, to arrive just before it is due. */
  inputTime(localMs: number): number {
    const slackMs = Math.min(25, 2 * this.rttMs);
    if (this.reach.empty) return this.input.read(localMs, this.offsetMs + this.rttMs / 2 + 2 * slackMs);
    const soonest = this.reach.quantile(0);
    const latest = this.reach.quantile(0.95);
    const marginMs = slackMs + (latest - soonest) / 2;
    return this.input.read(localMs, Math.min(latest + marginMs, soonest + MAX_EARLY_MS));
  }

  /** Far enough back that the tick after it has nearly always arrived. */
  drawTime(localMs: number): number {
    const soonest = this.lateness.quantile(0);
    const jitterMs = Math.min(MAX_JITTER_DELAY_MS, 1.25 * (this.lateness.quantile(0.95) - soonest));
    return this.drawing.read(localMs, -(soonest + jitterMs + this.tickMs));
  }

  welcomed(serverTime: number, tickMs: number, loginMs: number | undefined): void {
    if (!(Math.abs(serverTime - this.now) < JUMP_MS)) {
      // Until the first pong. A login is a round trip and then some.
      this.rttMs = Math.min(loginMs ?? this.rttMs, 300);
      this.offsetMs = serverTime + this.rttMs / 2 - this.clock.now();
      this.pongs = [];
      this.reach.clear();
      this.lateness.clear();
      this.lateness.add(this.clock.now() - serverTime);
    }
    this.tickMs = tickMs;
    this.burst = PING_BURST;
    this.ping();
  }

  ponged(clientTime: number, serverTime: number): void {
    const rttMs = Math.max(0, this.clock.now() - clientTime);
    this.pongs = [...this.pongs.slice(-7), { rttMs, offsetMs: serverTime - clientTime - rttMs / 2 }];
    const byRtt = this.pongs.toSorted((a, b) => a.rttMs - b.rttMs);
    // The quickest round trip waited least in queues, so its two halves are the most alike.
    this.offsetMs = byRtt[0].offsetMs;
    this.rttMs = byRtt[byRtt.length >> 1].rttMs;
    this.arrived(clientTime, serverTime);
    if (--this.burst > 0) this.ping();
  }

  /** A message sent at `localMs` reached the server at `worldMs`. */
  arrived(localMs: number, worldMs: number): void {
    this.reach.add(worldMs - localMs);
  }

  ticked(timeMs: number, fresh: boolean): void {
    const now = this.clock.now();
    // A fresh view may be sent between ticks, which says nothing about the network.
    if (!fresh) this.lateness.add(now - timeMs);
    // A background tab's timers are throttled, but its frames still arrive.
    if (now - this.pingedAt >= PING_EVERY_MS) this.ping();
  }

  stop(): void {
    this.cancelPing?.();
  }

  private ping(): void {
    this.pingedAt = this.clock.now();
    this.link.send({ kind: "ping", clientTime: this.pingedAt });
    this.cancelPing?.();
    this.cancelPing = this.clock.after(PING_EVERY_MS, () => this.ping());
  }
}
