import * as today from "ninegrid";
import { serve } from "ninegrid/server";
import { expect, onTestFinished, test } from "vitest";
import { forThisTest } from "../support/market-server.js";
import { hasProgram } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { until } from "../support/until.js";
import { config } from "./game.js";
import { released } from "./release.js";

const [oldRoot, oldServer] = [released("ninegrid"), released("ninegrid/server")];
const gameOf = ({ defineGame, entity }, score) => defineGame({ entities: { player: entity({}) }, records: { score } });

test.skipIf(!hasProgram("redis-server"))("what a released shard writes is never missing from an index", async () => {
  const { url } = await forThisTest(startRedis());
  const start = async (serve, game) => {
    const server = await serve(game, { config: { ...config, redis: url, port: 0, logLevel: "silent" } });
    onTestFinished(() => server.close());
    const { records } = server.world();
    const set = (key, points) => records.update("score", key, (score) => void Object.assign(score, { points }));
    return { server, records, set };
  };
  const fields = { points: today.t.u32() };
  const ours = await start(serve, gameOf(today, today.record(fields, { indexes: { top: ["points"] } })));
  const keys = async () => (await ours.records.query("score", "top")).rows.map(({ key }) => key);
  await Promise.all([ours.set("ada", 1), ours.set("bob", 2), ours.set("cy", 3)]);
  expect(await keys()).toEqual(["ada", "bob", "cy"]);

  const old = await start(oldServer.serve, gameOf(oldRoot, fields));
  await Promise.all([old.set("ada", 9), old.set("di", 0), old.records.delete("score", "bob")]);
  await expect(keys()).rejects.toMatchObject({ code: "index_building", retryable: true });
  await old.server.close();
  await until(async () => expect(await keys()).toEqual(["di", "cy", "ada"]));
  expect(await ours.records.count("score", "top")).toBe(3);
});
