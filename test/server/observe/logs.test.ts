import { expect, test } from "vitest";
import { resolveConfig } from "../../../src/server/config/index.js";
import { mintToken } from "../../../src/server/net/tokens.js";
import { createLog } from "../../../src/server/observe/log.js";
import { scratchFolder, serveCli } from "../../support/cli.js";
import { rawClient } from "../raw-client.js";

const secret = "a signing secret that is long enough";
const adminToken = 'an-admin-token-with-"quotes"-and-\\-in-it';

const LEAKY_GAME = `
  import { defineGame, entity } from "ninegrid";
  export const game = defineGame({ entities: { player: entity({}) } });
  export const config = { terrain: { type: "flat" } };
  export const logic = {
    join(world, player, { params }) {
      throw new Error("backend refused " + params.pass + " and " + process.env.NINEGRID_ADMIN_TOKEN);
    },
  };`;

test("a server's log is JSON lines that name the shard and hold no token, even one that the game's error quotes", async () => {
  const env = { NINEGRID_ADMIN_TOKEN: `${adminToken}\n`, NINEGRID_AUTH_SECRET: secret, NINEGRID_LOG_LEVEL: "debug" };
  const cli = await serveCli(["game.ts", "--name", "one"], { cwd: scratchFolder({ "game.ts": LEAKY_GAME }), env });
  const token = await mintToken("ada", 600, { secret });
  expect(await (await rawClient(cli.url)).hello({ token, params: { pass: token } })).toBe("hook_failed");
  expect(await (await rawClient(cli.url)).hello({ token: `${token}x` })).toBe("unauthorized");
  const headers = { authorization: `Bearer ${adminToken}` };
  expect((await fetch(`${cli.url}/admin/api/player?character=ada`, { headers })).status).toBe(200);
  expect((await fetch(`${cli.url}/nowhere?token=${token}`, { headers })).status).toBe(404);

  const { stdout, stderr } = await cli.stop();
  const lines = stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(expect.objectContaining({ name: "one", msg: "An operator exported a player" }));
  expect(lines.find(({ hook }) => hook === "join").err.message).toBe("backend refused [hidden] and [hidden]\n");
  for (const part of [...token.split("."), "an-admin-token", secret]) expect(stdout + stderr).not.toContain(part);
});

test("secrets of the config, bearer tokens and fields named like tokens are hidden", () => {
  const webhooks = { url: "https://backend.example/hook?key=k", secret };
  const lines: string[] = [];
  const log = createLog(resolveConfig({ redis: "redis://:redis-password@db", webhooks }), {
    write: (line) => lines.push(line),
  });
  const err = Object.assign(new Error(`${webhooks.url} ${secret} redis-password Bearer opaque-12345`), {
    headers: { authorization: "Basic abc" },
  });
  log.error({ err, ticket: "t", hello: { session: "s" } }, "failed");
  expect(JSON.parse(lines[0])).toMatchObject({
    err: { message: "[hidden] [hidden] [hidden] Bearer [hidden]", headers: { authorization: "[hidden]" } },
    ticket: "[hidden]",
    hello: { session: "[hidden]" },
  });
});
