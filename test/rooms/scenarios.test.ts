import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { openEmbedded } from "../../src/persistence/embedded/index.js";
import { openRedis } from "../../src/persistence/redis/index.js";
import { scratchFolder } from "../support/cli.js";
import { hasProgram } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { ARENA, arenaWorld, namesIn, outcome, seenBy } from "./arena.js";

let redis: ReturnType<typeof startRedis> | undefined;
let namespaces = 0;
afterAll(async () => (await redis)?.stop());

const STORES = {
  embedded: () => openEmbedded(scratchFolder()),
  async Redis() {
    redis ??= startRedis();
    return openRedis({ url: (await redis).url, namespace: `rooms-${++namespaces}`, warn() {} });
  },
};

for (const [kind, open] of Object.entries(STORES)) {
  describe.skipIf(kind === "Redis" && !hasProgram("redis-server"))(`on the ${kind} store`, () => {
    async function start(options = {}) {
      const { store, bus } = await open();
      onTestFinished(async () => void (await Promise.all([store.close(), bus.close()])));
      return arenaWorld({
        store,
        shards: 2,
        backend: { rttMs: 4 },
        rooms: { emptySeconds: 1, seatSeconds: 3 },
        ...options,
      });
    }

    test("two who join a two-seat room at once both get in", async () => {
      const { joinAll, scatter, step } = await start();
      const clients = await joinAll("ada", "bob", "cy");
      await scatter(clients);
      const [ada, bob, cy] = clients;
      await Promise.all([ada, bob].map((client) => client.rooms.joinOrCreate("den", { ...ARENA, maxPlayers: 2 })));
      await step(3);
      expect([seenBy(ada), seenBy(bob)]).toEqual([["bob"], ["ada"]]);
      expect(await outcome(cy.rooms.joinOrCreate("den", ARENA))).toBe("room_full");
    });

    test("joining the room you are in gives the same answer, one seat and no second show", async () => {
      const { den, step } = await start();
      const [ada, bob] = await den(["ada", "bob"], { maxPlayers: 2 });
      const before = ada.rooms.current;
      const shown = [];
      for (const client of [ada, bob]) client.on("show", ({ name }) => shown.push(name));
      expect(await ada.rooms.join("den")).toEqual(before);
      expect(await ada.rooms.joinOrCreate("den", ARENA)).toEqual(before);
      await step(3);
      expect(shown).toEqual(["bob", "ada"]);
      expect((await ada.rooms.list()).rooms).toMatchObject([{ players: 2 }]);
    });

    test("a join while the room is being disposed of is refused or finds a fresh room, and no key is left", async () => {
      const { joinAll, worldOf, advance, until, expectNoRoomRows } = await start();
      const [ada, bob, cy] = await joinAll("ada", "bob", "cy");
      const outcomes = new Set();
      for (const headStartMs of [0, 5, 210, 420]) {
        const { id } = await ada.rooms.joinOrCreate("den", ARENA);
        const joins = Promise.all([outcome(bob.rooms.join("den")), outcome(cy.rooms.joinOrCreate("den", ARENA))]);
        await advance(headStartMs);
        worldOf(ada).room.dispose();
        for (const result of await joins) outcomes.add(result);
        await until(() => [ada, bob, cy].every((client) => client.zone !== id));
        for (const client of [bob, cy]) await client.rooms.leave();
        await advance(2500);
        await expectNoRoomRows();
      }
      outcomes.delete("room_not_found");
      expect([...outcomes].sort()).toEqual(["ok", "room_closed"]);
    });

    test("a create that times out on one shard and is retried on another makes one room when the first wakes", async () => {
      let created = 0;
      const config = { cluster: { leaseSeconds: 10 } };
      const { join, shards, shardOf, advance, store } = await start({ config, room: { create: () => created++ } });
      const ada = await join("ada");
      await advance(1000);
      const idle = shards.find((shard) => shard !== shardOf(ada));
      idle.pause(3000);
      const { name } = await ada.rooms.create(ARENA);
      expect(ada.shard).not.toBe(idle.name);
      await advance(4000);
      expect([created, [...(await store.scan("rooms")).keys()], namesIn(ada)]).toEqual([1, [name], ["ada"]]);
    });

    test("a seat that is reserved for someone who never connects is freed", async () => {
      const { joinAll, advance } = await start();
      const [ada, cy] = await joinAll("ada", "cy");
      await ada.rooms.create({ ...ARENA, name: "den", maxPlayers: 2, party: ["bob"] });
      expect(await outcome(cy.rooms.join("den"))).toBe("room_full");
      await advance(3500);
      await cy.rooms.join("den");
      expect(namesIn(cy)).toEqual(["ada", "cy"]);
    });

    test("in a full room, a stranger is refused while a dropped player resumes", async () => {
      const { den, join, drop, advance, until } = await start();
      const [ada, bob] = await den(["ada", "bob"], { maxPlayers: 2 });
      const cy = await join("cy");
      drop(ada, { ms: 8000 });
      await advance(5000);
      expect(await outcome(cy.rooms.join("den"))).toBe("room_full");
      await bob.rooms.setProperties({ round: 2 });
      await until(() => ada.connected && ada.rooms.current.properties.round === 2);
      expect([namesIn(ada), seenBy(ada), ada.rooms.current.master]).toEqual([["ada", "bob"], ["bob"], ada.me.id]);
    });

    test("after a logout in a room and its disposal, the player is where they left the open world", async () => {
      const { join, entityOf, advance, expectNoRoomRows } = await start();
      const ada = await join("ada");
      entityOf(ada).teleport({ x: 300, z: -700 });
      await advance(1000);
      await ada.rooms.joinOrCreate("den", ARENA);
      entityOf(ada).state.gold = 9;
      await ada.close();
      await advance(2500);
      await expectNoRoomRows();
      const again = await join("ada");
      expect([again.zone, again.rooms.current]).toEqual(["main", undefined]);
      expect(again.me).toMatchObject({ position: { x: 300, z: -700 }, state: { gold: 9 } });
    });

    test("a room comes back from its host's crash", async () => {
      const { den, shardOf, until, step } = await start();
      const [ada, bob] = await den(["ada", "bob"]);
      await bob.rooms.setProperties({ round: 2 });
      await step();
      const [host, before] = [shardOf(ada), bob.rooms.current];
      host.crash();
      await until(() => [ada, bob].every((client) => client.connected && client.shard !== host.name));
      await step(5);
      expect([ada.rooms.current, seenBy(ada)]).toEqual([before, ["bob"]]);
    });
  });
}
