import { nextTick } from "node:process";
import { setImmediate } from "node:timers/promises";
import type { Clock } from "../base/clock.js";

/** How often the real event loop gets a turn, so that a test's own timeout can still fire. */
const TIMERS_PER_YIELD = 512;

interface Timer {
  readonly at: number;
  readonly order: number;
  run: (() => void) | undefined;
}

interface Waiter {
  resolve(): void;
  reject(error: unknown): void;
}

/** Time that passes only while something waits for it. After each timer, every promise that it woke runs to rest. */
export class VirtualClock implements Clock {
  private time = 0;
  private order = 0;
  private readonly heap: Timer[] = [];
  private readonly waiters = new Set<Waiter>();
  private failures: unknown[] = [];
  private running = false;
  private held: Promise<unknown> | undefined;

  now(): number {
    return this.time;
  }

  after(ms: number, run: () => void): () => void {
    return this.at(this.time + Math.max(0, ms), run);
  }

  at(time: number, run: () => void, order = this.order++): () => void {
    const timer: Timer = { at: time, order, run };
    this.push(timer);
    return () => {
      timer.run = undefined;
    };
  }

  /** Rejects whatever is waiting for time, or else the next thing that does. */
  fail(error: unknown): void {
    this.failures.push(error);
  }

  /** Time stands still until this work, which waits for real input or output, has settled. */
  hold<T>(work: Promise<T>): Promise<T> {
    this.held = Promise.allSettled([this.held, work]);
    return work;
  }

  advance(ms: number): Promise<void> {
    return this.runUntil(ms, undefined);
  }

  /** Runs until `done` resolves, or `ms` have passed and every timer due by then has run. */
  runUntil(ms: number, done: Promise<void> | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        cancel();
        this.waiters.delete(waiter);
      };
      const waiter: Waiter = {
        resolve: () => {
          if (this.failures.length > 0) return;
          leave();
          resolve();
        },
        reject: (error) => {
          leave();
          reject(error);
        },
      };
      const cancel = this.at(this.time + ms, waiter.resolve, 2 ** 50 + this.order++);
      this.waiters.add(waiter);
      done?.then(waiter.resolve);
      if (!this.running) void this.run();
    });
  }

  private async run(): Promise<void> {
    this.running = true;
    await undefined;
    for (let count = 1; this.waiters.size > 0; count++) {
      // Queued from a microtask, a next-tick callback waits until no microtask is left.
      await (count % TIMERS_PER_YIELD === 0 ? setImmediate() : new Promise((resolve) => nextTick(resolve)));
      const { held } = this;
      this.held = undefined;
      // What follows from that work may hold the clock again, so no timer runs until a whole turn has passed without.
      if (held) await held;
      else if (this.failures.length > 0 && this.waiters.size > 0) {
        const [first] = this.failures;
        this.failures = [];
        for (const waiter of [...this.waiters]) waiter.reject(first);
      } else if (this.waiters.size > 0) this.runNext();
    }
    this.running = false;
  }

  private runNext(): void {
    let timer = this.pop();
    while (timer && !timer.run) timer = this.pop();
    if (!timer) return;
    this.time = Math.max(this.time, timer.at);
    try {
      timer.run?.();
    } catch (error) {
      this.fail(error);
    }
  }

  private push(timer: Timer): void {
    const { heap } = this;
    let at = heap.length;
    for (; at > 0 && sooner(timer, heap[(at - 1) >> 1]); at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
    heap[at] = timer;
  }

  private pop(): Timer | undefined {
    const { heap } = this;
    const first = heap[0];
    const last = heap.pop();
    if (!last || heap.length === 0) return first;
    let at = 0;
    for (let child = 1; child < heap.length; child = at * 2 + 1) {
      if (child + 1 < heap.length && sooner(heap[child + 1], heap[child])) child++;
      if (!sooner(heap[child], last)) break;
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = last;
    return first;
  }
}

function sooner(a: Timer, b: Timer): boolean {
  return a.at < b.at || (a.at === b.at && a.order < b.order);
}
