import { expect, test } from "vitest";
import { codeOf, eventsOf, marketWorld } from "../../support/market-world.js";

test("a dropped player stands still and resumes, and onlookers see nothing", async () => {
  const { join, drop, step, advance, until } = await marketWorld();
  const [ada, bob] = [await join("ada"), await join("bob")];
  ada.move({ x: 1, z: 0 });
  await step(5);
  const [own, seen] = [eventsOf(ada), eventsOf(bob)];
  drop(ada, { ms: 10_000 });
  await step(3);
  const { x } = bob.entities.get(ada.me.id).position;
  await advance(9000);
  expect(bob.entities.get(ada.me.id).position.x).toBe(x);
  await until(() => ada.connected);
  await step(2);
  expect([own, seen]).toEqual([["drop", "resume"], []]);
  expect(ada.me.state.logins).toBe(1);
});

test("a player who stays away is logged out after resumeSeconds", async () => {
  const { join, drop, advance, stored } = await marketWorld({ config: { session: { resumeSeconds: 4 } } });
  const [ada, bob] = [await join("ada"), await join("bob")];
  const own = eventsOf(ada);
  drop(ada, { ms: 60_000 });
  const unanswered = ada.call("earn", { amount: 1 }).catch(({ code }) => code);
  let hiddenAt = 0;
  bob.on("hide", () => (hiddenAt = Math.round(bob.now * 1000)));
  const droppedAt = Math.round(bob.now * 1000);
  await advance(20_000);
  expect(hiddenAt - droppedAt).toBeGreaterThanOrEqual(4000);
  expect(hiddenAt - droppedAt).toBeLessThanOrEqual(4200);
  expect(await stored("ada")).toMatchObject({ heldBy: "", state: { gold: 100 } });
  expect(own).toEqual(["drop", "close connection_lost"]);
  expect(await unanswered).toBe("outcome_unknown");
});

test.each([1, 2, 3, 4])("through many drops each call runs once and gets its own reply (seed %i)", async (seed) => {
  const { join, network, advance } = await marketWorld({
    seed,
    network: { rttMs: 80, jitterMs: 60 },
    backend: { rttMs: 30 },
  });
  const ada = await join("ada");
  const events = eventsOf(ada);
  network.drops = 0.5;
  const calls = [];
  for (let index = 0; index < 150; index++) {
    calls.push(ada.call("earn", { amount: 1, save: index % 3 === 0 }));
    if (index % 3 === 0) await advance(300);
  }
  expect((await Promise.all(calls)).map(({ gold }) => gold)).toEqual(calls.map((_, index) => 101 + index));
  expect(events.filter((event) => event === "resume").length).toBeGreaterThan(2);
});

test("a call that was cut off by a crash settles, and does not run again", async () => {
  const kit = await marketWorld({ network: { rttMs: 100 } });
  const ada = await kit.join("ada");
  await kit.addShard();
  await kit.advance(3000);
  const home = kit.shards.find(({ name }) => name === ada.shard);
  const call = codeOf(ada.call("earn", { amount: 7, save: true }));
  home.crash();
  expect(await call).toBe("outcome_unknown");
  expect(await ada.call("earn", { amount: 0 })).toEqual({ gold: 100 });
});

test("a handler that never ends is given up on, and holds a logout for at most 5 s", async () => {
  const kit = await marketWorld({ logic: { commands: { pay: () => new Promise(() => {}) } } });
  const ada = await kit.join("ada");
  expect(await codeOf(ada.call("pay", {}))).toBe("outcome_unknown");
  const [call, askedAt] = [codeOf(ada.call("pay", {})), kit.elapsed];
  await ada.close();
  expect(await call).toBe("outcome_unknown");
  expect(kit.elapsed - askedAt).toBeLessThan(5500);
});

test("the client finds a half-open socket, and resumes past it", async () => {
  const { join, drop, advance } = await marketWorld();
  const ada = await join("ada");
  const events = eventsOf(ada);
  drop(ada, { silent: true });
  await advance(7000);
  expect(events).toEqual(["drop", "resume"]);
  expect(ada.me.state.logins).toBe(1);
});

test("the server finds a half-open socket, but keeps an idle player", async () => {
  const { join, drop, advance } = await marketWorld();
  const [ada, bob] = [await join("ada"), await join("bob")];
  const seen = eventsOf(bob);
  drop(ada, { silent: true, ms: 600_000 });
  await advance(46_000);
  expect(seen).toEqual(["hide ada"]);
  await advance(120_000);
  expect(seen).toEqual(["hide ada"]);
});

test("clients that are cut at once come back spread out in time", async () => {
  const kit = await marketWorld();
  const clients = await Promise.all(Array.from({ length: 50 }, (_, index) => kit.join(`bot ${index}`)));
  const times: number[] = [];
  for (const client of clients) {
    client.on("resume", () => times.push(kit.elapsed));
    kit.drop(client, { ms: 3000 });
  }
  await kit.until(() => times.length === 50);
  expect(times[49] - times[0]).toBeGreaterThan(500);
  expect(Math.max(...times.map((from) => times.filter((at) => at >= from && at < from + 50).length))).toBeLessThan(15);
});
