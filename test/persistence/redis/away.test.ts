// A real server process loses its real Redis. OUTAGE_SECONDS makes the first test's outage longer.
import { describe, expect, onTestFinished, test } from "vitest";
import { enter, forThisTest, serveMarket, storedIn } from "../../support/market-server.js";
import { codeOf, eventsOf } from "../../support/market-world.js";
import { hasProgram } from "../../support/programs.js";
import { startProxy } from "../../support/proxy.js";
import { startRedis } from "../../support/redis.js";
import { until } from "../../support/until.js";

const OUTAGE_MS = Number(process.env.OUTAGE_SECONDS ?? 3) * 1000;

async function serveThroughProxy(port: number) {
  const proxy = await startProxy(port);
  onTestFinished(() => proxy.close());
  const server = await serveMarket("--redis", `redis://127.0.0.1:${proxy.port}`);
  return { proxy, ada: await enter(server.url, "ada") };
}

describe.skipIf(!hasProgram("redis-server"))("Redis away", () => {
  test("players play on, logins may retry, and all is saved when it is back", {
    timeout: OUTAGE_MS + 60_000,
  }, async () => {
    const redis = await forThisTest(startRedis());
    const { url } = await serveMarket("--redis", redis.url);
    const [ada, bob] = [await enter(url, "ada"), await enter(url, "bob")];
    await until(() => bob.entities.has(ada.me.id) && ada.entities.has(bob.me.id));
    const events = [eventsOf(ada), eventsOf(bob)];
    await redis.kill();
    ada.move({ x: 0.1, z: 0 });
    let gold = 100;
    for (const endsAt = Date.now() + OUTAGE_MS; Date.now() < endsAt; ) {
      expect(await ada.call("earn", { amount: 1 })).toEqual({ gold: ++gold });
      await expect(enter(url, "cy")).rejects.toMatchObject({ code: "store_unavailable", retryable: true });
    }
    await until(() => bob.entities.get(ada.me.id).position.x > 1);
    expect((await fetch(`${url}/healthz`)).status).toBe(200);

    await redis.restart();
    await until(async () => (await storedIn(redis.url, "ada")).state.gold === gold);
    expect(events).toEqual([[], []]);
    await until(() => enter(url, "cy"));
  });

  test("a save whose reply is cut off settles, runs once, and later saves work", async () => {
    const redis = await forThisTest(startRedis());
    const { proxy, ada } = await serveThroughProxy(redis.port);
    proxy.loseReplies();
    expect(await codeOf(ada.call("earn", { amount: 1, save: true }))).toBe("store_unavailable");
    proxy.restore();
    await until(() => ada.call("earn", { amount: 0, save: true }));
    expect((await storedIn(redis.url, "ada")).state.gold).toBe(101);
  });

  test("changes made while the primary is demoted with its socket open reach the new primary", async () => {
    const old = await forThisTest(startRedis());
    const heir = await forThisTest(startRedis({ config: [`replicaof 127.0.0.1 ${old.port}`] }));
    const { proxy, ada } = await serveThroughProxy(old.port);
    await until(async () => (await heir.command("HEXISTS", "{ninegrid}:table:entities", "player:guest:ada")) === 1);
    await heir.command("REPLICAOF", "NO", "ONE");
    await old.command("REPLICAOF", "127.0.0.1", heir.port);
    await ada.call("earn", { amount: 5 });
    proxy.targetPort = heir.port;
    await until(async () => (await storedIn(heir.url, "ada")).state.gold === 105);
    expect(ada.me.state.logins).toBe(1);
  });
});
