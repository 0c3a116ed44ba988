// node bench/walking.mjs [DUNGEON.obj]: what a step in a level costs, and with Recast's dungeon, how well a steering
// player's routes are predicted. Run `npm run build` first.
import { createJiti } from "jiti";
import { Collider } from "../dist/movement/level/collider.js";
import { Doors } from "../dist/movement/level/doors.js";
import { LevelPhysics } from "../dist/movement/level/level-physics.js";
import { EVERYWHERE } from "../dist/movement/level/scenery.js";
import { seededRandom } from "../dist/testing/seeded-random.js";

const RULES = { gravity: 20, jumpSpeed: 5, maxSlope: 45, bodyRadius: 0.4, bodyHeight: 1.8, stepHeight: 0.5 };
const BODIES = 2000;
const TICKS = 50;
const ROUTES = 200;

for (const side of [230, 708]) measureSteps(side);
if (process.argv[2]) await measureRoutes(process.argv[2]);

/** Bodies run at 5 m/s in ticks of 200 ms over hills of 1 m squares, and turn at the world's edge. */
function measureSteps(side) {
  const mesh = hills(side);
  const started = performance.now();
  const doors = new Doors(new Collider({ mesh, hash: "" }));
  const buildMs = performance.now() - started;
  const world = { min: { x: 0, z: 0 }, max: { x: side, z: side } };
  const physics = new LevelPhysics({ ...RULES, world }, { heightAt: () => 0 }, [EVERYWHERE], doors);
  const random = seededRandom(1);
  const bodies = Array.from({ length: BODIES }, () => {
    const body = { x: 0, y: 0, z: 0, vx: 0, vy: 0, vz: 0, yaw: 0, maxSpeed: 5, grounded: true };
    physics.place(body, { x: side * random(), z: side * random() });
    return body;
  });
  const rounds = Array.from({ length: 7 }, () => {
    const start = performance.now();
    for (let tick = 0; tick < TICKS; tick++) {
      for (const body of bodies) {
        if (body.vx === 0 || body.vz === 0) {
          const heading = 2 * Math.PI * random();
          body.vx = 5 * Math.sin(heading);
          body.vz = 5 * Math.cos(heading);
        }
        physics.advance(body, 0.2);
      }
    }
    return (1000 * (performance.now() - start)) / (BODIES * TICKS);
  });
  const median = rounds.sort((a, b) => a - b)[3];
  console.log(
    `${mesh.triangles.length / 3} triangles: indexed in ${buildMs.toFixed(0)} ms, ${median.toFixed(1)} µs a step`,
  );
}

function hills(side) {
  const row = side + 1;
  const vertices = new Float32Array(3 * row * row);
  const triangles = new Uint32Array(6 * side * side);
  for (let at = 0; at < row * row; at++) {
    const [x, z] = [at % row, Math.floor(at / row)];
    vertices.set([x, Math.sin(x / 3) + Math.cos(z / 4), z], 3 * at);
    if (x < side && z < side) triangles.set([at, at + row, at + 1, at + 1, at + row, at + row + 1], 6 * (z * side + x));
  }
  return { vertices, triangles, parts: [] };
}

async function measureRoutes(file) {
  const { walkRoutes } = await createJiti(import.meta.url).import("../test/client/control/dungeon-routes.ts");
  const routes = await walkRoutes(file, ROUTES);
  const missed = routes.filter(({ arrived }) => !arrived);
  const ticks = routes.reduce((sum, route) => sum + route.ticks, 0);
  const worstMm = 1000 * Math.max(...routes.map(({ error }) => error));
  console.log(
    `${ROUTES - missed.length} of ${ROUTES} routes walked, in ${ticks} ticks; worst prediction ${worstMm.toFixed(3)} mm off`,
  );
  for (const route of routes) if (!route.arrived || route.error >= 0.05) console.log(JSON.stringify(route));
}
