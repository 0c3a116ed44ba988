import { NinegridError } from "ninegrid";
import { expect, test } from "vitest";
import { ARENA, arenaWorld, namesIn, outcome, seenBy } from "../arena.js";

test("a room is private: it shares no entities with the open world or another room", async () => {
  const { joinAll, step } = await arenaWorld();
  const [ada, bob, cy, dee] = await joinAll("ada", "bob", "cy", "dee");
  const room = await ada.rooms.create({ ...ARENA, name: "a/b ü", maxPlayers: 4, properties: { mode: "ctf" } });
  await bob.rooms.join("a/b ü");
  await cy.rooms.create(ARENA);
  await step(3);
  expect(room).toMatchObject({ name: "a/b ü", zone: "arena", maxPlayers: 4, properties: { mode: "ctf" } });
  expect([ada.zone, ada.map]).toEqual([room.id, "arena"]);
  expect([ada, bob, cy, dee].map(seenBy)).toEqual([["bob"], ["ada"], [], []]);
  await bob.rooms.leave();
  expect([bob.zone, bob.rooms.current, seenBy(bob)]).toEqual(["main", undefined, ["dee"]]);
});

test("a player goes from room to room, and still returns to where they left the open world", async () => {
  const { join, entityOf, advance } = await arenaWorld({ shards: 2 });
  const ada = await join("ada");
  entityOf(ada).teleport({ x: -500, z: 20 });
  await advance(1000);
  const events = [];
  for (const name of ["enter", "exit"]) ada.rooms.on(name, (room) => events.push(`${name} ${room.name}`));
  for (const name of ["one", "two"]) await ada.rooms.create({ ...ARENA, name });
  await ada.rooms.leave();
  expect(events).toEqual(["enter one", "exit one", "enter two", "exit two"]);
  expect(ada.me.position).toMatchObject({ x: -500, z: 20 });
  expect((await ada.rooms.list()).rooms).toMatchObject([{ players: 0 }, { players: 0 }]);
});

test("of two joins in a row the later wins, and the first seat is given back", async () => {
  const { join, world } = await arenaWorld();
  const ada = await join("ada");
  for (const name of ["one", "two"]) await world.rooms.create({ ...ARENA, name });
  expect(await Promise.all(["one", "two"].map((name) => outcome(ada.rooms.join(name))))).toEqual(["conflict", "ok"]);
  expect((await ada.rooms.list()).rooms).toMatchObject([{ players: 0 }, { players: 1 }]);
});

test("each refusal has its own code, and leaves the player where they were", async () => {
  const { joinAll, store } = await arenaWorld({ rooms: { limit: 2, maxPlayers: 8 } });
  const [ada, bob, cy] = await joinAll("ada", "bob", "cy");
  await ada.rooms.create({ ...ARENA, name: "shut", open: false });
  const refusals = {
    room_not_found: () => cy.rooms.join("nowhere"),
    room_closed: () => cy.rooms.join("shut"),
    room_exists: () => cy.rooms.create({ ...ARENA, name: "shut" }),
    room_full: () => cy.rooms.create({ ...ARENA, maxPlayers: 2, party: ["x", "y"] }),
    forbidden: () => cy.rooms.create({ zone: "dungeon" }),
    not_found: () => cy.rooms.create({ zone: "main" }),
    invalid_value: () => cy.rooms.create({ ...ARENA, maxPlayers: 9 }),
    limit_reached: () => bob.rooms.create(ARENA).then(() => cy.rooms.create(ARENA)),
  };
  for (const [code, attempt] of Object.entries(refusals)) expect(await outcome(attempt())).toBe(code);
  expect([cy.zone, (await store.scan("rooms")).size]).toEqual(["main", 2]);
});

