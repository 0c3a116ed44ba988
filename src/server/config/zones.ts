import { NinegridError } from "../../game/errors.js";
import type { Box } from "../../game/geometry.js";
import { loadTerrain } from "../../terrain/load.js";
import type { Terrain } from "../../terrain/terrain.js";
import type { ZoneSettings } from "../../zone/contract/settings.js";
import { isLayer, type Layer, merge } from "./layers.js";
import { type Config, usualRooms, type ZoneConfig } from "./schema.js";

const MAX_REGIONS = 65_536;

/** Gives each entry of `zones` the top level's settings for whatever it leaves out. */
export function inheritZones(layer: Layer): Layer {
  if (!isLayer(layer.zones)) return layer;
  const { tickMs, world, terrain, aoi, movement } = layer;
  const zones = Object.entries(layer.zones).map(([name, zone]) => [
    name,
    isLayer(zone) ? { terrain, ...merge({ tickMs, world, aoi, movement }, zone) } : zone,
  ]);
  return { ...layer, zones: Object.fromEntries(zones) };
}

function zonesOf(config: Config): Map<string, ZoneConfig> {
  const { tickMs, world, terrain, aoi, movement, obstacles, areas } = config;
  const main = {
    tickMs,
    world,
    terrain,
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
    const at = name === "main" ? "" : `zones.${name}.`;
    const { world, aoi } = zone;
    if (world.min.x >= world.max.x || world.min.z >= world.max.z) {
      refuse(`${at}world`, "min must be below max on both x and z");
    }
    if (aoi.hysteresis >= aoi.chunkSize / 2) {
      refuse(`${at}aoi.hysteresis`, `must be below half a chunk (${aoi.chunkSize / 2} m), but is ${aoi.hysteresis}`);
    }
    const side = aoi.chunkSize * config.cluster.regionChunks;
    const across = (axis: "x" | "z"): number => Math.ceil(world.max[axis] / side) - Math.floor(world.min[axis] / side);
    const regions = across("x") * across("z");
    if (regions > MAX_REGIONS) {
      refuse(`${at}world`, `has ${regions} regions, and the limit is ${MAX_REGIONS}. Raise cluster.regionChunks`);
    }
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

function checkBox(where: string, { min, max }: Box): void {
  if (min.x > max.x || min.z > max.z || (min.y ?? -Infinity) > (max.y ?? Infinity)) {
    refuse(where, "min must not be above max on any axis");
  }
}

function refuse(where: string, problem: string): never {
  throw new NinegridError("invalid_config", `${where}: ${problem}.`);
}

/** Each zone's settings and terrain, `main` first. */
export async function loadZones(config: Config): Promise<Record<string, { settings: ZoneSettings; terrain: Terrain }>> {
  const loading = [...zonesOf(config)].map(async ([name, { terrain, ...settings }]) => [
    name,
    { settings, terrain: await loadTerrain(terrain, settings.world, settings.aoi.chunkSize) },
  ]);
  return Object.fromEntries(await Promise.all(loading));
}
