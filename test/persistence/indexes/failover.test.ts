import { expect, onTestFinished, test } from "vitest";
import { defineGame, entity, record, t } from "../../../src/index.js";
import { openRedis } from "../../../src/persistence/redis/index.js";
import { testWorld } from "../../../src/testing/index.js";
import { forThisTest } from "../../support/market-server.js";
import { hasProgram } from "../../support/programs.js";
import { startSentinel } from "../../support/redis.js";
import { until } from "../../support/until.js";

const game = defineGame({
  entities: { player: entity({}) },
  records: { score: record({ points: t.u8() }, { indexes: { top: ["points"] } }) },
});

test.skipIf(!hasProgram("redis-server"))("a failover loses records and their entries together", async () => {
  const { url, nodes, failover } = await forThisTest(startSentinel({ password: "secret" }));
  const { store, bus } = await openRedis({ url, namespace: "game", warn() {} });
  onTestFinished(async () => void (await Promise.all([store.close(), bus.close()])));
  const { world, settle } = await testWorld(game, { store });
  const set = (key: string, points: number) =>
    settle(world.records.update("score", key, (score) => void Object.assign(score, { points })));
  const top = async () =>
    (await settle(world.records.query("score", "top"))).rows.map(({ key, state }) => `${key} ${state.points}`);
  await set("ada", 1);
  await set("bob", 2);
  await until(async () => (await nodes[1].command("HLEN", "{game}:table:records:score")) === 2);
  const nextKeys = store.indexes.keys("records:score", 10);
  while (await nextKeys());

  await nodes[1].command("CONFIG", "SET", "masterauth", "wrong");
  await nodes[0].command("CLIENT", "KILL", "TYPE", "replica");
  await set("ada", 3);
  await set("cy", 0);
  expect(await top()).toEqual(["cy 0", "bob 2", "ada 3"]);
  await failover();
  await until(() => store.time());

  // A build that had read from the old primary learns of it, even after its last page.
  await expect(nextKeys()).rejects.toMatchObject({ code: "store_unavailable" });
  const stored = Array.from(await store.scan("records:score"), ([key, { value }]) => [
    key,
    JSON.parse(value).state.points,
  ]);
  expect(stored.sort()).toEqual([
    ["ada", 1],
    ["bob", 2],
  ]);
  expect(await top()).toEqual(["ada 1", "bob 2"]);
});
