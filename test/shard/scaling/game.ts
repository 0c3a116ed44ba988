import { defineGame, entity, t } from "ninegrid";
import type { Logic } from "ninegrid/server";

const SHEEP_PER_REGION = 50;
const TURNS_PER_SECOND = 0.2;

export const game = defineGame({
  entities: { player: entity({ restoredX: t.f64().ownerOnly(), restoredZ: t.f64().ownerOnly() }), sheep: entity({}) },
});

/** Nothing here moves a player once it has logged in, so every jump and every hide has to be the server's. */
export const logicWith = (sheepPerRegion: number): Logic<typeof game> => ({
  populate(world, { min, max }) {
    const between = (low: number, high: number) => low + world.random() * (high - low);
    for (let count = 0; count < sheepPerRegion; count++) {
      world.spawn("sheep", { position: { x: between(min.x, max.x), z: between(min.z, max.z) } });
    }
  },
  join(_world, player, { isNew, params }) {
    if (isNew) player.teleport({ x: Number(params.x), z: Number(params.z) });
  },
  restored(_world, entity) {
    if (entity.type !== "player") return;
    entity.state.restoredX = entity.position.x;
    entity.state.restoredZ = entity.position.z;
  },
  tick(world, dt) {
    for (const sheep of world.entities("sheep")) {
      if (world.random() > TURNS_PER_SECOND * dt) continue;
      sheep.setVelocity({ x: 2 * world.random() - 1, z: 2 * world.random() - 1 });
    }
  },
});

export const logic = logicWith(SHEEP_PER_REGION);
