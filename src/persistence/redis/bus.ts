import type { Redis } from "ioredis";
import { Listeners } from "../contract/listeners.js";
import type { Bus } from "../contract/store.js";
import type { RedisLink } from "./link.js";

/** Past this, Redis is not keeping up and messages are dropped. */
const MAX_UNSENT_BYTES = 16 * 1024 * 1024;

const PLAIN = { publish: "publish", subscribe: "subscribe", unsubscribe: "unsubscribe", event: "message" };
/** A cluster copies a plain message to every node, and a sharded one only to the slot's own. */
const SHARDED = { publish: "spublish", subscribe: "ssubscribe", unsubscribe: "sunsubscribe", event: "smessage" };

/** Pub/sub on one RESP3 connection of its own, so that no message waits in a socket behind a batch. */
export class RedisBus implements Bus {
  readonly #link: RedisLink;
  readonly #prefix: string;
  readonly #words: typeof PLAIN;
  readonly #listeners = new Listeners();

  constructor(link: RedisLink, prefix: string, sharded: boolean) {
    this.#link = link;
    this.#prefix = prefix;
    this.#words = sharded ? SHARDED : PLAIN;
  }

  open(): Promise<void> {
    return this.#link.open((client) => this.#listenOn(client));
  }

  publish(channel: string, message: string): void {
    const client = this.#link.client;
    if (!client || client.stream.writableLength > MAX_UNSENT_BYTES) return;
    client.call(this.#words.publish, this.#prefix + channel, message).catch(dropped);
  }

  async subscribe(channel: string, receive: (message: string) => void): Promise<() => void> {
    const name = this.#prefix + channel;
    const stop = this.#listeners.add(name, receive, () => {
      this.#link.client?.call(this.#words.unsubscribe, name).catch(dropped);
    });
    try {
      await this.#link.run((client) => client.call(this.#words.subscribe, name));
      return stop;
    } catch (error) {
      stop();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#link.close();
  }

  async #listenOn(client: Redis): Promise<void> {
    client.on(this.#words.event, (name: string, message: string) => this.#listeners.deliver(name, message));
    const names = this.#listeners.channels();
    await Promise.all(names.map((name) => client.call(this.#words.subscribe, name)));
    const wanted = new Set(this.#listeners.channels());
    for (const name of names) if (!wanted.has(name)) client.call(this.#words.unsubscribe, name).catch(dropped);
  }
}

/** Delivery is at most once, and the link finds a broken connection by itself. */
function dropped(): void {}
