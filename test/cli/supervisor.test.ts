import { expect, onTestFinished, test } from "vitest";
import { scratchFolder, serveCli } from "../support/cli.js";
import { startRedis } from "../support/redis.js";

const GAME = `
import { defineGame, entity } from "ninegrid";
console.log("Loaded by " + process.pid + ".");
export const game = defineGame({ entities: { player: entity({}) } });
export const config = { terrain: { type: "flat" }, cluster: { leaseSeconds: 1 } };
`;

test("--shards starts a crashed shard again, and waits longer when it crashes again", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const cwd = scratchFolder({ "game.mjs": GAME });
  const server = await serveCli(["game.mjs", "--shards", "2", "--redis", redis.url], { cwd });
  for (const started of [2, 3]) {
    // A shard prints its address before it tells its parent, and a death before that is a failed start.
    await fetch(`${(await server.urls(started)).at(-1)}/healthz`);
    process.kill(Number((await server.printed(/Loaded by (\d+)\./)).at(-1)), "SIGKILL");
  }
  const url = (await server.urls(4))[3];
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  expect(server.output.stderr.match(/starts again in .*/g)).toEqual(["starts again in 0.5 s.", "starts again in 1 s."]);
  expect((await server.stop()).code).toBe(0);
});
