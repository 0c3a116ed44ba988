import { defineGame, entity } from "../../../src/index.js";
import { testWorld } from "../../../src/testing/index.js";
import { Forecast } from "./forecast.js";

const game = defineGame({ entities: { player: entity({}) } });
/** On the floor of dungeon.obj's first hall. */
const HALL = { x: 20, y: 10.5, z: -3 };
const FRAME_MS = 40;
const SPEED = 5;
/** Metres from a corner at which the player turns to the next. */
const CLOSE = 0.12;

/** Steers a player at 150 ms from corner to corner of seeded routes, by what the client draws. */
export async function walkRoutes(file: string, count: number) {
  const forecast = new Forecast();
  const options = { config: { level: { file } }, logic: { tick: forecast.tick }, network: { rttMs: 150 } };
  const { world, join, advance } = await testWorld(game, options);
  const client = await join("ada");
  const player = world.get(client.me.id);
  async function rest(ms: number) {
    client.move({ x: 0, z: 0 });
    for (let left = ms; left > 0; left -= FRAME_MS) {
      forecast.draw(client);
      await advance(FRAME_MS);
    }
  }
  async function steerTo(corner) {
    const start = forecast.draw(client);
    const frames = (2000 + (2000 * Math.hypot(corner.x - start.x, corner.z - start.z)) / SPEED) / FRAME_MS;
    for (let frame = 0; frame < frames; frame++) {
      const drawn = forecast.draw(client);
      const [x, z] = [corner.x - drawn.x, corner.z - drawn.z];
      if (Math.hypot(x, z) < CLOSE) return;
      const scale = Math.max(Math.hypot(x, z), (SPEED * FRAME_MS) / 1000);
      client.move({ x: x / scale, z: z / scale });
      await advance(FRAME_MS);
    }
  }

  const routes = [];
  for (let route = 0; route < count; route++) {
    const [from, to] = [0, 1].map(() => world.randomPoint(HALL, 200));
    player.teleport(from);
    await rest(1200);
    forecast.reset();
    const corners = world.findPath(from, to);
    for (const corner of corners.slice(1)) await steerTo(corner);
    await rest(600);
    const { x, y, z } = player.position;
    const arrived = Math.hypot(x - to.x, z - to.z) < 0.5 && Math.abs(y - to.y) < 1;
    routes.push({
      from,
      to,
      end: player.position,
      arrived,
      ticks: forecast.errors.length,
      error: Math.max(...forecast.errors),
    });
  }
  return routes;
}
