import { type TestWorldOptions, testWorld } from "ninegrid/testing";
import type { Store } from "../../src/persistence/contract/store.js";
import { game, logic } from "./market.js";

/** The market game on the virtual clock. Hooks in `options.logic` replace its own. */
export async function marketWorld(options: TestWorldOptions<typeof game> = {}) {
  const commands = { ...logic.commands, ...options.logic?.commands };
  const kit = await testWorld(game, { ...options, logic: { ...logic, ...options.logic, commands } });
  return Object.assign(kit, {
    playerOf: (client: { me: { id: number } }) => kit.world.get(client.me.id, "player"),
    stored: (name: string) => storedPlayer(kit.store, name),
    /** Changes a row of the store behind the shards' backs. */
    async edit(table: string, key: string, change: (value: string) => string) {
      const [row] = await kit.store.read(table, [key]);
      const value = change(row?.value ?? "");
      await writeRows(kit.store, [{ table, key, owner: row?.owner ?? "", value }]);
      return value;
    },
    /** Ends every shard as SIGKILL would, and starts another. */
    async crashAndRestart() {
      for (const shard of kit.shards) shard.crash();
      await kit.addShard();
    },
  });
}

/** Writes under a lease of its own, which it gives up. */
async function writeRows(store: Store, rows: { table: string; key: string; owner: string; value: string }[]) {
  await store.join("editor");
  const puts = rows.map((row) => ({ op: "put", ...row }) as const);
  await store.write("editor", 1, [[...puts, { op: "revoke", shard: "editor", sequence: 1 }]]);
}

/** A guest's record, with its row's owner. */
export async function storedPlayer(store: Store, name: string) {
  const [row] = await store.read("entities", [`player:guest:${name}`]);
  return row && { ...JSON.parse(row.value), heldBy: row.owner };
}

/** The names, or else the types, of what a client holds. */
export const inView = (client: { entities: ReadonlyMap<number, { name: string; type: string }> }) =>
  [...client.entities.values()].map(({ name, type }) => name || type).sort();

/** A list that fills with the client's shows, hides, drops, resumes and close from now on. */
export function eventsOf(client) {
  const events: string[] = [];
  for (const kind of ["show", "hide"]) client.on(kind, ({ name, type }) => events.push(`${kind} ${name || type}`));
  for (const kind of ["drop", "resume"]) client.on(kind, () => events.push(kind));
  client.on("close", ({ code }) => events.push(`close ${code}`));
  events.length = 0;
  return events;
}

export const codeOf = (promise: Promise<unknown>) =>
  promise.then(
    () => "ok",
    (error) => error.code,
  );
