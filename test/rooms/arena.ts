import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect } from "vitest";

export const game = defineGame({
  entities: {
    player: entity({ gold: t.u32(), level: t.u8(1) }),
    chest: entity({ gold: t.u32(5) }, { persist: true }),
    pet: entity({}, { persist: true }),
    bat: entity({}),
  },
  commands: { loot: { args: { chest: t.ref() } } },
  messages: { tip: { gold: t.u32() } },
  events: { emote: { text: t.string("", { max: 100_000 }) }, victory: {} },
});

const world = { min: { x: -40, z: -40 }, max: { x: 40, z: 40 } };
export const ARENA = { zone: "arena" };

/** `arena` is open to clients; `dungeon` is the server's, and holds a chest that persists and a bat that does not. */
export async function arenaWorld({ room = {}, rooms = {}, logic = {}, config = {}, ...options } = {}) {
  const kit = await testWorld(game, {
    authenticate: async ({ name }) => ({ account: name, character: name, name }),
    ...options,
    config: {
      zones: {
        arena: { instanced: true, openToClients: true, world, rooms },
        dungeon: { instanced: true, world, rooms },
      },
      ...config,
    },
    logic: {
      room: { events: { emote: true }, ...room },
      commands: {
        loot(world, me, { chest }) {
          me.state.gold += world.get(chest, "chest").state.gold;
          world.despawn(chest);
        },
      },
      messages: {
        tip(_, self, { gold }) {
          self.state.gold += gold;
        },
      },
      zones: {
        dungeon: {
          populate(world, _, { isNew }) {
            if (isNew) world.spawn("chest", { position: { x: 5, z: 5 } });
            world.spawn("bat", { position: { x: -5, z: 5 } });
          },
        },
      },
      ...logic,
    },
  });
  const shardOf = (client) => kit.shards.find(({ name }) => name === client.shard);
  /** The zone that a client is in, as its shard's game code sees it. */
  const worldOf = (client) => shardOf(client).world(client.zone);
  const entityOf = (client) => worldOf(client).get(client.me.id);

  async function joinAll(...names) {
    const clients = [];
    for (const name of names) clients.push(await kit.join(name));
    return clients;
  }

  /** Logs each in and into the arena "den", in order. */
  async function den(names, options = {}) {
    const clients = await joinAll(...names);
    for (const client of clients) await client.rooms.joinOrCreate("den", { ...ARENA, ...options });
    await kit.step(3);
    return clients;
  }

  /** Far apart, so that several shards each have some. */
  async function scatter(clients) {
    await kit.until(() => clients.every((client) => entityOf(client)?.isGhost === false));
    for (const [index, client] of clients.entries())
      entityOf(client).teleport({ x: index % 2 ? 900 : -900, z: index % 4 < 2 ? 900 : -900 });
    await kit.advance(2000);
  }

  async function expectNoRoomRows() {
    const shards = [...(await kit.store.scan("shards")).keys()];
    for (const table of ["rooms", ...shards.map((shard) => `hosted:${shard}`)])
      expect([...(await kit.store.scan(table)).keys()]).toEqual([]);
  }
  return Object.assign(kit, { shardOf, worldOf, entityOf, joinAll, den, scatter, expectNoRoomRows });
}

/** "ok", or the code of the refusal. */
export const outcome = (promise) =>
  promise.then(
    () => "ok",
    (error) => error.code,
  );

export const namesIn = (client) => client.rooms.current?.players.map(({ name }) => name);
export const seenBy = (client) => [...client.entities.values()].map(({ name, type }) => name || type).sort();

export function recordEmotes(client) {
  const heard = [];
  client.onEvent("emote", ({ text }) => heard.push(text));
  return heard;
}
