import { UNBOUNDED } from "../../game/built-ins.js";
import { NinegridError } from "../../game/errors.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { zoneOf } from "../../zone/zone.js";

/** Answers `$surroundings`: the ground and obstacles of one chunk, with which a client predicts its own movement. */
export function surroundings(player: ZoneEntity, { x, z }: Record<string, unknown>): object {
  if (typeof x !== "number" || typeof z !== "number") throw new NinegridError("invalid_value");
  const zone = zoneOf(player);
  const { chunkSize } = zone.settings.aoi;
  const reach = zone.settings.movement.bodyRadius;
  const boxes = zone.obstacles.within({
    min: { x: x * chunkSize - reach, z: z * chunkSize - reach },
    max: { x: (x + 1) * chunkSize + reach, z: (z + 1) * chunkSize + reach },
  });
  return {
    ground: zone.map.terrain.chunkBytes(x, z, 0),
    obstacles: boxes.map(({ min, max }) => ({
      minX: min.x,
      minY: min.y ?? -UNBOUNDED,
      minZ: min.z,
      maxX: max.x,
      maxY: max.y ?? UNBOUNDED,
      maxZ: max.z,
    })),
  };
}
