import type { Area } from "../../game/geometry.js";
import type { Level, Marker } from "../../level/contract/level.js";
import type { LevelSettings } from "../../level/contract/settings.js";
import type { TriggerArea, ZoneSettings } from "../../zone/contract/settings.js";
import { isLayer, type Layer, merge } from "./layers.js";

const WALKING = { gravity: 20, maxSlope: 45, stepHeight: 0.5 };
const LOWEST_WALL = 3;

/** Fills in what a zone with a level leaves out, where the usual default would not suit it. */
export function withLevelDefaults(zone: Layer): Layer {
  return isLayer(zone.level) ? { terrain: { type: "none" }, ...merge({ movement: WALKING }, zone) } : zone;
}

export async function loadZoneLevel(settings: LevelSettings, movement: ZoneSettings["movement"]): Promise<Level> {
  const { gravity, jumpSpeed, stepHeight, bodyHeight } = movement;
  const jump = gravity > 0 ? jumpSpeed ** 2 / (2 * gravity) : 0;
  const { loadLevel } = await import("../../level/load.js");
  return loadLevel(settings, Math.max(LOWEST_WALL, Math.ceil(jump + stepHeight + bodyHeight)));
}

export function groundOf({ bounds: { min, max } }: Level): Area {
  return { min: { x: min.x, z: min.z }, max: { x: max.x, z: max.z } };
}

export function areasOf({ markers }: Level): TriggerArea[] {
  return markers.filter(({ name, type }) => name && type === "area").map(areaOf);
}

function areaOf({ name, position, size = { x: 0, z: 0 } }: Marker): TriggerArea {
  const [min, max] = [-0.5, 0.5].map((share) => ({
    x: position.x + share * size.x,
    z: position.z + share * size.z,
    ...(size.y !== undefined && { y: position.y + share * size.y }),
  }));
  return { name, min, max };
}
