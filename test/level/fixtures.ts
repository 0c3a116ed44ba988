import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Level } from "../../src/level/contract/level.js";
import { levelSchema } from "../../src/level/contract/settings.js";
import { loadLevel } from "../../src/level/load.js";
import { scratchFolder } from "../terrain/fixtures.js";

/** Writes the files, objects as JSON, and gives the path of the first. */
export function written(files: Record<string, unknown>): string {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const raw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(join(folder, name), raw ? content : JSON.stringify(content));
  }
  return join(folder, Object.keys(files)[0]);
}

export const loadFile = (file: string, settings = {}) => loadLevel(levelSchema.parse({ file, ...settings }));
export const load = (files: Record<string, unknown>, settings = {}) => loadFile(written(files), settings);

export const refusal = (files: Record<string, unknown>, settings = {}): Promise<string> =>
  load(files, settings).then(
    () => "accepted",
    (error) => `${error.code} ${error.message.replaceAll(/\/\S*ninegrid-\w+\//g, "")}`,
  );

/** Each triangle's three corners, of one named part or of all. */
export function trianglesOf({ mesh }: Level, name?: string): number[][][] {
  const runs = name
    ? mesh.parts.filter((part) => part.name === name)
    : [{ first: 0, count: mesh.triangles.length / 3 }];
  const corner = (at: number) => [...mesh.vertices.subarray(3 * mesh.triangles[at], 3 * mesh.triangles[at] + 3)];
  return runs.flatMap(({ first, count }) =>
    Array.from({ length: count }, (_, i) => [0, 1, 2].map((k) => corner(3 * (first + i) + k))),
  );
}

/** As long as the triangle is large. */
export function normalOf([a, b, c]: number[][]): number[] {
  const [u, v] = [b, c].map((corner) => corner.map((value, axis) => value - a[axis]));
  return [0, 1, 2].map((i) => (u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3]) / 2 + 0);
}

/** The heights of the triangles that face up over a point. */
export function floorsAt(triangles: number[][][], x: number, z: number): number[] {
  const covers = (corners: number[][]) =>
    corners.every((a, i) => normalOf([a, corners[(i + 1) % 3], [x, 0, z]])[1] >= 0);
  return triangles.filter((corners) => normalOf(corners)[1] > 0 && covers(corners)).map(([a]) => a[1]);
}

/** A Tiled level from above, a `#` for each cell whose middle is in a wall. */
export function picture(level: Level, step = 1): string[] {
  const { min, max } = level.bounds;
  const triangles = trianglesOf(level);
  const along = (from, to) => Array.from({ length: Math.round((to - from) / step) }, (_, i) => from + (i + 0.5) * step);
  return along(min.z, max.z).map((z) =>
    along(min.x, max.x)
      .map((x) => (Math.max(...floorsAt(triangles, x, z)) > min.y ? "#" : "."))
      .join(""),
  );
}
