// The store answers reads, and refuses writes.
import { describe, expect, test } from "vitest";
import type { Step } from "../../../src/persistence/contract/store.js";
import { Journal } from "../../../src/persistence/journal/journal.js";
import { MemoryStore } from "../../../src/persistence/memory/store.js";
import { seededRandom } from "../../../src/testing/seeded-random.js";
import { VirtualClock } from "../../../src/testing/virtual-clock.js";
import { codeOf, eventsOf, marketWorld } from "../../support/market-world.js";

const leasesOf = async (kit) => [...(await kit.store.leases()).keys()].sort();

describe.each([
  ["every write", undefined],
  ["all but a renewal", 10],
  ["large writes", 2000],
])("a store that refuses %s", (_, overBytes) => {
  test.each([
    ["every shard", 3, 3],
    ["every shard, with a short lease", 3, 1],
    ["one shard", 1, 3],
  ])("of %s revokes nobody and loses nothing", async (_, refused, leaseSeconds) => {
    const backend = { rttMs: 10, jitterMs: 10 };
    const kit = await marketWorld({ shards: 3, backend, config: { cluster: { leaseSeconds } } });
    const ada = await kit.join("ada");
    await kit.advance(2000);
    const [events, leases] = [eventsOf(ada), await leasesOf(kit)];
    const home = kit.shards.find(({ name }) => name === ada.shard);
    const shards = [home, ...kit.shards.filter((shard) => shard !== home)].slice(0, refused);
    // One gets back to the store well before the next.
    for (const [index, shard] of shards.entries()) shard.refuseWrites(12_000 + index * 700, overBytes);
    await ada.call("earn", { amount: 5 });
    for (let count = 0; count < 50; count++) home.world().spawn("wolf", { position: ada.me.position });
    await kit.advance(11_000);
    expect((await kit.stored("ada")).state.gold).toBe(100);
    await kit.advance(6000);
    expect(await leasesOf(kit)).toEqual(leases);
    expect((await kit.stored("ada")).state.gold).toBe(105);
    expect((await kit.store.scan("entities")).size).toBe(52);
    expect(events.filter((event) => !event.startsWith("show"))).toEqual([]);
  });

  test("has a shard that died meanwhile recovered once it takes them again", async () => {
    const kit = await marketWorld({ shards: 2 });
    const ada = await kit.join("ada");
    await ada.call("earn", { amount: 5, save: true });
    for (const shard of kit.shards) shard.refuseWrites(6000, overBytes);
    const home = kit.shards.find(({ name }) => name === ada.shard);
    home.crash();
    await kit.until(() => ada.connected && ada.shard !== home.name, 14_000);
    expect(await ada.call("earn", { amount: 1, save: true })).toEqual({ gold: 106 });
  });
});

test("writes that are slow for everyone, while reads are quick and the bus is mute, revoke nobody", async () => {
  let held: Promise<unknown> | undefined;
  const wrapStore = (store, name) => ({
    ...store,
    async write(...request) {
      await held;
      if (name === "shard-2") await store.time();
      return store.write(...request);
    },
  });
  const kit = await marketWorld({ shards: 2, wrapStore, config: { cluster: { leaseSeconds: 1 } } });
  const leases = await leasesOf(kit);
  kit.backend.lostMessages = 1;
  kit.backend.rttMs = 20;
  held = kit.advance(1800);
  await held;
  await kit.advance(3000);
  expect(await leasesOf(kit)).toEqual(leases);
});

test("a full store still deletes records and despawned entities, and keeps no pile of checkpoints", async () => {
  let longest = 0;
  const wrapStore = (store) => ({
    ...store,
    write(shard, sequence, batch, options) {
      longest = Math.max(longest, batch.length);
      return store.write(shard, sequence, batch, options);
    },
  });
  const kit = await marketWorld({ wrapStore });
  const ada = await kit.join("ada");
  const { records } = kit.world;
  await kit.settle(records.update("guild", "owls", (guild) => void guild.bank++));
  const [wolf] = kit.world.entities("wolf");
  kit.shards[0].refuseWrites(60_000, 10);
  longest = 0;
  wolf.state.hp--;
  ada.move({ x: 0.1, z: 0 });
  await kit.advance(30_000);

  expect(await codeOf(kit.settle(records.update("guild", "bats", () => {})))).toBe("store_unavailable");
  await kit.settle(records.delete("guild", "owls"));
  kit.world.despawn(wolf);
  await kit.advance(500);
  const left = async () => [...(await kit.store.scan("entities")).keys(), ...(await kit.store.scan("records:guild"))];
  expect(await left()).toEqual(["player:guest:ada"]);
  await kit.advance(40_000);
  expect(await left()).toEqual(["player:guest:ada"]);
  expect(longest).toBeLessThan(10);
});

test("a checkpoint that needs several batches waits for room like any other", async () => {
  const kit = await marketWorld();
  kit.shards[0].refuseWrites(5000, 2000);
  for (let count = 0; count < 2000; count++) kit.world.spawn("wolf", { position: { x: 0, z: 0 } });
  await kit.advance(4000);
  expect((await kit.store.scan("entities")).size).toBe(1);
  await kit.advance(2000);
  expect((await kit.store.scan("entities")).size).toBe(2001);
});

test("whatever is refused, lost or sent ahead, each transaction runs once, with the outcome that its turn gives", async () => {
  let overtakings = 0;
  for (let seed = 1; seed <= 100; seed++) {
    const random = seededRandom(seed);
    const pick = (...choices) => choices[Math.floor(random() * choices.length)];
    const clock = new VirtualClock();
    const [store, model] = [new MemoryStore(() => 0), new MemoryStore(() => 0)];
    await Promise.all([store.join("a"), model.join("a")]);
    const write = store.write.bind(store);
    let late = () => {};
    store.write = async (...request) => {
      const fate = request[2].length === 0 ? pick("ok", "ok", "reply") : pick("ok", "reply", "late", "no", "no", "no");
      if (random() < 0.5) late();
      if (fate === "late") late = () => void write(...request);
      const result = fate === "ok" || fate === "reply" ? await write(...request) : undefined;
      if (fate !== "ok") throw new Error(fate);
      return result;
    };
    const journal = new Journal(store, "a", clock, new Proxy({}, { get: () => () => {} }));
    const step = (value: string): Step => {
      const row = { table: pick("t", "u"), key: pick("x", "y", "z") };
      const put = { op: "put", ...row, owner: pick("a", "b"), value, ifMine: pick(true, false) };
      return pick(put, put, put, { op: "delete", ...row }, { op: "expectStamp", ...row, stamp: "" });
    };
    const [expected, outcomes] = [[], []];
    for (let turn = 0; turn < 40; turn++) {
      const transaction = Array.from({ length: pick(1, 1, 2, 3) }, () => step(`${turn}`));
      expected.push([turn, (await model.write("a", turn + 1, [transaction])).applied[0]]);
      journal.append(transaction, (applied) => outcomes.push([turn, applied]), random() < 0.2);
      await clock.advance(pick(0, 0, 30));
    }
    while (!journal.idle) await clock.advance(1000);
    overtakings += outcomes.filter(([turn], index) => turn > index).length;
    expect(outcomes.sort(([a], [b]) => a - b)).toEqual(expected);
    const rowsOf = async (from, table) => [...(await from.scan(table))].map(([key, row]) => key + row.value).sort();
    for (const table of ["t", "u"]) expect(await rowsOf(store, table)).toEqual(await rowsOf(model, table));
  }
  expect(overtakings).toBeGreaterThan(50);
});
