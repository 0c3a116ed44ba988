import { defineGame, entity, t } from "ninegrid";
import type { Client } from "ninegrid/client";
import { type TestWorldOptions, testWorld } from "ninegrid/testing";
import type { Logic } from "../../src/zone/contract/logic.js";

const heard = t.list(t.u32(), { max: 2000 }).serverOnly();
export const declaration = {
  entities: {
    player: entity({
      hp: t.u16(100),
      gold: t.u32(),
      diary: t.string().ownerOnly(),
      plot: t.string().serverOnly(),
      heard,
    }),
    wolf: entity({ hp: t.u16(30), gold: t.u32(), diary: t.string().ownerOnly(), heard }, { persist: true }),
    moth: entity({ hp: t.u16(1) }),
  },
  commands: {
    count: { args: { number: t.u32() }, reply: { number: t.u32() } },
    act: { args: { target: t.ref(), x: t.f64(), z: t.f64() } },
  },
  messages: { note: { number: t.u32() } },
  events: { news: { number: t.u32() } },
};
const game = defineGame(declaration);
export type Game = typeof game;
export type Kit = Awaited<ReturnType<typeof borderland>>;

export const usualLogic: Logic<Game> = {
  join(_, player, { params }) {
    if (params.x) player.teleport({ x: Number(params.x), z: Number(params.z) });
  },
  commands: {
    count(_, me, { number }) {
      me.state.heard.push(number);
      return { number };
    },
  },
  messages: {
    note(_, self, { number }) {
      if (self.type !== "moth") self.state.heard.push(number);
    },
  },
};

export const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

/** Four shards unless told otherwise, each with a quarter of the world, so the borders are x = 0 and z = 0. */
export async function borderland({ logic, ...options }: TestWorldOptions<Game> = {}) {
  const kit = await testWorld(game, {
    shards: 4,
    backend: { rttMs: 2, jitterMs: 2 },
    ...options,
    logic: { ...usualLogic, ...logic, commands: { ...usualLogic.commands, ...logic?.commands } },
  });
  await kit.step(3);

  const running = () => kit.shards.filter((shard) => shard.running);
  const hostsOf = (id: number, zone?: string) =>
    running().filter((shard) => shard.world(zone).get(id)?.isGhost === false);
  function hostOf(id: number, zone?: string) {
    const hosts = hostsOf(id, zone);
    if (hosts.length !== 1) throw new Error(`Entity ${id} runs on ${hosts.length} shards.`);
    return hosts[0];
  }
  const worldOf = (id: number, zone?: string) => hostOf(id, zone).world(zone);
  function writable<T extends "player" | "wolf" | "moth">(id: number, type: T, zone?: string) {
    const found = worldOf(id, zone).get(id, type);
    if (!found) throw new Error(`Entity ${id} is no ${type}.`);
    return found;
  }

  return Object.assign(kit, {
    running,
    hostsOf,
    hostOf,
    worldOf,
    player: (client: Client<Game>, zone?: string) => writable(client.me.id, "player", zone),
    wolf: (id: number, zone?: string) => writable(id, "wolf", zone),
    /** Resolves once the player is on the shard that has the place. */
    async enter(name: string, x: number, z: number) {
      const client = await kit.join(name, { params: { x: String(x), z: String(z) } });
      await kit.step(8);
      return client;
    },
    /** Resolves once the NPC is on the shard that has the place. */
    async place(type: "wolf" | "moth", x: number, z: number) {
      const { id } = kit.world.spawn(type, { position: { x, z } });
      await kit.step(4);
      return id;
    },
    async stored(key: string) {
      const [row] = await kit.store.read("entities", [key]);
      return row && { ...JSON.parse(row.value), owner: row.owner };
    },
  });
}

/** From now on: the shows, hides, drops and closes that a client fires, its events, and its ticks and shards. */
export function watch(client: Client<Game>) {
  const seen = { upsets: [] as string[], news: [] as number[], longestGap: 0, shards: [client.shard] };
  let tick: number | undefined;
  let listening = false;
  client.on("show", ({ id }) => listening && seen.upsets.push(`show ${id}`));
  listening = true;
  client.on("hide", ({ id }) => seen.upsets.push(`hide ${id}`));
  client.on("drop", ({ code }) => seen.upsets.push(`drop ${code}`));
  client.on("close", ({ code }) => seen.upsets.push(`close ${code}`));
  client.onEvent("news", ({ number }) => seen.news.push(number));
  client.on("tick", () => {
    seen.longestGap = Math.max(seen.longestGap, client.tick - (tick ?? client.tick));
    tick = client.tick;
    if (seen.shards.at(-1) !== client.shard) seen.shards.push(client.shard);
  });
  return seen;
}

/** Has a player walk to and fro across x = 0. */
export function pace(client: Client<Game>, reach = 4) {
  client.move({ x: client.me.position.x < 0 ? 1 : -1, z: 0 });
  return client.on("tick", () => {
    const { x } = client.me.position;
    if (Math.abs(x) > reach) client.move({ x: -Math.sign(x), z: 0 });
  });
}
