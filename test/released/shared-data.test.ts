import { defineGame, entity, t } from "ninegrid";
import { connect } from "ninegrid/client";
import { serve } from "ninegrid/server";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/cli.js";
import { forThisTest } from "../support/market-server.js";
import { hasProgram } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { until } from "../support/until.js";
import { config, game, logic } from "./game.js";
import { released } from "./release.js";

const quiet = { ...config, port: 0, logLevel: "silent" };

test("the released client plays a game with optional fields, and has each as a list of at most one", async () => {
  const pet = t.optional(t.string());
  const pets = defineGame({ entities: { player: entity({ pet }) }, commands: { adopt: { args: { pet } } } });
  const commands = { adopt: (_, me, args) => void Object.assign(me.state, args) };
  const { connect } = released("ninegrid/client");
  const server = await serve(pets, { logic: { commands }, config: { ...quiet, dataDir: scratchFolder() } });
  onTestFinished(() => server.close());
  const ada = await connect(server.url, { name: "ada" });
  onTestFinished(() => ada.close());
  expect(ada.me.state).toEqual({ pet: [] });
  await ada.call("adopt", { pet: ["cat"] });
  expect(server.world().get(ada.me.id).state.pet).toBe("cat");
  await until(() => expect(ada.me.state).toEqual({ pet: ["cat"] }));
});

test.skipIf(!hasProgram("redis-server"))("a released shard's players hear `everyone`, and have accounts", async () => {
  const { serve: serveReleased } = released("ninegrid/server");
  const redis = (await forThisTest(startRedis())).url;
  const authenticate = ({ name }) => name !== "hero" || { account: "the hero's", character: "elf" };
  const start = async (name, how) => {
    const server = await how(game, { logic, authenticate, config: { ...quiet, name, redis } });
    onTestFinished(() => server.close());
    return server;
  };
  const old = await start("old", serveReleased);
  const names = ["a", "b", "c", "d", "hero", "roomer"];
  const places = names.map((_, index) => ({ x: index & 1 ? "9" : "-9", z: index & 2 ? "9" : "-9" }));
  const clients = await Promise.all(names.map((name, index) => connect(old.url, { name, params: places[index] })));
  onTestFinished(() => Promise.allSettled(clients.map((client) => client.close())));
  await clients[5].rooms.create({ zone: "arena" });
  const today = await start("today", serve);
  const corners = clients.slice(0, 4);
  await until(() => expect(corners.map(({ shard }) => shard).sort()).toEqual(["old", "old", "today", "today"]));
  const accountOf = ({ me }) => today.world().get(me.id).account;
  await until(() => expect(corners.map(accountOf)).toEqual(["guest:a", "guest:b", "guest:c", "guest:d"]));

  const heard = clients.map(() => []);
  for (const [index, client] of clients.entries()) client.onEvent("heard", ({ text }) => heard[index].push(text));
  for (const text of ["one", "two"]) today.world().emit("heard", { text }, { everyone: true });
  await until(() => expect(heard).toEqual(names.map(() => ["one", "two"])));

  await old.close();
  await until(() => expect(accountOf(clients[4])).toBe("the hero's"));
});
