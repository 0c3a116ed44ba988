import type { Clock } from "../../base/clock.js";

/** Real time, in a browser or in Node. Timers drop a fraction of a millisecond, which would make them early. */
export const systemClock: Clock = {
  now: () => performance.now(),
  after(ms, run) {
    const timer = setTimeout(run, Math.ceil(Math.max(0, ms)));
    return () => clearTimeout(timer);
  },
};
