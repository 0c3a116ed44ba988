import fc from "fast-check";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import type { Bus, Store } from "../../../src/persistence/contract/store.js";
import { until } from "../../support/until.js";
import { type Backend, backends } from "./backends.js";
import { checkHistory, histories } from "./model.js";
import { expectStamp, put, putMine, remove, written } from "./steps.js";

for (const { name, skip, start } of backends) {
  describe.skipIf(skip)(name, () => {
    let backend: Backend;
    let store: Store;
    let bus: Bus;
    let opened = 0;
    const row = async (key: string) => (await store.read("t", [key]))[0];

    beforeAll(async () => {
      backend = await start();
    });
    afterAll(() => backend?.stop());
    beforeEach(async () => {
      ({ store, bus } = await backend.open(`world${opened++}`));
      await store.join("a");
    });
    afterEach(() => Promise.all([store.close(), bus.close()]));

    test("rows are read in the order asked, and scanned by table", async () => {
      expect(await store.write("a", 1, [[put("x", "1"), put("y", "2", "")], [put("x", "3", "a", "tt")]])).toEqual(
        written(true, true),
      );
      expect(await store.read("t", ["y", "none", "x"])).toMatchObject([
        { owner: "", value: "2" },
        undefined,
        { owner: "a", value: "1" },
      ]);
      expect(await store.read("t", [])).toEqual([]);
      expect([...(await store.scan("t")).keys()].sort()).toEqual(["x", "y"]);
      expect((await store.scan("other")).size).toBe(0);
    });

    test("a write renews the lease, and joining again does not reset it", async () => {
      expect(await store.leases()).toEqual(new Map([["a", 0]]));
      expect(await store.write("a", 0, [[put("x", "1")]])).toEqual({ status: "stale" });
      expect(await store.write("a", 1, [])).toEqual(written());
      await store.join("a");
      expect(await store.leases()).toEqual(new Map([["a", 1]]));
    });

    test("a repeated batch runs nothing and answers the same, and an older one is stale", async () => {
      const batch = [[expectStamp("x", ""), put("x", "1")], [expectStamp("x", "")]];
      expect(await store.write("a", 1, batch)).toEqual(written(true, false));
      const first = await row("x");
      expect(await store.write("a", 1, batch)).toEqual(written(true, false));
      await store.write("a", 2, []);
      expect(await store.write("a", 1, [[put("x", "late")]])).toEqual({ status: "stale" });
      expect(await row("x")).toEqual(first);
    });

    test("a gap in sequence numbers is reported as rewound, on a repeat too", async () => {
      const rewound = { ...written(true), rewound: true };
      expect(await store.write("a", 5, [[put("x", "1")]])).toEqual(rewound);
      expect(await store.write("a", 5, [[put("x", "1")]])).toEqual(rewound);
      expect(await store.write("a", 6, [])).toEqual(written());
    });

    test("a transaction is all or nothing, and sees earlier transactions but not itself", async () => {
      const result = await store.write("a", 1, [
        [put("x", "1", "b"), expectStamp("x", ""), putMine("x", "2", "b")],
        [put("y", "1"), putMine("x", "3")],
        [remove("x", true)],
      ]);
      expect(result).toEqual(written(true, false, false));
      expect(await store.read("t", ["x", "y"])).toMatchObject([{ owner: "b", value: "2" }, undefined]);
    });

    test("a row that is deleted and written again has a new stamp", async () => {
      await store.write("a", 1, [[put("x", "same")]]);
      const { stamp } = await row("x");
      await store.write("a", 2, [[expectStamp("x", stamp), remove("x")], [put("x", "same")]]);
      expect(await store.write("a", 3, [[expectStamp("x", stamp)]])).toEqual(written(false));
    });

    test("a shard is revoked only at the sequence number seen, and then writes nothing", async () => {
      await store.join("b");
      await store.write("b", 1, []);
      const result = await store.write("a", 1, [
        [{ op: "revoke", shard: "b", sequence: 0 }],
        [{ op: "expectLease", shard: "b", held: false }],
        [{ op: "revoke", shard: "b", sequence: 1 }],
        [{ op: "expectLease", shard: "b", held: false }],
      ]);
      expect(result).toEqual(written(false, false, true, true));
      expect(await store.write("b", 2, [[put("x", "1")]])).toEqual({ status: "revoked" });
      expect(await row("x")).toBeUndefined();
    });

    test("a shard leaves by revoking itself", async () => {
      expect(await store.write("a", 1, [[put("x", "1", ""), { op: "revoke", shard: "a", sequence: 1 }]])).toEqual(
        written(true),
      );
      expect((await store.leases()).size).toBe(0);
      expect(await row("x")).toMatchObject({ value: "1" });
    });

    test("of shards that race for a row, one wins", async () => {
      const shards = ["p", "q", "r", "s"];
      await Promise.all(shards.map((shard) => store.join(shard)));
      const results = await Promise.all(
        shards.map((shard) =>
          store.write(shard, 1, [[expectStamp("x", ""), put("x", shard, shard)], [put(shard, shard)]]),
        ),
      );
      const winners = shards.filter((_, index) => results[index].applied[0]);
      expect(winners).toEqual([(await row("x")).owner]);
      expect((await store.read("t", shards)).map(({ value }) => value)).toEqual(shards);
    });

    test("any text stays text", async () => {
      const texts = [
        "",
        " ",
        "\0",
        "a b\r\nc",
        "ÿ\uffff",
        "\ufeffbom",
        "{tag}",
        "__proto__",
        "'\"\\%s]]",
        "玩家🐺",
        "界".repeat(340),
      ];
      await store.write("a", 1, [texts.flatMap((table) => texts.map((key) => put(key, key + table, "a", table)))]);
      for (const table of texts) {
        const scanned = new Map([...(await store.scan(table))].map(([key, { value }]) => [key, value]));
        expect(scanned).toEqual(new Map(texts.map((key) => [key, key + table])));
        expect((await store.read(table, texts)).map(({ value }) => value)).toEqual(texts.map((key) => key + table));
      }
      const large = "é".repeat(500_000);
      await store.write("a", 2, [[put("large", large)], [putMine("large", `${large}!`)]]);
      expect((await row("large")).value === `${large}!`).toBe(true);
    });

    test("a batch of 30,000 steps is stored whole", async () => {
      const keys = Array.from({ length: 30_000 }, (_, index) => `k${index}`);
      const result = await until(() =>
        store.write(
          "a",
          1,
          keys.map((key) => [putMine(key, key)]),
        ),
      );
      expect(result.applied.filter(Boolean).length).toBe(keys.length);
      expect((await until(() => store.scan("t"))).size).toBe(keys.length);
      expect((await until(() => store.read("t", keys))).every(({ value }, index) => value === keys[index])).toBe(true);
      await until(() => store.write("a", 2, [keys.map((key) => remove(key, true))]));
      expect((await store.scan("t")).size).toBe(0);
    });

    test("random histories match a model", async () => {
      let run = 0;
      await fc.assert(
        fc.asyncProperty(histories, (history) => checkHistory(store, history, `${run++}/`)),
        { seed: 9, numRuns: 30 },
      );
    });

    test("the time is in Unix milliseconds, and the description has no password", async () => {
      const before = Date.now();
      const time = await store.time();
      expect(time).toBeGreaterThanOrEqual(before);
      expect(time).toBeLessThanOrEqual(Date.now());
      expect(store.description).not.toMatch(/p(@|%40)ss/);
    });

    test("the bus delivers in order to each subscription until it stops", async () => {
      const heard: string[] = [];
      const hear = (message: string) => heard.push(message);
      const stopFirst = await bus.subscribe("区 {1}*", hear);
      const stopSecond = await bus.subscribe("区 {1}*", hear);
      await bus.subscribe("end", hear);
      bus.publish("区 {1}*", "🐺\0");
      bus.publish("nobody", "lost");
      expect(heard).toEqual([]);
      await until(() => heard.length === 2);
      stopFirst();
      stopFirst();
      bus.publish("区 {1}*", "once");
      await until(() => heard.length === 3);
      stopSecond();
      bus.publish("区 {1}*", "never");
      bus.publish("end", "");
      await until(() => heard.length === 4);
      expect(heard).toEqual(["🐺\0", "🐺\0", "once", ""]);
    });

    test("another deployment sees neither rows nor messages", async () => {
      const other = await backend.open(`world${opened - 1}}:table:`);
      const heard: string[] = [];
      await other.bus.subscribe("news", (message) => heard.push(message));
      bus.publish("news", "ours");
      await bus.subscribe("flushed", () => {});
      await store.write("a", 1, [[put("x", "1")]]);
      other.bus.publish("news", "theirs");
      await until(() => heard.length > 0);
      expect([heard, (await other.store.scan("t")).size, (await other.store.leases()).size]).toEqual([
        ["theirs"],
        0,
        0,
      ]);
      await Promise.all([other.store.close(), other.bus.close()]);
    });
  });
}
