import { defineGame, entity, t } from "ninegrid";
import type { Logic } from "ninegrid/server";
import { type TestWorldOptions, testWorld } from "ninegrid/testing";
import { describe, expect, test } from "vitest";

const fields = { hp: t.u16(10), loot: t.list(t.string(), { max: 4 }) };
const game = defineGame({
  entities: { player: entity({}), wolf: entity(fields), bear: entity(fields, { persist: true }) },
});
type Game = typeof game;
const DEN = { x: -50, z: -50 };

describe.each(["wolf", "bear"] as const)("a spawner of the type %s", (type) => {
  const logicWith = (count: number, everywhere = false): Logic<Game> => ({
    populate(world, { min, max }) {
      if (!everywhere && !(min.x <= DEN.x && DEN.x < max.x && min.z <= DEN.z && DEN.z < max.z)) return;
      const state = { hp: 7, loot: ["pelt"] };
      world.spawner("den", { type, position: DEN, radius: 10, count, respawnSeconds: 20, state });
    },
  });

  async function forest(options: TestWorldOptions<Game> = {}) {
    const kit = await testWorld(game, { shards: 4, backend: { rttMs: 2 }, logic: logicWith(3), ...options });
    const running = () => kit.shards.filter((shard) => shard.running);
    const creatures = () => running().flatMap((shard) => [...shard.world().entities(type)]);
    const hostOf = (id: number) => running().find((shard) => shard.world().get(id)?.isGhost === false) ?? running()[0];
    /** Returns the ids of those alive at the end. */
    async function watch(seconds: number) {
      for (let tick = 0; tick < seconds * 5; tick++) {
        await kit.step();
        expect(creatures().length).toBeLessThanOrEqual(3);
      }
      return creatures()
        .map(({ id }) => id)
        .sort();
    }
    async function lure() {
      const [{ id }] = creatures();
      creatures()[0].teleport({ x: 500, z: 500 });
      await watch(2);
      return id;
    }
    await watch(2);
    return Object.assign(kit, { creatures, hostOf, watch, lure });
  }

  test("fills at once, round its position and with its state", async () => {
    const { world } = await testWorld(game, { logic: logicWith(3) });
    expect(new Set(world.entities(type).map(({ position }) => position.x)).size).toBe(3);
    for (const { position, state, home } of world.entities(type)) {
      expect(Math.hypot(position.x - DEN.x, position.z - DEN.z)).toBeLessThanOrEqual(10);
      expect([state.hp, [...state.loot], home]).toEqual([7, ["pelt"], { ...DEN, y: 0 }]);
    }
    expect(world.spawn(type, { position: DEN }).home).toBeUndefined();
  });

  test("replaces those that die, at home or far away, in their time", async () => {
    const { creatures, hostOf, watch, lure } = await forest({ logic: logicWith(3, true) });
    const lured = await lure();
    const other = creatures().find(({ id }) => id !== lured)?.id ?? 0;
    expect(hostOf(lured).world().get(lured)?.home).toMatchObject(DEN);
    for (const id of [lured, other]) hostOf(id).world().despawn(id);
    expect(await watch(19)).toHaveLength(1);
    expect(await watch(3)).toHaveLength(3);
  });

  test("gets back one that was lured to a shard which then crashed", async () => {
    const { hostOf, watch, lure } = await forest();
    const lured = await lure();
    hostOf(lured).crash();
    const ids = await watch(12);
    expect([ids.length, ids.includes(lured)]).toEqual([3, type === "bear"]);
  });

  test("leaves a wanderer alone when its own shard crashes", async () => {
    const { creatures, hostOf, watch, lure } = await forest();
    const lured = await lure();
    hostOf(creatures().find(({ id }) => id !== lured)?.id ?? 0).crash();
    const ids = await watch(12);
    expect([ids.length, ids.includes(lured)]).toEqual([3, true]);
  });

  test("keeps its creatures and its waits while every shard is replaced", async () => {
    const { shards, addShard, creatures, hostOf, watch } = await forest({ shards: 2 });
    const [dead, ...alive] = await watch(1);
    hostOf(dead).world().despawn(dead);
    for (const old of [...shards]) {
      await addShard();
      await old.drain();
    }
    expect(await watch(1)).toEqual(alive);
    await watch(20);
    expect(creatures()).toHaveLength(3);
  });

  test("takes a new count, or its end, from the build that restarts", async () => {
    const { shards, addShard, creatures, watch } = await forest({ shards: 1 });
    for (const [logic, count] of [
      [logicWith(3), 3],
      [logicWith(1), 1],
      [{}, type === "bear" ? 1 : 0],
    ] as const) {
      await shards.at(-1)?.drain();
      await addShard({ logic });
      expect(await watch(2)).toHaveLength(count);
    }
    for (const creature of creatures()) shards.at(-1)?.world().despawn(creature);
    expect(await watch(25)).toEqual([]);
  });

  test("in a room, counts that room's own, through a drain and a crash", async () => {
    const config = { zones: { lair: { instanced: true, openToClients: true } } };
    const kit = await testWorld(game, { shards: 3, config, logic: { zones: { lair: logicWith(3) } } });
    const [ada, bob] = [await kit.join("ada"), await kit.join("bob")];
    for (const client of [ada, bob]) await client.rooms.create({ zone: "lair" });
    const hostOf = (client = ada) => kit.shards.find(({ name }) => name === client.shard) ?? kit.shards[0];
    const creatures = (client = ada) => hostOf(client).world(client.zone).entities(type);
    hostOf().world(ada.zone).despawn(creatures()[0]);
    await kit.advance(19_000);
    expect([creatures().length, creatures(bob).length]).toEqual([2, 3]);
    await hostOf().drain();
    await kit.advance(22_000);
    expect(creatures()).toHaveLength(3);
    hostOf().crash();
    await kit.advance(15_000);
    expect([creatures().length, creatures(bob).length]).toEqual([3, 3]);
  });
});

test("a spawner's mistakes are named", async () => {
  const messages: string[] = [];
  const good = { type: "wolf", position: DEN } as const;
  const slips = [
    { type: "player" },
    { type: "wolff" },
    { position: {} },
    { count: 1.5 },
    { radius: -1 },
    { state: { hp: -1 } },
    { respawn: 1 },
  ];
  const { world } = await testWorld(game, {
    logic: {
      populate(world) {
        for (const slip of slips.splice(0)) {
          try {
            world.spawner("den", { ...good, ...slip } as never);
          } catch (error) {
            messages.push(String(error));
          }
        }
      },
    },
  });
  const causes = [/logging in/, /wolff/, /position needs finite/, /whole number/, /radius/, /hp/, /respawn/];
  expect(messages).toEqual(causes.map((cause) => expect.stringMatching(cause)));
  expect(() => world.spawner("den", good)).toThrow(/only while populate/);
});
