// The server is a real process on a real Redis. resume.test.ts checks timing, on the virtual clock.
import { describe, expect, test } from "vitest";
import { enter, forThisTest, serveMarket } from "../../support/market-server.js";
import { codeOf, eventsOf, inView } from "../../support/market-world.js";
import { freePort } from "../../support/ports.js";
import { hasProgram } from "../../support/programs.js";
import { startRedis } from "../../support/redis.js";
import { until } from "../../support/until.js";

const FOR_NOW = Number.POSITIVE_INFINITY;

async function start(...flags: string[]) {
  const redis = await forThisTest(startRedis());
  return serveMarket("--redis", redis.url, "--set", "session.resumeSeconds=60", ...flags);
}

describe.skipIf(!hasProgram("redis-server"))("reconnecting", () => {
  test("a full shard keeps a dropped player's place, who resumes to the world as it is now", async () => {
    const { url } = await start("--set", "limits.players=2");
    const [ada, bob] = [await enter(url, "ada"), await enter(url, "bob")];
    await until(() => ada.entities.has(bob.me.id));
    const events = eventsOf(ada);
    ada.cut(FOR_NOW);
    await until(() => !ada.connected);
    expect(await codeOf(enter(url, "cy"))).toBe("shard_full");

    await bob.close();
    const cy = await enter(url, "cy");
    ada.restore();
    await until(() => events.length >= 4);
    expect(events.toSorted()).toEqual(["drop", "hide bob", "resume", "show cy"]);
    expect(inView(ada)).toEqual(["cy", "rabbit", "wolf"]);
    expect(ada.me.state.logins).toBe(1);
    cy.move({ x: 1, z: 0 });
    await until(() => ada.entities.get(cy.me.id).position.x > 1);
  });

  test("after a restart with a lower tick number, the first update is applied", async () => {
    const port = `${await freePort()}`;
    const [redis, empty] = await Promise.all([forThisTest(startRedis()), forThisTest(startRedis())]);
    const flags = ["--port", port, "--set", "session.resumeSeconds=60"];
    const first = await serveMarket("--redis", redis.url, "--set", "tickMs=20", ...flags);
    const ada = await enter(first.url, "ada");
    await ada.call("earn", { amount: 5 });
    await until(() => ada.tick > 60);
    await first.stop("SIGKILL");
    await until(() => !ada.connected);
    const lastTick = ada.tick;
    const firstUpdate = new Promise((resolve) =>
      ada.on("tick", () => resolve([ada.tick < lastTick, ada.me.state.gold])),
    );
    await serveMarket("--redis", empty.url, "--set", "tickMs=1000", ...flags);
    expect(await firstUpdate).toEqual([true, 100]);
    ada.move({ x: 1, z: 0 });
    await until(() => ada.me.position.x > 0);
  });

  test("when every socket is cut at once, all resume, with no entity or call doubled", async () => {
    const { url } = await start();
    const clients = await Promise.all(Array.from({ length: 40 }, (_, index) => enter(url, `bot ${index}`)));
    await until(() => clients.every(({ entities }) => entities.size === 41));
    const events = clients.map(eventsOf);
    const replies = clients.map((client) => client.call("earn", { amount: 1, save: true }));
    for (const client of clients) client.cut();
    expect(await Promise.all(replies)).toEqual(clients.map(() => ({ gold: 101 })));
    await Promise.all(clients.map((client) => client.call("earn", {})));
    for (const client of clients) {
      expect([client.entities.size, client.me.state]).toEqual([41, { gold: 101, logins: 1 }]);
    }
    expect(events).toEqual(clients.map(() => ["drop", "resume"]));
  });
});
