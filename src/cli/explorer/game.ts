import { defineGame, entity } from "../../game/define-game.js";
import type { Vec3 } from "../../game/geometry.js";
import type { AnyEntity, Player, World } from "../../zone/contract/api.js";
import type { Logic } from "../../zone/contract/logic.js";

const WANDERERS = 6;
/** Metres. */
const ROAMING = 16;
const STROLL = 2.2;

export const game = defineGame({ entities: { player: entity({}), wanderer: entity({}) }, commands: { elsewhere: {} } });
type Explorer = typeof game;

/** How far one can get from a place: the mean distance to points that can be walked to, and 0 if there are none. */
export function roominess(world: Pick<World, "randomPoint">, place: Vec3): number {
  const points = Array.from({ length: 32 }, () => world.randomPoint(place, ROAMING) ?? place);
  return points.reduce((sum, { x, z }) => sum + Math.hypot(x - place.x, z - place.z), 0) / points.length;
}

/** Players start at the first of `places`, and may ask for the next. */
export function explorerLogic(places: readonly Vec3[]): Logic<Explorer> {
  let visits = 0;
  const wander = (world: World<Explorer>, walker: AnyEntity<Explorer>): void => {
    const target = world.randomPoint(walker.position, ROAMING);
    if (target) walker.moveTo(target, { speed: STROLL });
  };
  const arrive = (world: World<Explorer>, player: Player<Explorer>, place: Vec3 | undefined): void => {
    if (!place) return;
    player.teleport(world.randomPoint(place, 1) ?? place);
    for (let count = world.near(place, 2 * ROAMING, { type: "wanderer" }).length; count < WANDERERS; count++) {
      const position = world.randomPoint(place, ROAMING / 2);
      if (position) wander(world, world.spawn("wanderer", { position }));
    }
  };
  return {
    join: (world, player) => arrive(world, player, places[0]),
    arrived: wander,
    commands: { elsewhere: (world, player) => arrive(world, player, places[++visits % places.length]) },
  };
}
