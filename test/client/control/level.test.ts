import { expect, test, vi } from "vitest";
import { Calls } from "../../../src/client/net/calls.js";
import { defineGame, entity } from "../../../src/index.js";
import { testWorld } from "../../../src/testing/index.js";
import { houseFile } from "../../movement/level/house.js";
import { dataFile } from "../../support/data.js";
import { walkRoutes } from "./dungeon-routes.js";
import { Forecast } from "./forecast.js";

const game = defineGame({ entities: { player: entity({}) } });
const near = (value: number, digits = 1) => expect.closeTo(value, digits);

/** One player at 150 ms, who draws 50 frames a second. */
async function play(config, shards = 1) {
  const forecast = new Forecast();
  const logic = { tick: forecast.tick, join: (_, player) => player.teleport({ x: 0, z: 0 }) };
  const kit = await testWorld(game, { config, logic, shards, network: { rttMs: 150 } });
  const client = await kit.join("ada");
  const corrections = [];
  client.on("correct", (_, position) => corrections.push(position));
  async function walk(direction, seconds: number, options = {}) {
    client.move({ x: 0, z: 0, ...direction }, options);
    for (let frame = 1; frame < 50 * seconds; frame++) {
      forecast.draw(client);
      await kit.advance(20);
    }
    return forecast.draw(client);
  }
  await walk({}, 3);
  forecast.reset();
  return { kit, client, forecast, corrections, walk };
}

test("stairs, walls, jumps and a fall are all predicted exactly", async () => {
  const { forecast, corrections, walk } = await play({ level: { file: houseFile() } });
  expect(await walk({ x: 1 }, 2.4)).toMatchObject({ x: near(12, 0), y: near(3) });
  await walk({ x: 1 }, 1, { jump: true });
  expect((await walk({ x: 0.5, z: 1 }, 2)).y).toBeCloseTo(0);
  expect((await walk({ x: -1, z: 0.2 }, 8)).x).toBeCloseTo(-9.6);
  expect(forecast.errors.length).toBeGreaterThan(60);
  expect([Math.max(...forecast.errors), corrections]).toEqual([near(0, 3), []]);
});

test("a steering player walks routes through dungeon.obj to their ends, predicted to within 5 cm", async () => {
  const routes = await walkRoutes(dataFile("levels/dungeon.obj"), 4);
  expect(routes.filter(({ arrived, ticks, error }) => !arrived || ticks < 5 || error >= 0.05)).toEqual([]);
});

test("a client predicts a door as it stands, whether it is of the level or an obstacle", async () => {
  const obstacles = [{ name: "gate", min: { x: -10.5, z: -2 }, max: { x: -9.5, z: 2 } }];
  for (const config of [{ level: { file: houseFile() } }, { obstacles }]) {
    const { kit, forecast, walk } = await play(config);
    expect((await walk({ x: -1 }, 3)).x).toBeCloseTo(-9.1);
    await walk({}, 1);
    kit.world.setSolid("gate", false);
    await walk({}, 1);
    expect((await walk({ x: -1 }, 1)).x).toBeLessThan(-13);
    await walk({}, 1);
    kit.world.setSolid("gate", true);
    expect((await walk({ x: 1 }, 3)).x).toBeCloseTo(-10.9);
    expect(Math.max(...forecast.errors)).toBeLessThan(1e-3);
  }
});

test("only the pieces near a player are fetched, and each once, across handoffs", async () => {
  const call = vi.spyOn(Calls.prototype, "call");
  const pieces = () => call.mock.calls.filter(([name]) => name === "$piece").map(([, { piece }]) => piece);
  const config = {
    level: { file: houseFile() },
    aoi: { chunkSize: 16 },
    cluster: { regionChunks: 1 },
    movement: { maxSpeed: 2 },
  };
  const { client, walk } = await play(config, 2);
  const atFirst = pieces().length;
  const shards = new Set();
  client.on("tick", () => shards.add(client.shard));
  for (const direction of [{ z: 1 }, { x: 1 }, { z: -1 }, { z: -1 }, { x: -1 }, { z: 1 }]) await walk(direction, 12);
  const fetched = pieces();
  call.mockRestore();
  expect([shards.size, atFirst > 0, fetched.length > atFirst]).toEqual([2, true, true]);
  expect(fetched).toEqual([...new Set(fetched)]);
});

test("in reported mode a client that runs the step is believed on stairs, and one that walks through a wall is not", async () => {
  const { kit, client, corrections, walk } = await play({
    level: { file: houseFile() },
    movement: { mode: "reported" },
  });
  const onServer = () => kit.world.get(client.me.id).position;
  await walk({ x: 1 }, 2.4);
  await walk({}, 1);
  expect(onServer()).toMatchObject({ x: near(12, 0), y: 3 });
  await walk({ z: 1 }, 1.5);
  await walk({ x: -1 }, 5);
  await walk({}, 1);
  expect([onServer(), corrections]).toMatchObject([{ x: near(-9.6), y: 0 }, []]);
  client.report({ x: -10.6, z: onServer().z });
  await kit.advance(1000);
  expect([onServer().x, corrections.length]).toEqual([near(-9.6), 1]);
});

test("with no gravity, a player who walks off a box comes down, as predicted", async () => {
  const { kit, client, forecast, walk } = await play({
    obstacles: [{ min: { x: 5, z: -2 }, max: { x: 9, y: 2, z: 2 } }],
  });
  kit.world.get(client.me.id).teleport({ x: 7, y: 2, z: 0 });
  await walk({}, 1);
  forecast.reset();
  expect((await walk({ x: 1 }, 2)).y).toBe(0);
  expect(Math.max(...forecast.errors)).toBeLessThan(1e-3);
});
