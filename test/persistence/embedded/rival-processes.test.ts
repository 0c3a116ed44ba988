import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { runCli, scratchFolder } from "../../support/cli.js";
import { enter, forThisTest, serveMarket } from "../../support/market-server.js";
import { codeOf, eventsOf } from "../../support/market-world.js";
import { startRedis } from "../../support/redis.js";
import { until } from "../../support/until.js";

test("a second server on one dataDir is refused, and the first is unharmed by the longest key", async () => {
  const name = "𝒜".repeat(256);
  const dataDir = scratchFolder();
  const first = await serveMarket("--data-dir", dataDir, "--set", "limits.nameLength=256");
  const { code, stderr } = await runCli(["serve", "--port", "0", "--data-dir", dataDir]);
  expect(code).toBe(1);
  expect(stderr).toContain(`is in use by process ${first.pid}`);
  expect(await codeOf((await enter(first.url, name)).close())).toBe("ok");
});

test("across a pause past the lease, a second login and a SIGKILL, a player has one owner", async () => {
  const flags = ["--redis", (await forThisTest(startRedis())).url];
  const paused = await serveMarket(...flags);
  const before = await enter(paused.url, "ada");
  await before.call("earn", { amount: 1, save: true });
  paused.signal("SIGSTOP");
  // The socket holds this call until the shard wakes, when it may run but must never be stored.
  void codeOf(before.call("earn", { amount: 500, save: true }));
  await sleep(0);
  before.cut(Number.POSITIVE_INFINITY);

  const heir = await serveMarket(...flags);
  const ada = await enter(heir.url, "ada");
  expect(await ada.call("earn", { amount: 10, save: true })).toEqual({ gold: 111 });
  ada.cut(Number.POSITIVE_INFINITY);
  paused.signal("SIGCONT");
  await until(() => paused.output.stderr.includes("lease was revoked"));
  await until(async () => (await fetch(`${paused.url}/readyz`)).ok);

  const heard = eventsOf(await enter(heir.url, "bob"));
  await until(() => enter(paused.url, "bob"));
  await until(() => heard.includes("close replaced"));

  await heir.stop("SIGKILL");
  const after = await until(() => enter(paused.url, "ada"));
  expect([after.url, after.me.state.gold]).toEqual([paused.url, 111]);
});
