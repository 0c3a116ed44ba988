import type { Redis } from "ioredis";
import { backoffMs } from "../../base/backoff.js";
import { NinegridError } from "../../game/errors.js";
import { withDeadline } from "../contract/deadline.js";
import type { RedisDialer } from "./dial.js";

const COMMAND_MS = 3000;
const CONNECT_MS = 5000;
const CHECK_EVERY_MS = 1000;
const BACKOFF = { firstMs: 25, mostMs: 500 };
/** Replies that mean the primary is now another server. */
const WRONG_SERVER = /\b(READONLY|MOVED|MASTERDOWN)\b/;

/**
 * Keeps one connection to the primary for ever. Any sign of trouble (silence, a close, a demotion) has one cure:
 * throw the connection away and find the primary afresh. Nothing waits for that, and nothing is sent twice.
 */
export class RedisLink {
  readonly #dialer: RedisDialer;
  readonly #description: string;
  #prepare: (client: Redis) => Promise<void> = async () => {};
  #client: Redis | undefined;
  #attempt = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #failures = 0;
  #problem = "not connected yet";
  #closed = false;

  constructor(dialer: RedisDialer, description: string) {
    this.#dialer = dialer;
    this.#description = description;
  }

  /** The connection, while there is one. */
  get client(): Redis | undefined {
    return this.#client;
  }

  /** Connects, or rejects with the plain cause. `prepare` runs on this and every later connection before it is used. */
  async open(prepare = this.#prepare): Promise<void> {
    this.#prepare = prepare;
    await this.#connect();
  }

  async run<T>(command: (client: Redis) => Promise<T>): Promise<T> {
    const client = this.#client;
    if (!client) throw this.#unavailable(this.#problem);
    try {
      return await withDeadline(command(client), COMMAND_MS, () => {
        const error = silence(COMMAND_MS);
        this.#drop(client, error.message);
        return error;
      });
    } catch (error) {
      const reason = reasonOf(error);
      if (WRONG_SERVER.test(reason)) this.#drop(client, reason);
      // The error is not kept as a cause: ioredis attaches the command to it, with every player's record.
      throw this.#unavailable(reason);
    }
  }

  close(): void {
    this.#closed = true;
    this.#disconnect("the connection was closed");
  }

  async #connect(): Promise<void> {
    const attempt = new AbortController();
    this.#attempt = attempt;
    const establish = async (): Promise<Redis> => {
      const client = await this.#dialer.dial(attempt.signal);
      await this.#dialer.verify(client);
      await this.#prepare(client);
      return client;
    };
    try {
      const client = await withDeadline(establish(), CONNECT_MS, () => silence(CONNECT_MS));
      attempt.signal.throwIfAborted();
      client.once("end", () => this.#drop(client, "the connection was lost"));
      this.#client = client;
      this.#failures = 0;
      this.#checkSoon(client);
    } catch (error) {
      attempt.abort();
      throw error;
    }
  }

  /** A connection that only listens would never learn that its server is dead or demoted. */
  #checkSoon(client: Redis): void {
    this.#timer = setTimeout(async () => {
      try {
        await withDeadline(this.#dialer.verify(client), COMMAND_MS, () => silence(COMMAND_MS));
        if (this.#client === client) this.#checkSoon(client);
      } catch (error) {
        this.#drop(client, reasonOf(error));
      }
    }, CHECK_EVERY_MS);
  }

  #drop(client: Redis, problem: string): void {
    if (this.#client === client) this.#reconnect(problem);
  }

  #reconnect(problem: string): void {
    if (this.#closed) return;
    this.#disconnect(problem);
    const waitMs = backoffMs(this.#failures++, BACKOFF);
    this.#timer = setTimeout(() => this.#connect().catch((error) => this.#reconnect(reasonOf(error))), waitMs);
  }

  #disconnect(problem: string): void {
    clearTimeout(this.#timer);
    this.#client = undefined;
    this.#problem = problem;
    this.#attempt.abort();
  }

  #unavailable(reason: string): NinegridError {
    return new NinegridError("store_unavailable", `Redis at ${this.#description} is unavailable: ${reason}.`);
  }
}

/** One line, without a full stop. */
export function reasonOf(error: unknown): string {
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  return (error instanceof Error ? error.message : String(error)).replace(/\s+/g, " ").replace(/[. ]+$/, "");
}

function silence(ms: number): Error {
  return new Error(`no answer in ${ms / 1000} s`);
}
