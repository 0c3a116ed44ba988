import { isIP } from "node:net";
import { type ConnectionOptions, checkServerIdentity } from "node:tls";
import { Redis, type RedisOptions } from "ioredis";
import { z } from "zod";
import type { Address, RedisTarget } from "./url.js";

/** For one step of connecting. Short, so that a dead sentinel or node leaves time to ask the next. */
const STEP_MS = 1500;

const clusterNode = z.tuple([z.string().nullable(), z.number()], z.unknown());
const clusterSlots = z.array(z.tuple([z.number(), z.number(), clusterNode], clusterNode));

/**
 * Finds and connects to the one server that takes a deployment's writes. All its keys share a slot,
 * so that is a single connection on a cluster too.
 */
export class RedisDialer {
  readonly #target: RedisTarget;
  readonly #anyKey: string;
  /** The cluster as last seen, for when the nodes in the URL are gone. */
  #knownNodes: Address[] = [];

  constructor(target: RedisTarget, anyKey: string) {
    this.#target = target;
    this.#anyKey = anyKey;
  }

  /** The client never reconnects or queues by itself. `signal` ends it, connected or not. */
  async dial(signal: AbortSignal): Promise<Redis> {
    const { topology, addresses } = this.#target;
    if (topology === "sentinel") return this.#connect(addresses[0], signal, this.#sentinelOptions());
    return this.#connect(topology === "cluster" ? await this.#findSlotOwner(signal) : addresses[0], signal);
  }

  /** Rejects unless `client` is still connected to the right server. */
  async verify(client: Redis): Promise<void> {
    // HELLO, unlike ROLE and INFO, is open to every ACL user.
    const hello = z.array(z.unknown()).parse(await client.call("HELLO", 3));
    const fact = (name: string): unknown => hello[hello.indexOf(name) + 1];
    const mode = fact("mode");
    if (this.#target.topology !== "cluster" && (mode === "cluster" || mode === "sentinel")) {
      throw new Error(`the server runs in ${mode} mode, so start the URL with redis+${mode}://`);
    }
    if (fact("role") !== "master") throw new Error("the server is a replica, not the primary");
    // Answered with MOVED once the slot is elsewhere.
    if (this.#target.topology === "cluster") await client.exists(this.#anyKey);
  }

  async #findSlotOwner(signal: AbortSignal): Promise<Address> {
    const answered = new AbortController();
    const stop = (): void => answered.abort();
    signal.addEventListener("abort", stop);
    const nodes = new Map([...this.#target.addresses, ...this.#knownNodes].map((at) => [`${at.host} ${at.port}`, at]));
    try {
      return await Promise.any([...nodes.values()].map((node) => this.#askNode(node, answered.signal)));
    } catch (error) {
      throw error instanceof AggregateError ? error.errors[0] : error;
    } finally {
      stop();
      signal.removeEventListener("abort", stop);
    }
  }

  async #askNode(node: Address, signal: AbortSignal): Promise<Address> {
    // Each question gets a signal of its own, since Node warns about many listeners on one.
    const client = await this.#connect(node, AbortSignal.any([signal]));
    const [slot, reply] = await Promise.all([client.cluster("KEYSLOT", this.#anyKey), client.cluster("SLOTS")]);
    const ranges = clusterSlots.parse(reply);
    const addressOf = ([host, port]: z.infer<typeof clusterNode>): Address => ({ host: host || node.host, port });
    const owner = ranges.find(([first, last]) => first <= slot && slot <= last)?.[2];
    if (!owner) throw new Error(`no node of the cluster serves slot ${slot}`);
    this.#knownNodes = ranges.map(([, , primary]) => addressOf(primary));
    return addressOf(owner);
  }

  async #connect(address: Address, signal: AbortSignal, extra: RedisOptions = {}): Promise<Redis> {
    signal.throwIfAborted();
    const { username, password, db } = this.#target;
    const client = new Redis({
      ...address,
      username,
      password,
      db,
      tls: this.#tlsOptions(address),
      lazyConnect: true,
      retryStrategy: null,
      enableOfflineQueue: false,
      enableReadyCheck: false,
      maintNotifications: "disabled",
      disableClientInfo: true,
      connectTimeout: STEP_MS * 2,
      disconnectTimeout: 100,
      ...extra,
      replyMapping: "legacy",
    });
    signal.addEventListener("abort", () => client.disconnect(), { once: true });
    // `connect` itself says no more than that the connection closed.
    await new Promise<void>((resolve, reject) => {
      client.on("error", reject);
      client.connect().then(resolve, reject);
    });
    return client;
  }

  #sentinelOptions(): RedisOptions {
    const { addresses, primaryName, sentinelUsername, sentinelPassword, tls } = this.#target;
    // Each attempt starts from another sentinel, so one that is dead or out of date cannot block them all.
    const start = Math.floor(Math.random() * addresses.length);
    return {
      sentinels: [...addresses.slice(start), ...addresses.slice(0, start)],
      name: primaryName,
      sentinelUsername,
      sentinelPassword,
      sentinelTLS: this.#tlsOptions(),
      tls: this.#tlsOptions(),
      enableTLSForSentinelMode: tls !== undefined,
      sentinelCommandTimeout: STEP_MS,
      sentinelRetryStrategy: () => null,
      sentinelReconnectStrategy: () => 1000,
      // A replaced primary goes on taking writes for seconds, and all of those are lost.
      failoverDetector: true,
    };
  }

  #tlsOptions(address?: Address): ConnectionOptions | undefined {
    const { tls, addresses } = this.#target;
    if (!tls) return undefined;
    return {
      ...tls,
      ...(address && !isIP(address.host) ? { servername: address.host } : {}),
      // Sentinels and cluster nodes name each other by IP address, while certificates bear the names in the URL.
      checkServerIdentity: (host, certificate) =>
        addresses.some((named) => !checkServerIdentity(named.host, certificate))
          ? undefined
          : checkServerIdentity(host, certificate),
    };
  }
}
