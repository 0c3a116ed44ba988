import { Signal } from "../base/signal.js";
import type { Runtime } from "../session/ports/runtime.js";
import type { Zone } from "../zone/zone.js";

/** Overloaded: this share of the ticks was skipped in each of this many windows in a row. */
const OVERLOAD_SHARE = 0.1;
const OVERLOAD_WINDOWS = 3;
const WINDOW_MS = 1000;

/** Zones with one length of tick share a timer, so hundreds of rooms tick in the same order every time. */
interface Cadence {
  tickMs: number;
  zones: Set<Zone>;
  cancel(): void;
}

/** Runs each zone's ticks on the world clock. A late tick takes the place of those that it missed. */
export class Ticker {
  readonly ticked = new Signal<[Zone]>();
  ticks = 0;
  /** Ticks that were skipped because an earlier one, or anything else in the process, ran too long. */
  overruns = 0;
  /** The share of the last second that ticks took. */
  load = 0;
  overloaded = false;
  private readonly cadences = new Map<number, Cadence>();
  private window = { startedAt: Number.NaN, busyMs: 0, due: 0, overruns: 0 };
  private lateWindows = 0;

  constructor(private readonly runtime: Pick<Runtime, "clock" | "log" | "now">) {}

  start(zone: Zone): void {
    const { tickMs } = zone.settings;
    const running = this.cadences.get(tickMs);
    const cadence = running ?? { tickMs, zones: new Set<Zone>(), cancel: () => {} };
    cadence.zones.add(zone);
    this.cadences.set(tickMs, cadence);
    if (!running) this.schedule(cadence, zone.tick);
  }

  stop(zone: Zone): void {
    const cadence = this.cadences.get(zone.settings.tickMs);
    if (!cadence?.zones.delete(zone) || cadence.zones.size > 0) return;
    cadence.cancel();
    this.cadences.delete(cadence.tickMs);
  }

  /** `expected` is the tick that should follow the last, if there has been one. */
  private schedule(cadence: Cadence, last: number, expected?: number): void {
    const { runtime } = this;
    const now = runtime.now();
    const next = Math.max(last, Math.floor(now / cadence.tickMs)) + 1;
    cadence.cancel = runtime.clock.after(next * cadence.tickMs - now, () => this.run(cadence, next, expected ?? next));
  }

  private run(cadence: Cadence, due: number, expected: number): void {
    const { runtime } = this;
    const startedAt = runtime.now();
    const tick = Math.max(due, Math.floor(startedAt / cadence.tickMs));
    for (const zone of cadence.zones) {
      // It was started after this tick fell due.
      if (zone.tick >= tick) continue;
      this.ticks++;
      try {
        zone.step(tick);
        this.ticked.emit(zone);
      } catch (error) {
        runtime.log.error({ err: error, zone: zone.name }, "A tick failed");
      }
    }
    this.measure(startedAt, tick - expected);
    if (cadence.zones.size > 0) this.schedule(cadence, tick, tick + 1);
  }

  private measure(startedAt: number, skipped: number): void {
    const { window, runtime } = this;
    const now = runtime.now();
    this.overruns += skipped;
    window.due += 1 + skipped;
    window.overruns += skipped;
    window.busyMs += now - startedAt;
    if (now - window.startedAt < WINDOW_MS) return;
    this.load = window.busyMs / (now - window.startedAt) || 0;
    this.lateWindows = window.overruns >= window.due * OVERLOAD_SHARE ? this.lateWindows + 1 : 0;
    this.window = { startedAt: now, busyMs: 0, due: 0, overruns: 0 };
    const overloaded = this.lateWindows >= OVERLOAD_WINDOWS;
    if (overloaded === this.overloaded) return;
    this.overloaded = overloaded;
    if (overloaded)
      runtime.log.warn({ tickLoad: this.load }, "Overloaded: ticks are being skipped, so new logins are turned away");
    else runtime.log.info({}, "No longer overloaded");
  }
}
