import { expect, test } from "vitest";
import { arenaWorld, outcome, recordEmotes } from "../arena.js";

test("properties reach everyone, and of two compare-and-sets one wins", async () => {
  const { den, step } = await arenaWorld();
  const clients = await den(["ada", "bob", "cy"], { properties: { map: "dunes", fog: true } });
  const [ada, bob, cy] = clients;
  const claims = [ada, bob].map((client) => client.rooms.setProperties({ red: client.me.name }, { red: null }));
  expect(await Promise.all(claims.map(outcome))).toEqual(["ok", "conflict"]);
  await bob.rooms.setProperties({ fog: null });
  await cy.rooms.setPlayerProperties({ ready: true }, { ready: null });
  expect(await outcome(cy.rooms.setPlayerProperties({ team: 2 }, { ready: false }))).toBe("conflict");
  await step();
  for (const { rooms } of clients) {
    expect(rooms.current.properties).toEqual({ map: "dunes", red: "ada" });
    expect(rooms.current.players.map(({ properties }) => properties)).toEqual([{}, {}, { ready: true }]);
  }
});

test("the others hear who comes and goes, even across a drop, and the master passes on", async () => {
  const { den, drop, advance, step } = await arenaWorld({ shards: 2 });
  const [ada, bob, cy] = await den(["ada", "bob", "cy"]);
  const heard = [];
  for (const event of ["join", "leave"]) cy.rooms.on(event, ({ name }) => heard.push(`${event} ${name}`));
  cy.rooms.on("master", (id) => heard.push(id));
  await ada.rooms.leave();
  await step();
  drop(cy, { ms: 6000 });
  const [dee] = await den(["dee"]);
  await bob.close();
  await advance(7000);
  await dee.rooms.update({ master: cy.me.id });
  await step();
  expect(heard).toEqual(["leave ada", bob.me.id, "leave bob", "join dee", dee.me.id, cy.me.id]);
});

test("only the master starts the match and changes the scene, which late joiners load too", async () => {
  const mayChange = (_, room, __, { started }) => !started || room.players.every(({ properties }) => properties.ready);
  const { den, join, step } = await arenaWorld({ room: { mayChange } });
  const [ada, bob] = await den(["ada", "bob"]);
  const cy = await join("cy");
  const heard = [];
  for (const { rooms, me } of [bob, cy]) {
    rooms.on("scene", (scene) => heard.push(`${me.name} loads ${scene}`));
    rooms.on("start", () => heard.push(`${me.name} starts`));
  }
  await expect(bob.rooms.update({ scene: "mine" })).rejects.toThrow("Only the master sets scene");
  expect(await outcome(ada.rooms.update({ started: true }))).toBe("forbidden");
  expect(await outcome(ada.rooms.update({ master: cy.me.id }))).toBe("invalid_value");
  for (const client of [ada, bob]) await client.rooms.setPlayerProperties({ ready: true });
  await ada.rooms.update({ scene: "dunes", started: true });
  await cy.rooms.join("den");
  await step();
  expect(heard).toEqual(["bob loads dunes", "bob starts", "cy loads dunes", "cy starts"]);
});

test("a raised event reaches just the audience that was chosen, and names its sender", async () => {
  const { den, join, step, worldOf } = await arenaWorld();
  const clients = [...(await den(["ada", "bob", "cy"])), await join("outsider")];
  const [ada, bob, cy, outsider] = clients;
  const heard = clients.map(recordEmotes);
  const senders = [];
  ada.onEvent("emote", (_, from) => senders.push(from));
  await cy.rooms.setGroups(["red"]);
  const audiences = {
    all: undefined,
    others: { to: "others" },
    master: { to: "master" },
    chosen: { to: [bob.me.id, cy.me.id, outsider.me.id] },
    red: { group: "red" },
  };
  for (const [text, options] of Object.entries(audiences)) await bob.rooms.raise("emote", { text }, options);
  worldOf(ada).emit("emote", { text: "server" }, { to: ada.me.id });
  await step();
  expect(heard).toEqual([
    ["all", "others", "master", "server"],
    ["all", "chosen"],
    ["all", "others", "chosen", "red"],
    [],
  ]);
  expect(senders).toEqual([bob.me.id, bob.me.id, bob.me.id, undefined]);
});

test("clients raise only the events that the room's type allows", async () => {
  const { den } = await arenaWorld({ room: { events: { emote: (_, __, ___, { text }) => text !== "rude" } } });
  const [ada] = await den(["ada"]);
  const heard = recordEmotes(ada);
  await expect(ada.rooms.raise("victory", {})).rejects.toThrow("Clients may not raise victory");
  await expect(ada.rooms.raise("$raised", { from: 1 })).rejects.toThrow("Clients may not raise");
  await expect(ada.rooms.raise("emot", {})).rejects.toThrow('no event "emot"');
  expect(await outcome(ada.rooms.raise("emote", { text: "rude" }))).toBe("forbidden");
  expect(await outcome(ada.rooms.raise("emote", {}, { to: "master", cache: true }))).toBe("invalid_value");
  await ada.rooms.raise("emote", { text: "kind" });
  expect(heard).toEqual(["kind"]);
});

test("the cache is bounded by count and size, and is replayed once, in order, to late joiners", async () => {
  const { den, join, drop, advance, worldOf } = await arenaWorld({ shards: 2, rooms: { cachedEvents: 3 } });
  const [ada] = await den(["ada"]);
  const replayedTo = async (name) => {
    const client = await join(name);
    const heard = recordEmotes(client);
    await client.rooms.join("den");
    drop(client);
    await advance(2000);
    return heard.map((text) => text[0]);
  };
  for (const text of "abcdE") await ada.rooms.raise("emote", { text }, { cache: text !== "E" });
  expect(await replayedTo("bob")).toEqual(["b", "c", "d"]);
  for (const letter of "xy") await ada.rooms.raise("emote", { text: letter.repeat(40_000) }, { cache: true });
  expect(await replayedTo("cy")).toEqual(["y"]);
  worldOf(ada).room.clearCache();
  expect(await replayedTo("dee")).toEqual([]);
});

test("a misspelt room hook or event stops the start-up", async () => {
  await expect(arenaWorld({ room: { onJoin() {} } })).rejects.toThrow("logic.room.onJoin is unknown");
  await expect(arenaWorld({ room: { events: { emot: true } } })).rejects.toThrow("logic.room.events.emot is unknown");
});
