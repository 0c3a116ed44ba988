import { createServer } from "node:http";
import fc from "fast-check";
import { pickDeployment } from "ninegrid/client";
import { serve } from "ninegrid/server";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../support/cli.js";
import { freePort } from "../../support/ports.js";
import { ARENA, arenaWorld, game } from "../arena.js";

const LONG_LIVED = { emptySeconds: 3600 };
const key = fc.constantFrom("mode", "level", "constructor");
const value = fc.oneof(fc.integer({ min: 0, max: 4 }), fc.constantFrom("1", "ctf", "' OR 1=1 --", true));
const bound = fc.option(fc.integer({ min: 0, max: 4 }), { nil: undefined });
const { filter } = fc.letrec((tie) => ({
  filter: fc.oneof(
    { maxDepth: 2 },
    fc.record({ key, equals: value }),
    fc.record({ key, min: bound, max: bound }),
    fc.record({ and: fc.array(tie("filter"), { maxLength: 3 }) }),
    fc.record({ or: fc.array(tie("filter"), { maxLength: 3 }) }),
  ),
}));

function passes(properties, { key, equals, min, max, and, or }) {
  if (and) return and.every((part) => passes(properties, part));
  if (or) return or.some((part) => passes(properties, part));
  const found = new Map(Object.entries(properties)).get(key);
  return equals === undefined ? typeof found === "number" && !(found < min) && !(found > max) : found === equals;
}

test("pages of a filtered list hold just what a brute-force search finds, from any shard", async () => {
  const { world, shards, addShard, advance } = await arenaWorld({ shards: 2, rooms: LONG_LIVED });
  const rooms = fc
    .sample(fc.dictionary(key, value), { seed: 1, numRuns: 700 })
    .map((properties, index) => ({ name: `room ${(index * 37) % 700}`, properties }));
  await Promise.all(rooms.map((room) => world.rooms.create({ ...ARENA, ...room })));
  await addShard();
  await advance(1500);
  const search = async (filter, limit, shard) => {
    const expected = rooms.filter(({ properties }) => passes(properties, filter)).map(({ name }) => name);
    const found = [];
    let page = {};
    do {
      page = await shards[shard].world().rooms.list({ filter, limit, after: page.next });
      expect(page.total).toBe(expected.length);
      found.push(...page.rooms.map(({ name }) => name));
    } while (page.next);
    expect(found).toEqual(expected.sort());
  };
  await fc.assert(fc.asyncProperty(filter, fc.integer({ min: 20, max: 100 }), fc.nat(2), search), { seed: 1 });
});

test("a search of many rooms pauses for ticks", async () => {
  const kit = await arenaWorld({ rooms: LONG_LIVED });
  await Promise.all(Array.from({ length: 2100 }, () => kit.world.rooms.create(ARENA)));
  const startedAt = kit.elapsed;
  expect((await kit.world.rooms.list()).total).toBe(2100);
  expect(kit.elapsed).toBeGreaterThan(startedAt);
});

test("a watched list follows its rooms, through the watcher's handoffs, until it is stopped", async () => {
  const { joinAll, advance, entityOf, worldOf } = await arenaWorld({ shards: 2 });
  const [ada, bob, cy] = await joinAll("ada", "bob", "cy");
  const pages = [];
  const stop = await cy.rooms.watch({ lobby: "duels", joinable: true }, ({ rooms }) => {
    const text = rooms.map(({ name, players }) => `${name} ${players}`).join();
    if (text !== pages.at(-1)) pages.push(text);
  });
  const visited = new Set();
  const steps = [
    () => ada.rooms.create({ ...ARENA, name: "den", lobby: "duels", maxPlayers: 2 }),
    () => entityOf(cy).teleport({ x: -900, z: -900 }),
    () => bob.rooms.join("den"),
    () => entityOf(cy).teleport({ x: 900, z: 900 }),
    () => bob.rooms.leave(),
    () => ada.rooms.update({ visible: false }),
    stop,
    () => worldOf(ada).room.update({ visible: true }),
  ];
  for (const step of steps) {
    await step();
    await advance(1500);
    visited.add(cy.shard);
  }
  expect(visited.size).toBe(2);
  expect(pages).toEqual(["", "den 1", "", "den 1", ""]);
});

test("statistics count the whole deployment", async () => {
  const { joinAll, advance } = await arenaWorld({ shards: 2 });
  const [ada, bob, cy, dee] = await joinAll("ada", "bob", "cy", "dee", "eve");
  for (const client of [ada, bob]) await client.rooms.joinOrCreate("den", { ...ARENA, lobby: "duels" });
  await cy.rooms.create(ARENA);
  await dee.rooms.create({ ...ARENA, lobby: "secret", visible: false });
  await advance(1500);
  const lobbies = [
    { name: "duels", rooms: 1, players: 2 },
    { name: "", rooms: 1, players: 1 },
  ];
  expect(await ada.rooms.stats()).toEqual({ players: 5, rooms: 3, lobbies });
});

test("friends are found on any shard, but a hidden room is not named", async () => {
  const { joinAll } = await arenaWorld({ shards: 2 });
  const [ada, bob, cy, dee] = await joinAll("ada", "bob", "cy", "dee");
  await bob.rooms.create({ ...ARENA, name: "den" });
  await cy.rooms.create({ ...ARENA, visible: false });
  await dee.close();
  expect(await ada.rooms.findFriends(["ada", "bob", "cy", "dee", "nobody"])).toEqual([
    { character: "ada", online: true, zone: "main" },
    { character: "bob", online: true, zone: "arena", room: "den" },
    { character: "cy", online: true, zone: "arena" },
    { character: "dee", online: false },
    { character: "nobody", online: false },
  ]);
});

test("mayFind decides whom a player can find", async () => {
  const { joinAll } = await arenaWorld({ logic: { mayFind: async (_, __, character) => character === "cy" } });
  const [ada, , cy] = await joinAll("ada", "bob", "cy");
  await cy.rooms.create({ ...ARENA, name: "den", visible: false });
  expect(await ada.rooms.findFriends(["bob", "cy"])).toEqual([
    { character: "bob", online: false },
    { character: "cy", online: true, zone: "arena", room: "den" },
  ]);
});

test("the deployment that answers quickest is picked, and those that are down are passed over", async () => {
  const near = await serve(game, { config: { port: 0, dataDir: scratchFolder(), logLevel: "silent" } });
  const standIn = async (name, status, delayMs) => {
    const server = createServer((_, response) => setTimeout(() => response.writeHead(status).end(), delayMs));
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    return { name, url: `http://127.0.0.1:${server.address().port}` };
  };
  onTestFinished(() => near.close());
  const down = [{ name: "off", url: `http://127.0.0.1:${await freePort()}` }, await standIn("draining", 503, 0)];
  const all = [...down, await standIn("far", 200, 400), { name: "near", url: `${near.url}/` }];
  expect(await pickDeployment(all, { timeoutMs: 30_000 })).toMatchObject({ name: "near", pingMs: expect.any(Number) });
  await expect(pickDeployment(down)).rejects.toMatchObject({ code: "connection_lost" });
});
