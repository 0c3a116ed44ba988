import { NinegridError } from "../game/errors.js";
import type { Bus, Store } from "../persistence/contract/store.js";
import { MemoryBus } from "../persistence/memory/bus.js";
import { MemoryStore } from "../persistence/memory/store.js";
import type { EventLoop } from "./event-loop.js";
import { Pipe } from "./pipe.js";
import type { VirtualClock } from "./virtual-clock.js";

/** The store's clock when a test begins. It is a whole number of ticks of any usual length. */
const EPOCH_MS = 1_800_000_000_000;
const STORE_DEADLINE_MS = 2000;

/** The way between each shard and the store. */
export interface BackendConditions {
  rttMs: number;
  /** The most that is added, at random, to each trip one way. */
  jitterMs: number;
  /** The chance that a subscriber misses a pub/sub message. */
  lostMessages: number;
}

export interface BackendAccess {
  store: Store;
  bus: Bus;
  setOutage(ms: number): void;
  /** Reads and pub/sub go on. With `overBytes`, the store is full: it takes small batches and those that make room. */
  refuseWrites(ms: number, overBytes?: number): void;
}

/** One store and bus for a whole test cluster, which each shard reaches over a link of its own. */
export class Backend {
  readonly store: Store;
  private readonly bus = new MemoryBus();
  private downUntil = 0;

  constructor(
    private readonly clock: VirtualClock,
    private readonly conditions: BackendConditions,
    private readonly realStore?: Store,
  ) {
    this.store = realStore ?? new MemoryStore(() => EPOCH_MS + clock.now());
  }

  setOutage(ms: number): void {
    this.downUntil = this.clock.now() + ms;
  }

  attach(loop: EventLoop, random: () => number): BackendAccess {
    const { clock, conditions, store, bus } = this;
    const { indexes } = store;
    const delayMs = (): number => conditions.rttMs / 2 + conditions.jitterMs * random();
    // As with Redis, pub/sub has connections of its own, so it can overtake the store or fall behind it.
    const [requests, replies, published, delivered] = Array.from({ length: 4 }, () => new Pipe(clock, delayMs));
    let cutUntil = 0;
    let refusal: { until: number; overBytes?: number } = { until: 0 };
    const reachable = (): boolean => clock.now() >= Math.max(this.downUntil, cutUntil);

    const ask = <T>(run: () => Promise<T>): Promise<T> =>
      new Promise((resolve, reject) => {
        const giveUp = (): void =>
          void loop.after(STORE_DEADLINE_MS, () => reject(new NinegridError("store_unavailable")));
        // An outage that begins after the request has run loses only the reply, so the write has happened.
        const reply = (settle: () => void): void => replies.send(() => (reachable() ? loop.enter(settle) : giveUp()));
        if (loop.dead) return;
        requests.send(() => {
          if (!reachable()) return giveUp();
          (this.realStore ? clock.hold(run()) : run()).then(
            (value) => reply(() => resolve(value)),
            (error) => reply(() => reject(error)),
          );
        });
      });

    const write: Store["write"] = async (shard, sequence, batch, options) => {
      const { until, overBytes } = refusal;
      const fits = (): boolean =>
        overBytes !== undefined && (options?.evenIfFull || JSON.stringify(batch.flat()).length <= overBytes);
      if (clock.now() >= until || fits()) return store.write(shard, sequence, batch, options);
      throw new NinegridError("store_unavailable", "The store refused the write.");
    };
    const replicated = store.replicated?.bind(store);

    return {
      refuseWrites: (ms, overBytes) => {
        refusal = { until: clock.now() + ms, overBytes };
      },
      setOutage: (ms) => {
        cutUntil = clock.now() + ms;
      },
      store: {
        description: store.description,
        indexes: indexes && {
          check: () => ask(() => indexes.check()),
          page: (table, page) => ask(() => indexes.page(table, page)),
          count: (table, range) => ask(() => indexes.count(table, range)),
          keys(table, size) {
            const next = indexes.keys(table, size);
            return () => ask(next);
          },
        },
        join: (shard) => ask(() => store.join(shard)),
        leases: () => ask(() => store.leases()),
        write: (...request) => ask(() => write(...request)),
        ...(replicated && { replicated: (shard) => ask(() => replicated(shard)) }),
        read: (table, keys) => ask(() => store.read(table, keys)),
        scan: (table) => ask(() => store.scan(table)),
        time: () => ask(async () => EPOCH_MS + clock.now()),
        close: async () => {},
      },
      bus: {
        publish: (channel, message) => {
          if (!loop.dead) published.send(() => reachable() && bus.publish(channel, message));
        },
        subscribe: (channel, receive) =>
          new Promise((resolve) => {
            let listening = true;
            const forward = (message: string): void => {
              if (loop.dead || !reachable() || (conditions.lostMessages > 0 && random() < conditions.lostMessages))
                return;
              delivered.send(() => loop.enter(() => listening && receive(message)));
            };
            published.send(async () => {
              const unsubscribe = await bus.subscribe(channel, forward);
              const stop = (): void => {
                listening = false;
                unsubscribe();
              };
              delivered.send(() => loop.enter(() => resolve(stop)));
            });
          }),
        close: async () => {},
      },
    };
  }
}
