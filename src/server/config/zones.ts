import { ThreadBaker } from "../../baking/thread-baker.js";
import { NinegridError } from "../../game/errors.js";
import type { Area, Box } from "../../game/geometry.js";
import { Collider } from "../../movement/level/collider.js";
import { EVERYWHERE } from "../../movement/level/scenery.js";
import type { Baker } from "../../navigation/tile.js";
import { TileStore } from "../../navigation/tile-store.js";
import type { ShardOptions } from "../../shard/options.js";
import { loadTerrain } from "../../terrain/load.js";
import { isLayer, type Layer, merge } from "./layers.js";
import { areasOf, groundOf, loadZoneLevel, withLevelDefaults } from "./levels.js";
import { type Config, type ConfigInput, MAX_METRES, usualRooms, type ZoneConfig } from "./schema.js";

const MAX_REGIONS = 65_536;

/** Gives each entry of `zones` the top level's settings for whatever it leaves out. */
export function inheritZones(layer: Layer, usualTerrain?: Layer): Layer {
  const { tickMs, world, terrain = usualTerrain, aoi, movement } = layer;
  const inherit = (zone: Layer): Layer => ({
    terrain,
    // The top level's world and terrain are another place than a zone's own level.
    ...withLevelDefaults(merge({ tickMs, aoi, movement }, zone.level ? {} : { world }, zone)),
  });
  const main = { terrain, ...withLevelDefaults(layer) };
  if (!isLayer(layer.zones)) return main;
  const zones = Object.entries(layer.zones).map(([name, zone]) => [name, isLayer(zone) ? inherit(zone) : zone]);
  return { ...main, zones: Object.fromEntries(zones) };
}

/** Takes the schema's default corners back out of each zone that has a level. `given` is what the schema read. */
export function leaveWorldsToLevels(config: Config, given: Layer): void {
  const { world, zones = {} } = given as ConfigInput;
  if (config.level) config.world = world ?? {};
  for (const [name, zone] of Object.entries(config.zones)) if (zone.level) zone.world = zones[name].world ?? {};
}

function zonesOf(config: Config): Map<string, ZoneConfig> {
  const { tickMs, world, terrain, level, aoi, movement, obstacles, areas } = config;
  const main = {
    tickMs,
    world,
    terrain,
    level,
    aoi,
    movement,
    obstacles,
    areas,
    rooms: usualRooms,
    instanced: false,
    openToClients: false,
  };
  return new Map([["main", main], ...Object.entries(config.zones)]);
}

/** The rules that span several settings. */
export function checkZones(config: Config): void {
  if ("main" in config.zones) refuse("zones.main", "the top level describes the zone main. Move these settings there");
  const zones = zonesOf(config);
  for (const [name, zone] of zones) {
    const at = prefixOf(name);
    const {
      world: { min, max },
      aoi,
    } = zone;
    if (min && max) checkWorld(`${at}world`, { min, max }, aoi.chunkSize * config.cluster.regionChunks);
    if (aoi.hysteresis >= aoi.chunkSize / 2) {
      refuse(`${at}aoi.hysteresis`, `must be below half a chunk (${aoi.chunkSize / 2} m), but is ${aoi.hysteresis}`);
    }
    const { stepHeight, bodyHeight } = zone.movement;
    if (stepHeight >= bodyHeight) {
      refuse(`${at}movement.stepHeight`, `must be below movement.bodyHeight (${bodyHeight} m), but is ${stepHeight}`);
    }
    for (const [index, hole] of zone.terrain.holes?.entries() ?? []) checkBox(`${at}terrain.holes.${index}`, hole);
    for (const [index, box] of zone.obstacles.entries()) checkBox(`${at}obstacles.${index}`, box);
    for (const [index, area] of zone.areas.entries()) {
      checkBox(`${at}areas.${index}`, area);
      if (area.portal && zones.get(area.portal.zone)?.instanced)
        refuse(`${at}areas.${index}.portal.zone`, `${area.portal.zone} is instanced. Use world.rooms in enterArea`);
      if (area.portal && !zones.has(area.portal.zone)) {
        const names = [...zones.keys()].join(", ");
        refuse(`${at}areas.${index}.portal.zone`, `there is no zone ${area.portal.zone}. The zones are ${names}`);
      }
    }
  }
}

function prefixOf(zone: string): string {
  return zone === "main" ? "" : `zones.${zone}.`;
}

function checkWorld(where: string, { min, max }: Area, regionSide: number): void {
  if (min.x >= max.x || min.z >= max.z) refuse(where, "min must be below max on both x and z");
  if (Math.max(-min.x, -min.z, max.x, max.z) > MAX_METRES) refuse(where, `must lie within ${MAX_METRES} m of zero`);
  const across = (axis: "x" | "z"): number => Math.ceil(max[axis] / regionSide) - Math.floor(min[axis] / regionSide);
  const regions = across("x") * across("z");
  if (regions > MAX_REGIONS) {
    refuse(where, `has ${regions} regions, and the limit is ${MAX_REGIONS}. Raise cluster.regionChunks`);
  }
}

function checkBox(where: string, { min, max }: Box): void {
  if (min.x > max.x || min.z > max.z || (min.y ?? -Infinity) > (max.y ?? Infinity)) {
    refuse(where, "min must not be above max on any axis");
  }
}

function refuse(where: string, problem: string): never {
  throw new NinegridError("invalid_config", `${where}: ${problem}.`);
}

/** Each zone's settings, terrain and level, `main` first. One at a time, so that their peaks of memory do not add up. */
export async function loadZones(config: Config, baker: Baker = new ThreadBaker()): Promise<ShardOptions["zones"]> {
  const zones: ShardOptions["zones"] = {};
  for (const [name, { terrain, level: source, ...zone }] of zonesOf(config)) {
    const { aoi, movement } = zone;
    const level = source && (await loadZoneLevel(source, movement));
    const world = { ...(level && groundOf(level)), ...zone.world } as Area;
    if (source)
      checkWorld(`${prefixOf(name)}world, from ${source.file}`, world, aoi.chunkSize * config.cluster.regionChunks);
    const holes = terrain.type === "none" ? [EVERYWHERE] : (terrain.holes ?? []);
    const collider = new Collider(level, zone.obstacles);
    const tiles = new TileStore(baker);
    const settings = { ...zone, world, holes, areas: [...zone.areas, ...(level ? areasOf(level) : [])] };
    zones[name] = { settings, terrain: await loadTerrain(terrain, world, aoi.chunkSize), level, collider, tiles };
  }
  return zones;
}
