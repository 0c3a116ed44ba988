import { defineGame, entity } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { withReplica } from "../../cluster/replica.js";
import { ARENA, arenaWorld, namesIn, outcome, recordEmotes, seenBy } from "../arena.js";

/** Two players in a dungeon with properties, a cached event and a chest, all of it checkpointed. */
async function matchInProgress(options = {}) {
  const kit = await arenaWorld({ shards: 3, backend: { rttMs: 4 }, network: { rttMs: 30 }, ...options });
  const clients = await kit.joinAll("ada", "bob");
  const [ada, bob] = clients;
  await kit.scatter(clients);
  await kit.world.rooms.create({ zone: "dungeon", name: "den" });
  for (const client of clients) await client.rooms.join("den");
  await ada.rooms.update({ scene: "crypt", started: true, master: bob.me.id });
  await ada.rooms.setPlayerProperties({ ready: true });
  await ada.rooms.raise("emote", { text: "hello" }, { cache: true });
  kit.worldOf(ada).room.setProperties({ round: 2 });
  kit.worldOf(ada).entities("chest")[0].state.gold = 77;
  kit.entityOf(ada).state.gold = 9;
  kit.entityOf(ada).teleport({ x: 10, z: 0 });
  await kit.advance(2000);
  const host = kit.shardOf(ada);
  const moved = async () => {
    await kit.until(() => clients.every((client) => client.connected && client.shard !== host.name));
    await kit.step(5);
  };
  return { ...kit, ada, bob, host, moved };
}

const ENDS = {
  drains: (host) => host.drain(),
  crashes: (host) => host.crash(),
  vanishes: (host) => host.crash({ silent: true }),
  "is paused past its lease": (host) => host.pause(9000),
};

test.each(Object.keys(ENDS))("when its host %s, a room goes on with all that it had", async (end) => {
  const hooks = [];
  const room = Object.fromEntries(["create", "leave", "dispose"].map((hook) => [hook, () => hooks.push(hook)]));
  const { ada, bob, host, moved, join, advance } = await matchInProgress({ room, allowErrors: end.includes("paused") });
  const before = ada.rooms.current;
  const heard = recordEmotes(bob);
  for (const event of ["enter", "exit", "join", "leave", "start"]) bob.rooms.on(event, () => heard.push(event));
  await ENDS[end](host);
  await moved();
  expect([ada.rooms.current, hooks, heard]).toEqual([before, ["create"], []]);
  expect(seenBy(ada)).toEqual(["bat", "bob", "chest"]);
  expect([...ada.entities.values()].find(({ type }) => type === "chest").state.gold).toBe(77);
  expect(ada.me).toMatchObject({ position: { x: 10 }, state: { gold: 9 } });

  ada.move({ x: 1, z: 0 });
  await advance(10_000);
  expect(bob.entities.get(ada.me.id).position.x).toBeGreaterThan(30);
  ada.move({ x: 0, z: 0 });
  const cy = await join("cy");
  const replayed = recordEmotes(cy);
  await cy.rooms.join("den");
  expect([replayed, namesIn(cy)]).toEqual([["hello"], ["ada", "bob", "cy"]]);
  await ada.rooms.leave();
  expect(ada.me.position).toMatchObject({ x: -900, z: 900 });
});

test("a drain shows the players no drop and no flicker, and loses no call or message", async () => {
  const { ada, bob, host, moved, worldOf, advance } = await matchInProgress();
  const noticed = [];
  for (const event of ["drop", "hide", "zone"]) ada.on(event, () => noticed.push(event));
  const heard = recordEmotes(bob);
  const world = worldOf(ada);
  let tips = 0;
  const tipping = (async () => {
    for (; world.tell(ada.me.id, "tip", { gold: 1 }); await advance(5)) tips++;
  })();
  const texts = Array.from({ length: 30 }, (_, index) => `${index}`);
  const raising = (async () => {
    for (const text of texts) await ada.rooms.raise("emote", { text });
  })();
  await advance(1030);
  await host.drain();
  await Promise.all([raising, tipping]);
  await moved();
  expect(tips).toBeGreaterThan(200);
  expect([noticed, heard, ada.me.state.gold]).toEqual([[], texts, 9 + tips]);
});

test("a recovered room does not tick before its stored entities are back", async () => {
  const counts = new Set();
  const dungeon = {
    populate: (world, _, { isNew }) => isNew && world.spawn("chest", { position: { x: 0, z: 0 } }),
    tick: (world) => counts.add(world.entities("chest").length),
  };
  const { host, moved } = await matchInProgress({ logic: { zones: { dungeon } } });
  host.crash();
  await moved();
  expect([...counts]).toEqual([1]);
});

