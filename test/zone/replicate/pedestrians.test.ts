import { EventEmitter, once } from "node:events";
import { defineGame, entity } from "ninegrid";
import { connect } from "ninegrid/client";
import { serve } from "ninegrid/server";
import { expect, onTestFinished, test } from "vitest";
import { readTrace, type Waypoint } from "../../../src/cli/bots/trace.js";
import { scratchFolder } from "../../support/cli.js";
import { dataFile } from "../../support/data.js";
import { until } from "../../support/until.js";
import { Referee } from "../referee.js";

const game = defineGame({ entities: { player: entity({}) } });
const tickMs = 100;
const aoi = { chunkSize: 3, radius: 1, hysteresis: 0, tolerance: 0.1 };
const STEPS_PER_ACT = 68;

/**
 * Every recorded step takes one tick. To be quick, the 216 s are cut into acts that play at once, in squares side by
 * side on both sides of zero; whoever walks across a cut is a client in both acts.
 */
function walksOf(pedestrian: Waypoint[]) {
  const acts = new Map<number, { startsAt: number; path: { x: number; z: number }[] }>();
  for (const { seconds: step, x, z } of pedestrian) {
    const act = Math.floor(step / STEPS_PER_ACT);
    const walk = acts.get(act) ?? { startsAt: step % STEPS_PER_ACT, path: [] };
    walk.path.push({ x: x + (act - 4) * 30 - 7, z: z - 7 });
    acts.set(act, walk);
  }
  return [...acts.values()];
}

test("each of the recorded pedestrians, on a real socket, holds the brute-force nine-grid on every tick", async () => {
  const pedestrians = await readTrace(dataFile("ucy-students003.txt"), { scale: 1, fps: 10 });
  const referee = new Referee({ tickMs, aoi });
  const clock = new EventEmitter().setMaxListeners(0);
  const server = await serve(game, {
    config: {
      port: 0,
      dataDir: scratchFolder(),
      logLevel: "error",
      terrain: { type: "flat" },
      tickMs,
      aoi,
      movement: { mode: "reported", maxSpeed: 100 },
    },
    logic: {
      join: (_, player, { params }) => player.teleport({ x: Number(params.x), z: Number(params.z) }),
      tick(world) {
        referee.afterTick(world);
        clock.emit("tick");
      },
    },
  });
  onTestFinished(() => server.close());

  await Promise.all(
    pedestrians.flatMap(walksOf).map(async ({ startsAt, path }, index) => {
      for (let step = 0; step < startsAt; step++) await once(clock, "tick");
      const params = { x: `${path[0].x}`, z: `${path[0].z}` };
      // A shard that a busy machine has starved turns logins away for a while.
      const client = await until(() => connect(server.url, { name: `walker ${index}`, params, game, retrySeconds: 0 }));
      referee.watch(client);
      for (const place of path) {
        client.report(place);
        await once(clock, "tick");
      }
      const { x, z } = path[path.length - 1];
      await until(() => Math.hypot(client.me.position.x - x, client.me.position.z - z) < 0.25);
      await client.close();
    }),
  );

  expect(referee.faults()).toEqual([]);
  expect(pedestrians).toHaveLength(434);
  expect(referee.counts.views).toBeGreaterThan(pedestrians.flat().length);
  expect(referee.counts.shows).toBeGreaterThan(5000);
  expect(referee.counts.hides).toBeGreaterThan(5000);
}, 180_000);
