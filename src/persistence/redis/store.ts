import { written } from "../contract/batch.js";
import { ByteRun } from "../contract/byte-run.js";
import { isIndexTable } from "../contract/places.js";
import { newStamp, parseRow } from "../contract/row-text.js";
import type { Row, Store, Transaction, WriteOptions, WriteResult } from "../contract/store.js";
import { hashPages } from "./hash-pages.js";
import { RedisIndexes } from "./indexes.js";
import type { RedisLink } from "./link.js";
import type { RedisNames } from "./names.js";
import type { RedisReplicas } from "./replicas.js";
import { encodeBatch, WRITE_SCRIPT } from "./script.js";

/** Small enough that a page holds up no other shard's write. */
const SCAN_PAGE_ROWS = 2000;

/** Each table is a hash. */
export class RedisStore implements Store {
  readonly description: string;
  readonly indexes: RedisIndexes;
  readonly replicated?: Store["replicated"];
  readonly #link: RedisLink;
  readonly #replicas: RedisReplicas | undefined;
  readonly #names: RedisNames;
  readonly #encoded = new ByteRun();

  constructor(link: RedisLink, names: RedisNames, description: string, replicas?: RedisReplicas) {
    this.#replicas = replicas;
    if (replicas) this.replicated = (shard) => replicas.sequenceOf(shard);
    this.#link = link;
    this.#names = names;
    this.description = description;
    this.indexes = new RedisIndexes(link, names);
  }

  async join(shard: string): Promise<void> {
    await this.#link.run((redis) => redis.hsetnx(this.#names.leases, shard, "0"));
  }

  async leases(): Promise<Map<string, number>> {
    const leases = await this.#link.run((redis) => redis.hgetall(this.#names.leases));
    return new Map(Object.entries(leases).map(([shard, lease]) => [shard, Number.parseInt(lease, 10)]));
  }

  async write(
    shard: string,
    sequence: number,
    batch: readonly Transaction[],
    options?: WriteOptions,
  ): Promise<WriteResult> {
    const evenIfFull = options?.evenIfFull || batch.every((steps) => steps.every(({ op }) => op !== "put"));
    const reply = await this.#link.run((redis) => {
      const { leases, tablePrefix, sortedPrefix } = this.#names;
      const tables = encodeBatch(this.#encoded, batch);
      const sorted = tables.filter(isIndexTable).map((table) => sortedPrefix + table);
      const keys = [leases, ...tables.map((table) => tablePrefix + table), ...sorted];
      // The script goes whole each time: it is small, and no new primary can answer NOSCRIPT.
      // ioredis copies the arguments before it returns, so the buffer is free for the next batch.
      return redis.call("EVAL", [
        WRITE_SCRIPT,
        keys.length,
        ...keys,
        shard,
        sequence,
        newStamp(),
        this.#encoded.view(),
        Number(evenIfFull),
      ]);
    });
    if (reply === "revoked" || reply === "stale") return { status: reply };
    const [, transactions = 0, rewound, ...failed] = String(reply).split(" ").map(Number);
    return written({ transactions, failed, rewound: rewound === 1 });
  }

  async read(table: string, keys: readonly string[]): Promise<(Row | undefined)[]> {
    if (keys.length === 0) return [];
    const rows = await this.#link.run((redis) => redis.hmget(this.#names.tablePrefix + table, ...keys));
    return rows.map((row) => (row === null ? undefined : parseRow(row)));
  }

  async scan(table: string): Promise<Map<string, Row>> {
    const rows = new Map<string, Row>();
    const next = hashPages(this.#link, this.#names.tablePrefix + table, SCAN_PAGE_ROWS);
    for (let page = await next(); page; page = await next()) {
      for (let at = 0; at < page.length; at += 2) rows.set(page[at], parseRow(page[at + 1]));
    }
    return rows;
  }

  async time(): Promise<number> {
    const [seconds, microseconds] = await this.#link.run((redis) => redis.time());
    return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
  }

  async close(): Promise<void> {
    this.#link.close();
    this.#replicas?.close();
  }
}
