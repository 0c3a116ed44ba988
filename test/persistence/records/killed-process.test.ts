import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { scratchFolder } from "../../support/cli.js";
import { enter, forThisTest, serveMarket, storedIn } from "../../support/market-server.js";
import { inView } from "../../support/market-world.js";
import { startRedis } from "../../support/redis.js";
import { until } from "../../support/until.js";

const stores = {
  embedded: async () => ["--data-dir", scratchFolder()],
  Redis: async () => ["--redis", (await forThisTest(startRedis())).url],
};

test.each(Object.keys(stores))(
  "SIGKILL amid trades loses no confirmed one, and SIGTERM nothing (%s)",
  async (store) => {
    const flags = await stores[store]();
    const first = await serveMarket(...flags);
    const [ada, bob, cy] = await Promise.all(["ada", "bob", "cy"].map((name) => enter(first.url, name)));
    await until(() => ada.entities.has(bob.me.id));
    const wolf = [...ada.entities.values()].find(({ type }) => type === "wolf");
    cy.move({ x: 1, z: 0 });
    await until(() => cy.me.position.x > 12);
    let confirmed = 0;
    for (let trade = 0; trade < 60; trade++) {
      const paid = () => ++confirmed === 1 && first.signal("SIGKILL");
      ada.call("pay", { to: bob.me.id, amount: 1 }).then(paid, () => {});
      await sleep(5);
    }
    await first.ended;

    const second = await serveMarket(...flags);
    const back = await Promise.all(["ada", "bob", "cy"].map((name) => enter(second.url, name)));
    const [left, got] = back.map(({ me }) => me.state.gold);
    expect(left + got).toBe(200);
    expect(got - 100).toBeGreaterThanOrEqual(confirmed);
    // Cy never saved. crashes.test.ts holds the bound of 2 s, which a busy machine could break here.
    expect(back[2].me.position.x).toBeGreaterThan(0);
    await until(() => back[0].entities.size === 4);
    expect(inView(back[0])).toEqual(["bob", "cy", "rabbit", "wolf"]);
    expect(back[0].entities.has(wolf.id)).toBe(true);

    await back[0].call("earn", { amount: 1000 });
    expect((await second.stop("SIGTERM")).code).toBe(0);
    expect(await storedIn(flags[1], "ada")).toMatchObject({ heldBy: "", state: { gold: left + 1000 } });
  },
);
