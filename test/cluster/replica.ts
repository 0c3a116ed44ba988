import type { Step, Store } from "../../src/persistence/contract/store.js";
import { MemoryStore } from "../../src/persistence/memory/store.js";

/** Gives a test world's store a replica. The function that it returns promotes one that is `lagMs` behind. */
export async function withReplica(kit: { store: Store; elapsed: number }) {
  const epoch = (await kit.store.time()) - kit.elapsed;
  const empty = () => new MemoryStore(() => epoch + kit.elapsed);
  let primary = empty();
  let failovers = 0;
  let history: { at: number; run(store: Store): Promise<unknown> }[] = [];
  const replicated = <T>(run: (store: Store) => Promise<T>) => {
    history.push({ at: kit.elapsed, run });
    return run(primary);
  };
  const replaced: Partial<Store> = {
    join: (shard) => replicated((store) => store.join(shard)),
    write: (shard, sequence, batch) => replicated((store) => store.write(shard, sequence, batch)),
    indexes: new Proxy(primary.indexes, { get: (_, method) => primary.indexes[method].bind(primary.indexes) }),
    leases: () => primary.leases(),
    read: (table, keys) => primary.read(table, keys),
    scan: (table) => primary.scan(table),
  };
  Object.assign(kit.store, replaced);

  return (lagMs: number) => {
    history = history.filter(({ at }) => at <= kit.elapsed - lagMs);
    primary = empty();
    for (const { run } of history) void run(primary);
    // Stamps are a count of puts, and those that the old primary gave out must not come again.
    const row = { table: "failover", key: "" };
    const puts = new Array<Step>(5000).fill({ op: "put", ...row, owner: "", value: "" });
    const shard = `failover-${++failovers}`;
    void replicated((store) => store.join(shard));
    const steps: Step[] = [...puts, { op: "delete", ...row }, { op: "revoke", shard, sequence: 1 }];
    void replicated((store) => store.write(shard, 1, [steps]));
  };
}
