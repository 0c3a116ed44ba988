import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineGame, entity } from "ninegrid";
import { serve } from "ninegrid/server";
import { testWorld } from "ninegrid/testing";
import { expect, onTestFinished, test } from "vitest";
import { dataFile } from "../support/data.js";
import { until } from "../support/until.js";

const game = defineGame({ entities: { player: entity({}), walker: entity({}) } });

test.each([
  ["dungeon.obj", 1, { x: 20, y: 10.5, z: -3 }, 8],
  ["tower-big.glb", 8, { x: -20.7, y: 26.2, z: -21 }, 5],
  ["office.tmj", 1, { x: 15, z: 10 }, 0],
  ["reldens-town.json", 1, { x: 24, z: 14 }, 0],
  ["tuxemon/maps/taba_town.tmx", 1, { x: 30, z: 30 }, 0],
])("in %s, NPCs walk seeded routes to their ends", async (file, scale, position, rise) => {
  const arrivals: boolean[] = [];
  const { world, until } = await testWorld(game, {
    config: { level: { file: dataFile(`levels/${file}`), scale } },
    logic: { arrived: (_, __, { reached }) => void arrivals.push(reached) },
  });
  const centre = world.spawn("walker", { position }).position;
  const anywhere = () => world.randomPoint(centre, 200) ?? centre;
  const routes = Array.from({ length: 25 }, () => ({
    walker: world.spawn("walker", { position: anywhere() }),
    to: anywhere(),
  }));
  for (const axis of ["x", "y"] as const) {
    const spans = routes.map(({ walker, to }) => Math.abs(walker.position[axis] - to[axis]));
    expect(Math.max(...spans)).toBeGreaterThanOrEqual(axis === "y" ? rise : 10);
  }
  for (const { walker, to } of routes) walker.moveTo(to);
  await until(() => arrivals.length === routes.length, 120_000);
  expect(arrivals).not.toContain(false);
  for (const { walker, to } of routes) {
    expect(Math.hypot(walker.position.x - to.x, walker.position.y - to.y, walker.position.z - to.z)).toBeLessThan(0.4);
  }
});

test("a served world bakes for moveTo beside its ticks, and keeps the tiles in its data folder", async () => {
  const dataDir = mkdtempSync(join(tmpdir(), "ninegrid-paths-"));
  const arrivals: boolean[] = [];
  const obstacles = [{ min: { x: 2, z: -3 }, max: { x: 3, z: 3 } }];
  const server = await serve(game, {
    config: { port: 0, logLevel: "warn", tickMs: 20, dataDir, obstacles },
    logic: { arrived: (_, __, { reached }) => void arrivals.push(reached) },
  });
  onTestFinished(() => server.close().then(() => rmSync(dataDir, { recursive: true })));
  expect(readdirSync(dataDir)).not.toContain("navmesh");
  server
    .world()
    .spawn("walker", { position: { x: 0, z: 0 } })
    .moveTo({ x: 5, z: 0 }, { speed: 50 });
  await until(() => arrivals.length > 0);
  expect(arrivals).toEqual([true]);
  expect(readdirSync(join(dataDir, "navmesh")).length).toBeGreaterThan(0);
});
