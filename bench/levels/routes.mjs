// Seeded routes through one level: whether NPCs walk them, and how long they take to find beside Detour.
import { init, NavMeshQuery } from "@recast-navigation/core";
import { generateSoloNavMesh } from "@recast-navigation/generators";
import { defineGame, entity } from "../../dist/index.js";
import { loadLevel } from "../../dist/level/load.js";
import { testWorld } from "../../dist/testing/index.js";

const ROUTES = 200;
const ROUNDS = 100;
/** For a body of the default size, in cells of 0.2 by 0.1 m. */
const DETOUR = {
  cs: 0.2,
  ch: 0.1,
  walkableRadius: 2,
  walkableClimb: 5,
  walkableHeight: 18,
  walkableSlopeAngle: 45,
  maxEdgeLen: 60,
};

const lengthOf = (path) =>
  path.slice(1).reduce((sum, { x, z }, at) => sum + Math.hypot(x - path[at].x, z - path[at].z), 0);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function measureRoutes(file) {
  const game = defineGame({ entities: { player: entity({}), npc: entity({}) } });
  const reached = new Map();
  const logic = { arrived: (_, { id }, outcome) => void reached.set(id, outcome.reached) };
  const { world, until } = await testWorld(game, { config: { level: { file } }, logic });
  const { mesh } = await loadLevel({ file, scale: 1, offset: { x: 0, y: 0, z: 0 } });
  await init();
  const detour = new NavMeshQuery(generateSoloNavMesh(mesh.vertices, mesh.triangles, DETOUR).navMesh);

  // A level has roofs and ledges too, so the routes lie in the piece that most of a sample's points share.
  const sample = Array.from({ length: 40 }, () => detour.findRandomPoint().randomPoint);
  const company = sample.map((from) => sample.filter((to) => world.findPath(from, to)).length);
  const centre = sample[company.indexOf(Math.max(...company))];
  const routes = Array.from({ length: ROUTES }, () => [0, 1].map(() => world.randomPoint(centre, 1000)));

  const npcs = routes.map(([position]) => world.spawn("npc", { position }));
  for (const [index, npc] of npcs.entries()) npc.moveTo(routes[index][1]);
  await until(() => reached.size === ROUTES, 600_000);
  const isAtEnd = ({ id, position: { x, y, z } }, index) => {
    const end = routes[index][1];
    return reached.get(id) && Math.hypot(x - end.x, y - end.y, z - end.z) < 0.25;
  };

  const finders = {
    ours: (from, to) => world.findPath(from, to),
    detour: (from, to) => detour.computePath(from, to).path,
  };
  const micros = { ours: [], detour: [] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, find] of Object.entries(finders)) {
      const startedAt = performance.now();
      for (const [from, to] of routes) find(from, to);
      micros[name].push((1000 * (performance.now() - startedAt)) / ROUTES);
    }
  }
  const metres = (find) => routes.reduce((sum, [from, to]) => sum + lengthOf(find(from, to)), 0) / ROUTES;
  return {
    "Routes walked to the end": `${npcs.filter(isAtEnd).length} of ${ROUTES}`,
    "`findPath`": `${median(micros.ours).toFixed(1)} µs, for ${metres(finders.ours).toFixed(1)} m`,
    "Detour's `computePath`": `${median(micros.detour).toFixed(1)} µs, for ${metres(finders.detour).toFixed(1)} m`,
  };
}
