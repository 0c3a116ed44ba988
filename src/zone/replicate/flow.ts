/** A probe is due once the time since the last, times the bytes since, is this much: every 2 s at 4 kB/s. */
const PROBE_BYTE_MS = 16_000_000;
const PROBE_GAP_MS = 600;
/** Less than this is no burden to any link, and an echo costs about as much CPU as a frame. */
const PROBE_BYTES = 8000;
const SLOW_PROBE_GAP_MS = 100;
const MOST_PROBES = 64;
/** A link is slow once a probe is this late, and its lateness times the bytes under way is `LATE_BYTE_MS`. */
const LATE_MS = 400;
const LATE_BYTE_MS = 6_000_000;
/** What a slow link may have under way: as much as it has just carried in a round trip and this long. */
const QUEUE_MS = 1000;
const LEAST_WINDOW_BYTES = 2000;
/** A queue and a way that has become longer look alike, so after this long of either, a slow link is left to empty, and timed. */
const TIMING_MS = 10_000;
const LONGEST_ROUND_TRIP_MS = 2000;
/** A link that has taken everything for this long is no longer slow. */
const RECOVERED_MS = 3000;
/** A client that has said nothing for so long is silent. It is probed a round trip and `GRACE_MS` before that. */
const SILENT_MS = 5600;
const GRACE_MS = 1200;

interface Probe {
  /** The bytes that were sent before it, which its echo repeats. */
  mark: number;
  sentAt: number;
  /** It was sent on an emptied link, so it waits in no queue. */
  unhindered: boolean;
}

/**
 * How far behind one socket's client is. Buffers in kernels and proxies hide that, so now and then a probe follows a
 * frame, and its echo shows that all before it has arrived. A client that has echoed none is never judged.
 * Time is counted in ticks that ran, so that a shard which stood still does not blame its clients.
 */
export class Flow {
  /** Frames are to be kept within `room`. */
  slow = false;
  private now = 0;
  private tickMs = 0;
  private heardAt = 0;
  private shortAt = 0;
  private probedAt = Number.NEGATIVE_INFINITY;
  private probed = 0;
  private sent = 0;
  private arrived = 0;
  /** The bytes that were sent before the link was left to empty. */
  private filled = 0;
  private timedAt = 0;
  private roundTripMs: number | undefined = undefined;
  /** The first follows the welcome, and measures the round trip before any frame is in its way. */
  private readonly probes: Probe[] = [{ mark: 0, sentAt: 0, unhindered: true }];
  private arrivals: { at: number; bytes: number }[] = [];

  get silent(): boolean {
    return this.now - this.heardAt >= SILENT_MS && this.roundTripMs !== undefined;
  }

  /** The bytes that a slow link can take now. */
  get room(): number {
    if (this.emptying) return 0;
    const carried = this.recentArrivals().reduce((sum, { bytes }) => sum + bytes, 0);
    return Math.max(LEAST_WINDOW_BYTES, carried) - (this.sent - this.arrived);
  }

  ticked(tickMs: number): void {
    this.tickMs = tickMs;
    this.now += tickMs;
    if (this.probes.length > 0 && this.roundTripMs !== undefined) {
      const lateMs = this.now - this.probes[0].sentAt - this.roundTripMs;
      const late = lateMs > tickMs && lateMs >= LATE_MS && lateMs * (this.sent - this.arrived) >= LATE_BYTE_MS;
      if (late) this.fellShort();
    }
    if (this.slow && this.now - this.shortAt > RECOVERED_MS) this.slow = false;
  }

  /** The link has not taken all that there is to send. */
  fellShort(): void {
    this.slow = true;
    this.shortAt = this.now;
  }

  /** Counts a frame. Returns the mark of the probe that is to follow it, if one is due. */
  sending(bytes: number): number | undefined {
    const { now, probes } = this;
    this.sent += bytes;
    if (!this.emptying) this.filled = this.sent;
    if (!this.probeDue || probes.length >= MOST_PROBES) return undefined;
    this.probedAt = now;
    this.probed = this.sent;
    const unhindered = this.arrived >= this.filled;
    if (unhindered) this.timedAt = now;
    probes.push({ mark: this.sent, sentAt: now, unhindered });
    return this.sent;
  }

  heard(): void {
    this.heardAt = this.now;
  }

  /** A client may echo only the latest of several probes. */
  echoed(mark: number): void {
    const index = this.probes.findIndex((probe) => probe.mark === mark);
    if (index < 0) return;
    const { sentAt, unhindered } = this.probes.splice(0, index + 1)[index];
    const tookMs = Math.min(this.now - sentAt, LONGEST_ROUND_TRIP_MS);
    this.roundTripMs = unhindered ? tookMs : Math.min(tookMs, this.roundTripMs ?? tookMs);
    if (tookMs <= this.roundTripMs + this.tickMs && tookMs < LONGEST_ROUND_TRIP_MS) this.timedAt = this.now;
    this.arrivals = [...this.recentArrivals(), { at: this.now, bytes: mark - this.arrived }];
    this.arrived = mark;
    this.heard();
  }

  private get probeDue(): boolean {
    const gapMs = this.now - this.probedAt;
    if (this.slow) return gapMs >= SLOW_PROBE_GAP_MS;
    if (gapMs < PROBE_GAP_MS) return false;
    const bytes = this.sent - this.probed;
    if (bytes >= PROBE_BYTES && gapMs * bytes >= PROBE_BYTE_MS) return true;
    return this.now - this.heardAt + (this.roundTripMs ?? 0) + GRACE_MS >= SILENT_MS && this.probes.length === 0;
  }

  private get emptying(): boolean {
    return this.slow && this.now - this.timedAt >= TIMING_MS;
  }

  private recentArrivals(): Flow["arrivals"] {
    const since = this.now - (this.roundTripMs ?? 0) - Math.max(QUEUE_MS, 2 * this.tickMs);
    return this.arrivals.filter(({ at }) => at >= since);
  }
}
