import { NinegridError } from "../../game/errors.js";
import type { RedisLink } from "./link.js";
import { IGNORE_MAXMEMORY } from "./script.js";

/** Well under the link's deadline, which its own checks also have to meet from behind a WAIT. */
const WAIT_MS = 1000;

/** WAIT covers only what its own connection has written, so this writes the lease again as it is, and returns it. */
const TOUCH_SCRIPT = `
local lease = redis.call('HGET', KEYS[1], ARGV[1])
if not lease then return '0' end
${IGNORE_MAXMEMORY}
redis.call('HSET', KEYS[1], ARGV[1], lease)
return lease
`;

/** Waits for replicas on a connection of its own, since WAIT holds up everything behind it. */
export class RedisReplicas {
  readonly #link: RedisLink;
  readonly #leases: string;
  readonly #wanted: number;

  constructor(link: RedisLink, leases: string, wanted: number) {
    this.#link = link;
    this.#leases = leases;
    this.#wanted = wanted;
  }

  /** Resolves with the number of replicas that are connected, or at least as many as are wanted. */
  async open(): Promise<number> {
    await this.#link.open();
    return this.#link.run((redis) => redis.wait(this.#wanted, 1));
  }

  /** Both commands go down one connection, so the server that had the lease is the one whose replicas are counted. */
  async sequenceOf(shard: string): Promise<number> {
    const [lease, count] = await this.#link.run((redis) =>
      Promise.all([redis.eval(TOUCH_SCRIPT, 1, this.#leases, shard), redis.wait(this.#wanted, WAIT_MS)]),
    );
    if (count >= this.#wanted) return Number.parseInt(String(lease), 10);
    const problem = `durability.replicas is ${this.#wanted}, and ${count} had a write after ${WAIT_MS / 1000} s.`;
    throw new NinegridError("store_unavailable", problem);
  }

  close(): void {
    this.#link.close();
  }
}
