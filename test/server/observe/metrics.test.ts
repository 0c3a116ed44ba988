import { expect, test } from "vitest";
import { until } from "../../support/until.js";
import { rawClient } from "../raw-client.js";
import { join, redisForTest, scrape, startServer } from "../servers.js";

test("the metrics count players, entities, traffic, failures and refusals", async () => {
  const leave = () => Promise.reject(new Error("oops"));
  const server = await startServer({ limits: { connectionsPerAddress: 3 } }, { leave });
  const wolf = server.world().spawn("wolf", { position: { x: 5, z: 5 } });
  const [ada, bob] = [await join(server.url, "ada"), await join(server.url, "bob")];
  await until(() => ada.entities.size === 2 && bob.entities.size === 2);
  expect(await scrape(server.url)).toMatchObject({
    ready: 1,
    store_up: 1,
    players: 2,
    connections: 2,
    rooms: 0,
    'entities{zone="main"}': 3,
    'ghosts{zone="main"}': 0,
    'regions{zone="main"}': 16,
    hides_total: 0,
    'refusals_total{code="unauthorized"}': 0,
  });

  const third = await rawClient(server.url);
  await (await rawClient(server.url)).closed;
  await third.hello({ token: "not a token" });
  server.world().despawn(wolf);
  await until(() => ada.entities.size === 1 && bob.entities.size === 1);
  await bob.close();
  const after = await until(async () => {
    const metrics = await scrape(server.url);
    expect(metrics).toMatchObject({
      players: 1,
      hides_total: 3,
      hook_failures_total: 1,
      'refusals_total{code="unauthorized"}': 1,
      'refusals_total{code="too_many_connections"}': 1,
    });
    return metrics;
  }, 10_000);
  expect(after).not.toHaveProperty('refusals_total{code="logged_out"}');
  expect(after.shows_total).toBeGreaterThanOrEqual(4);
  expect(after.sent_bytes_total).toBeGreaterThan(after.sent_frames_total);
  expect(after['tick_phase_seconds_total{phase="send"}']).toBeGreaterThan(0);
});

test("two shards count ghosts and handoffs, and the unsaved age grows while Redis is away", async () => {
  const redis = await redisForTest();
  const config = { redis: redis.url, world: { min: { x: -512, z: 0 }, max: { x: 512, z: 512 } } };
  const shards = [await startServer(config), await startServer(config)];
  const both = (name) => Promise.all(shards.map(async ({ url }) => (await scrape(url))[name]));
  const sum = async (name) => (await both(name)).reduce((a, b) => a + b);
  await until(async () => (await both('regions{zone="main"}')).join() === "1,1");
  const [ada, bob] = [await join(shards[0].url, "ada", -10, 9), await join(shards[0].url, "bob", 10, 9)];
  await until(async () => ada.shard !== bob.shard && (await both('ghosts{zone="main"}')).join() === "1,1");
  expect([await both("players"), await sum('handoffs_total{kind="players"}')]).toEqual([[1, 1], 1]);

  redis.pause();
  await until(async () => (await sum("store_up")) === 0);
  expect(Math.min(...(await both("unsaved_age_seconds")))).toBeGreaterThan(2);
  redis.resume();
  await until(async () => (await sum("store_up")) === 2 && Math.max(...(await both("unsaved_age_seconds"))) < 2);
  await Promise.all([ada.close(), bob.close(), ...shards.map((shard) => shard.close())]);
});
