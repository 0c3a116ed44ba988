import type { Row, Store } from "../../persistence/contract/store.js";

/** Reads the rows that a shard owns, a page at a time, from the table that lists their keys. */
export class ListedRows {
  /** Rows that this build cannot load. They stay untouched for one that can. */
  readonly skipped = new Set<string>();

  constructor(
    private readonly store: Pick<Store, "scan" | "read">,
    private readonly table: string,
    private readonly pageSize: number,
  ) {}

  /** Returns whether the list had any keys. */
  async visit(list: string, visit: (keys: string[], rows: (Row | undefined)[]) => Promise<unknown>): Promise<boolean> {
    const listed = [...(await this.store.scan(list)).keys()];
    const keys = listed.filter((key) => !this.skipped.has(key));
    for (let start = 0; start < keys.length; start += this.pageSize) {
      const page = keys.slice(start, start + this.pageSize);
      await visit(page, await this.store.read(this.table, page));
    }
    return listed.length > 0;
  }
}
