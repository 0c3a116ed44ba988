import { join } from "node:path";
import { expect, test } from "vitest";
import { assertCompatible, shapeOf } from "../../../src/cluster/peers/shard-card.js";
import { defineGame, entity, t } from "../../../src/index.js";
import { RECORD_FORMAT } from "../../../src/persistence/records/entity-record.js";
import { readConfigFile } from "../../../src/server/config/file.js";
import { loadZones, resolveConfig } from "../../../src/server/config/index.js";
import { testWorld } from "../../../src/testing/index.js";
import { written } from "../../level/fixtures.js";

const game = defineGame({ entities: { player: entity({ area: t.string() }) } });
const map = (width = 20) => ({
  width,
  height: 10,
  tilewidth: 16,
  tileheight: 16,
  layers: [
    {
      name: "things",
      objects: [
        { name: "inn", type: "area", x: 160, y: 0, width: 32, height: 160 },
        { name: "door", type: "start", x: 80, y: 48, point: true, properties: [{ name: "team", value: 2 }] },
      ],
    },
  ],
});
const level = (content: unknown = map()) => ({ file: written({ "town.tmj": content }) });

test("a zone with a level is fit for walking and takes its bounds, and other zones stay as they were", async () => {
  const world = { min: { x: -500, z: -500 }, max: { x: 500, z: 500 } };
  const inn = { level: { ...level(), scale: 2 }, movement: { maxSlope: 30 } };
  const yard = { level: level(), world: { max: { x: 5, z: 6 } } };
  const config = resolveConfig({ world, terrain: { seed: 3 }, movement: { maxSpeed: 9 }, zones: { inn, yard } });
  expect(resolveConfig(config)).toEqual(config);
  const zones = await loadZones(config);
  expect(zones.inn.settings.world).toEqual({ min: { x: 0, z: 0 }, max: { x: 40, z: 20 } });
  expect(zones.yard.settings.world).toEqual({ min: { x: 0, z: 0 }, max: { x: 5, z: 6 } });
  expect(zones.inn.settings.movement).toMatchObject({ gravity: 20, stepHeight: 0.5, maxSlope: 30, maxSpeed: 9 });
  expect(config.zones.inn.terrain).toEqual({ type: "none" });
  expect(zones.main.settings).toMatchObject({ world, movement: { gravity: 0, maxSlope: 90 } });

  const { field } = resolveConfig({ level: level(), zones: { field: {} } }).zones;
  expect(field).toEqual(resolveConfig({ zones: { field: {} } }).zones.field);
});

test("a map's walls are higher than a jump", async () => {
  const { main } = await loadZones(resolveConfig({ level: level(), movement: { jumpSpeed: 20 } }));
  expect(main.level?.bounds.max.y).toBeGreaterThan(20 ** 2 / (2 * 20) + 0.5);
});

test("a level's path starts at the config file, and bounds that are too wide name the level", async () => {
  const file = written({ "a.yaml": "level: { file: maps/a.tmj, scale: 100000 }", "maps/a.tmj": map() });
  const config = resolveConfig(await readConfigFile(file));
  expect(config.level?.file).toBe(join(file, "../maps/a.tmj"));
  await expect(loadZones(config)).rejects.toThrow(/^world, from .*a.tmj: has \d+ regions/);
});

test("game code reads the markers, and one of the type area is an area", async () => {
  const { world, join, advance } = await testWorld(game, {
    config: { level: level() },
    logic: {
      join: (world, player) => player.teleport(world.markers("start")[0].position),
      enterArea(_world, player, area) {
        player.state.area = area;
      },
    },
  });
  world.markers()[1].position.x = 99;
  expect(world.markers().map(({ name }) => name)).toEqual(["inn", "door"]);
  expect(world.markers("start")).toEqual([
    { name: "door", type: "start", position: { x: 5, y: 0, z: 3 }, properties: { team: 2 } },
  ]);
  const ada = await join("ada");
  expect(ada.me.state.area).toBe("");
  ada.move({ x: 1, z: 0 });
  await advance(2000);
  expect(ada.me.state.area).toBe("inn");
});

test.each([
  ["the zone main", (level) => ({ level })],
  ["the zone arena", (level) => ({ zones: { arena: { instanced: true, level } } })],
])("a shard whose level of %s differs is refused, and one saved another way is not", async (zone, configOf) => {
  const { addShard } = await testWorld(game, { config: configOf(level()), allowErrors: true });
  await addShard({ config: configOf(level(JSON.stringify(map(), null, 2).replaceAll("\n", "\r\n"))) });
  for (const other of [level(map(21)), undefined]) {
    await expect(addShard({ config: configOf(other) })).rejects.toThrow(
      new RegExp(`^level of ${zone} .*stop every shard`),
    );
  }
});

test("a build from before levels runs beside zones without one, and not beside a zone with one", async () => {
  async function cardOf(config) {
    const { main } = await loadZones(resolveConfig(config));
    const zones = { main: { shape: shapeOf(main, 8) } };
    return { format: RECORD_FORMAT, zones, levels: { main: main.level?.hash ?? null } };
  }
  const world = { min: { x: 0, z: 0 }, max: { x: 20, z: 10 } };
  const [plain, town] = [await cardOf({ world }), await cardOf({ level: level() })];
  const old = { ...plain, levels: undefined };
  expect(Object.keys(plain.zones.main.shape)).not.toContain("level");
  assertCompatible(plain, old);
  expect(() => assertCompatible(town, old)).toThrow("level of the zone main");
  expect(() => assertCompatible(old, town)).toThrow("level of the zone main");
});
