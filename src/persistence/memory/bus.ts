import { Listeners } from "../contract/listeners.js";
import type { Bus } from "../contract/store.js";

/** A bus within one process. */
export class MemoryBus implements Bus {
  readonly #listeners = new Listeners();

  publish(channel: string, message: string): void {
    this.#listeners.deliver(channel, message);
  }

  async subscribe(channel: string, receive: (message: string) => void): Promise<() => void> {
    return this.#listeners.add(channel, receive);
  }

  /** Does nothing: several shards share one instance, and it outlives each of them. */
  async close(): Promise<void> {}
}