test("a join that meets a crashed host waits for the room to come back", async () => {
  const { host, join, entityOf, shards, advance } = await matchInProgress();
  const cy = await join("cy");
  for (const x of [900, -900, 0]) {
    if (cy.shard === host.name) entityOf(cy).teleport({ x, z: -x });
    await advance(1000);
  }
  expect(shards.find(({ name }) => name === cy.shard)).not.toBe(host);
  host.crash();
  await cy.rooms.join("den");
  expect(namesIn(cy)).toEqual(["ada", "bob", "cy"]);
});

test("a player who does not come back after the crash loses their seat", async () => {
  const { ada, bob, host, drop, advance } = await matchInProgress();
  drop(bob, { ms: 60_000 });
  host.crash();
  await advance(25_000);
  expect([namesIn(ada), ada.rooms.current.master]).toEqual([["ada"], ada.me.id]);
});

test("a lone shard's rooms come back when it is restarted after a crash", async () => {
  const { ada, host, addShard, store, advance } = await matchInProgress({ shards: 1 });
  const before = ada.rooms.current;
  host.crash();
  const next = await addShard();
  await advance(1000);
  expect(next.world(before.id).room.players).toEqual(before.players);
  expect(next.world(before.id).entities("player")).toHaveLength(2);
  await advance(30_000);
  expect((await store.scan("rooms")).size).toBe(0);
  expect([...(await store.scan("entities")).keys()].sort()).toEqual(["player:ada", "player:bob"]);
});

test("many rooms spread over the heirs of a drained shard, and of a crashed one", async () => {
  const { world, shards, store, advance } = await arenaWorld({ shards: 4, rooms: { emptySeconds: 600 } });
  await advance(1000);
  await Promise.all(Array.from({ length: 600 }, () => world.rooms.create(ARENA)));
  await shards[0].drain();
  shards[1].crash();
  await advance(6000);
  const hosts = [...(await store.scan("rooms")).values()].map(({ owner }) => owner.split("~")[0]);
  for (const shard of shards.slice(2)) {
    expect(hosts.filter((host) => host === shard.name).length).toBeGreaterThan(250);
    expect((await shard.world().rooms.list()).total).toBe(600);
  }
  expect(hosts).toHaveLength(600);
});

test("a stored room that is newer than this build is left untouched", async () => {
  const { host, store, advance, log, join } = await matchInProgress({ allowErrors: true });
  host.crash();
  const [{ owner, value }] = await store.read("rooms", ["den"]);
  expect(JSON.parse(value).format).toBe(1);
  const newer = value.replace('"format":1', '"format":2');
  await store.join("editor");
  const edit = { op: "put", table: "rooms", key: "den", owner, value: newer };
  await store.write("editor", 1, [[edit], [{ op: "revoke", shard: "editor", sequence: 1 }]]);
  await advance(8000);
  expect(log.map(({ message }) => message)).toContain("A stored room was not restored");
  const cy = await join("cy");
  await advance(1000);
  expect(await outcome(cy.rooms.joinOrCreate("den", ARENA))).toBe("busy");
  expect((await store.read("rooms", ["den"]))[0].value).toBe(newer);
});

test("a failover that forgets one room's creation and another's disposal is mended from memory", async () => {
  const kit = await arenaWorld({ shards: 0 });
  const failOver = await withReplica(kit);
  await Promise.all([kit.addShard(), kit.addShard()]);
  const [ada, bob] = await kit.joinAll("ada", "bob");
  await bob.rooms.create({ ...ARENA, name: "old" });
  await kit.advance(2000);
  const replicatedAt = kit.elapsed;
  kit.worldOf(bob).room.dispose();
  await ada.rooms.create({ ...ARENA, name: "new", properties: { round: 2 } });
  await kit.advance(1500);
  failOver(kit.elapsed - replicatedAt);
  await kit.advance(10_000);
  expect([...(await kit.store.scan("rooms")).keys()]).toEqual(["new"]);

  kit.shardOf(ada).crash();
  await kit.advance(8000);
  await bob.rooms.join("new");
  expect([namesIn(bob), seenBy(bob), bob.rooms.current.properties]).toEqual([["ada", "bob"], ["ada"], { round: 2 }]);
});

test("a room's row and its players' records change owner in one write", async () => {
  const game = defineGame({ entities: { player: entity({}) } });
  const kit = await testWorld(game, { config: { zones: { arena: { instanced: true, openToClients: true } } } });
  await (await kit.join("ada")).rooms.create({ name: "den", zone: "arena" });
  const heir = await kit.addShard();
  const owners = new Set();
  const write = kit.store.write.bind(kit.store);
  kit.store.write = async (...args) => {
    const result = write(...args);
    const rows = await Promise.all([
      kit.store.read("rooms", ["den"]),
      kit.store.read("entities", ["player:guest:ada"]),
    ]);
    owners.add(rows.map(([{ owner }]) => owner.split("~")[0]).join());
    return result;
  };
  await kit.advance(1000);
  await kit.shards[0].drain();
  expect([...owners]).toEqual([kit.shards[0], heir].map(({ name }) => `${name},${name}`));
});