test("bad input is refused by an error that names the cause", async () => {
  const { join } = await arenaWorld();
  const ada = await join("ada");
  const deep = Array.from({ length: 40 }).reduce((inner) => ({ and: [inner] }), { key: "a", equals: 1 });
  const attempts = [
    [() => ada.rooms.join(""), /name/],
    [() => ada.rooms.join(undefined), /needs a room's name/],
    [() => ada.rooms.join("x".repeat(65)), /name.*64/],
    [() => ada.rooms.join("\ud800"), /name/],
    [() => ada.rooms.create({ ...ARENA, maxplayers: 2 }), /maxplayers/],
    [() => ada.rooms.create({ ...ARENA, maxPlayers: 0 }), /maxPlayers/],
    [() => ada.rooms.create({ ...ARENA, properties: { a: {} } }), /properties\.a: must be a string/],
    [() => ada.rooms.create({ ...ARENA, properties: JSON.parse('{"__proto__":1}') }), /__proto__/],
    [() => ada.rooms.create({ ...ARENA, properties: { a: "x".repeat(3000) } }), /2048 characters/],
    [() => ada.rooms.join("den", { params: { a: "x".repeat(20_000) } }), /16384 characters/],
    [() => ada.rooms.list({ filter: "level > 3" }), /filter must be an object/],
    [() => ada.rooms.list({ filter: { key: "level", min: "3" } }), /\{ key, min \} does not fit/],
    [() => ada.rooms.list({ filter: deep }), /32 conditions/],
    [() => ada.rooms.list({ limit: 101 }), /limit/],
    [() => ada.rooms.setProperties({ a: 1 }), /not in a room/],
    [() => ada.call("$list", { json: "{" }), /not JSON/],
  ];
  for (const [attempt, message] of attempts) await expect(attempt()).rejects.toThrow(message);
  expect(ada.connected).toBe(true);
});

test("the hooks decide who may create and who may join", async () => {
  const { joinAll, entityOf, store, advance } = await arenaWorld({
    shards: 2,
    room: {
      create(_, room, { params }) {
        if (!params.password) throw new NinegridError("forbidden", "Choose a password.");
        room.setProperties({ _password: params.password });
      },
      mayJoin: async (_, room, { params, state }) => params.password === room.properties._password && state.level > 1,
    },
  });
  const [ada, bob] = await joinAll("ada", "bob");
  const params = { password: "swordfish" };
  await expect(ada.rooms.create(ARENA)).rejects.toThrow("Choose a password.");
  expect(await outcome(ada.rooms.create({ ...ARENA, params }))).toBe("forbidden");
  await advance(500);
  expect((await store.scan("rooms")).size).toBe(0);

  for (const client of [ada, bob]) entityOf(client).state.level = 2;
  await ada.rooms.create({ ...ARENA, name: "den", params, party: ["bob"] });
  expect((await bob.rooms.list()).rooms[0].properties).toEqual({});
  expect(await outcome(bob.rooms.join("den"))).toBe("forbidden");
  await bob.rooms.join("den", { params });
});

test("a create hook that throws leaves nothing behind", async () => {
  const create = (world) => {
    world.spawn("chest", { position: { x: 0, z: 0 } });
    throw new Error("oops");
  };
  const { join, advance, store, expectNoRoomRows } = await arenaWorld({ allowErrors: true, room: { create } });
  expect(await outcome((await join("ada")).rooms.create(ARENA))).toBe("hook_failed");
  await advance(3000);
  await expectNoRoomRows();
  expect([...(await store.scan("entities")).keys()]).toEqual(["player:ada"]);
});

test("a party gets all of its seats or none", async () => {
  const { den, joinAll } = await arenaWorld();
  await den(["ada"], { maxPlayers: 3 });
  const [bob, cy, dee] = await joinAll("bob", "cy", "dee");
  expect(await outcome(bob.rooms.join("den", { party: ["cy", "dee"] }))).toBe("room_full");
  await bob.rooms.join("den", { party: ["cy"] });
  expect(await outcome(dee.rooms.join("den"))).toBe("room_full");
  await cy.rooms.join("den");
  expect(namesIn(cy)).toEqual(["ada", "bob", "cy"]);
});

test("a random join fills, spreads or scatters, among open and visible rooms that match", async () => {
  const { join, world } = await arenaWorld({ shards: 2, rooms: { seatSeconds: 600, emptySeconds: 600 } });
  const make = (name, taken, options = {}) => {
    const party = Array.from({ length: taken }, (_, seat) => `${name}${seat}`);
    return world.rooms.create({ ...ARENA, name, maxPlayers: 4, properties: { mode: "ctf" }, party, ...options });
  };
  await Promise.all([make("few", 1), make("some", 2), make("most", 3), make("full", 4)]);
  await Promise.all([make("shut", 0, { open: false }), make("hidden", 0, { visible: false })]);
  await Promise.all([make("race", 0, { properties: { mode: "race" } }), make("ranked", 0, { lobby: "ranked" })]);
  const ada = await join("ada");
  const landsIn = async (options) => {
    const { name } = await ada.rooms.joinRandom({ filter: { key: "mode", equals: "ctf" }, ...options });
    await ada.rooms.leave();
    return name;
  };
  expect(await landsIn({})).toBe("most");
  expect(await landsIn({ mode: "spread" })).toBe("few");
  expect(await landsIn({ lobby: "ranked" })).toBe("ranked");
  const drawn = new Set();
  for (let draw = 0; draw < 20; draw++) drawn.add(await landsIn({ mode: "random" }));
  expect([...drawn].sort()).toEqual(["few", "most", "some"]);
  expect(await landsIn({ party: ["bob"] })).toBe("some");
  expect(await outcome(landsIn({ lobby: "empty" }))).toBe("room_not_found");
});

test("rooms go to the least loaded shard", async () => {
  const { joinAll, world, store, shardOf, advance } = await arenaWorld({ shards: 3 });
  const [ada] = await joinAll("ada", "bob", "cy", "dee", "eve", "flo");
  await advance(1500);
  await Promise.all(Array.from({ length: 12 }, () => world.rooms.create(ARENA)));
  const hosts = [...(await store.scan("rooms")).values()].map(({ owner }) => owner.split("~")[0]);
  expect(hosts).not.toContain(shardOf(ada).name);
  expect(hosts.filter((host) => host === hosts[0])).toHaveLength(6);
});

test("an empty room waits without ticking, and is disposed of after the delay", async () => {
  const calls = [];
  let ticks = 0;
  const { den, advance, expectNoRoomRows } = await arenaWorld({
    logic: { zones: { arena: { tick: () => ticks++ } } },
    room: Object.fromEntries(["create", "join", "leave", "dispose"].map((hook) => [hook, () => calls.push(hook)])),
  });
  const [ada] = await den(["ada"]);
  await ada.rooms.leave();
  await advance(1000);
  const asleepAt = ticks;
  await advance(8000);
  expect(ticks).toBe(asleepAt);
  await ada.rooms.join("den");
  await ada.rooms.leave();
  await advance(9000);
  expect(calls).toEqual(["create", "join", "leave", "join", "leave"]);
  await advance(2000);
  expect(calls.slice(5)).toEqual(["dispose"]);
  await expectNoRoomRows();
});

test("without the store, a join is refused and play in the room goes on", async () => {
  const { den, join, outage, advance } = await arenaWorld();
  const [ada] = await den(["ada"]);
  const bob = await join("bob");
  outage(8000);
  await advance(3000);
  expect(await outcome(bob.rooms.join("den"))).toBe("store_unavailable");
  await ada.rooms.setProperties({ round: 2 });
  await advance(8000);
  expect((await bob.rooms.join("den")).properties).toEqual({ round: 2 });
});
