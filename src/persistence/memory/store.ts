import { type Contents, runBatch, sequencesOf } from "../contract/batch.js";
import { isIndexTable } from "../contract/places.js";
import type { Row, Store, Transaction, WriteResult } from "../contract/store.js";
import { MemoryIndexes } from "./indexes.js";

/** A store for tests and simulations. Each call takes effect at once and resolves in a later microtask. */
export class MemoryStore implements Store {
  readonly description = "memory";
  readonly #time: () => number;
  readonly #tables = new Map<string, Map<string, Row>>();
  readonly indexes = new MemoryIndexes(this.#tables);
  #stamps = 0;

  readonly #contents: Contents = {
    leases: new Map(),
    stampOf: (table, key) => this.#tables.get(table)?.get(key)?.stamp,
    ownerOf: (table, key) => this.#tables.get(table)?.get(key)?.owner,
    put: (table, key, owner, value) => {
      if (isIndexTable(table)) this.indexes.move(table, key, value);
      const rows = this.#tables.get(table) ?? new Map<string, Row>();
      this.#tables.set(table, rows.set(key, { owner, stamp: String(++this.#stamps), value }));
    },
    delete: (table, key) => {
      if (isIndexTable(table)) this.indexes.move(table, key, undefined);
      const rows = this.#tables.get(table);
      if (rows?.delete(key) && rows.size === 0) this.#tables.delete(table);
    },
  };

  constructor(time: () => number) {
    this.#time = time;
  }

  async join(shard: string): Promise<void> {
    if (!this.#contents.leases.has(shard)) this.#contents.leases.set(shard, { sequence: 0 });
  }

  async leases(): Promise<Map<string, number>> {
    return sequencesOf(this.#contents.leases);
  }

  async write(shard: string, sequence: number, batch: readonly Transaction[]): Promise<WriteResult> {
    return runBatch(this.#contents, shard, sequence, batch);
  }

  async read(table: string, keys: readonly string[]): Promise<(Row | undefined)[]> {
    return keys.map((key) => {
      const row = this.#tables.get(table)?.get(key);
      return row && { ...row };
    });
  }

  async scan(table: string): Promise<Map<string, Row>> {
    return new Map(Array.from(this.#tables.get(table) ?? [], ([key, row]) => [key, { ...row }]));
  }

  async time(): Promise<number> {
    return this.#time();
  }

  /** Does nothing: several shards share one instance, and it outlives each of them. */
  async close(): Promise<void> {}
}
