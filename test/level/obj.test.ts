import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dataFile } from "../support/data.js";
import { load, loadFile, normalOf, refusal, trianglesOf } from "./fixtures.js";

const corners = "v 0 0 0\nv 0 0 4\nv 4 0 4\nv 4 0 0\n";
const floor = `${corners}f 1 2 3 4\n`;

test("dungeon.obj has its 10,133 triangles, however its lines end", async () => {
  const level = await loadFile(dataFile("levels/dungeon.obj"));
  expect(level.mesh.triangles.length / 3).toBe(10_133);
  const windows = `\ufeff${readFileSync(dataFile("levels/dungeon.obj"), "utf8").replace(/\r?\n/g, "\r\n")}`;
  expect((await load({ "a.OBJ": windows })).hash).toBe(level.hash);
});

test.each([
  ["old Mac line ends", floor.replaceAll("\n", "\r")],
  ["tabs, indents and no last line end", floor.replaceAll(" ", " \t").replaceAll("\n", " \n  ").trimEnd()],
  ["negative indices", `${corners}f -4 -3 -2 -1\nv 9 9 9\n`],
  ["textures and normals", `mtllib gone.mtl\n${corners}vt 0 0\nvn 0 1 0\nusemtl a\ns off\nf 1/1/1 2//1 3/1 4\nl 1 2\n`],
  ["continued lines", `# C:\\levels\\\n${corners}f 1 \\\r\n2\\\n 3 4\n`],
  [
    "colours, exponents and comments",
    "v 0 0 -0 1 0 0\nv 0 0 4e0 # far\nv +4. .0 4 1\nv 0.4E+001 0 0\nf 1 2 3 4 # floor\n",
  ],
  ["faces before their vertices", `f 1 2 3 4\n${corners}`],
  ["a comment in Latin-1", Buffer.from(`# b\xe2timent\n${floor}`, "latin1")],
])("a file with %s gives the same level", async (_, text) => {
  expect(await load({ "a.obj": text })).toEqual(await load({ "a.obj": floor }));
});

test("a point is at point * scale + offset, to the millimetre from a survey's coordinates", async () => {
  const text = "v 500000.001 10 5400000.002\nv 500000.001 10 5400002\nv 500003 11 5400002\nf 1 2 3";
  const { bounds } = await load({ "a.obj": text }, { scale: 2, offset: { x: -1e6, y: -20, z: -10_800_000 } });
  expect(bounds).toEqual({
    min: { x: expect.closeTo(0.002, 6), y: 0, z: expect.closeTo(0.004, 6) },
    max: { x: 6, y: 2, z: 4 },
  });
  expect(await refusal({ "a.obj": text.replace("5400002\n", "5400002.3\n") })).toMatch(
    /5,400,002 m from zero.*level.offset/,
  );
});

test("a concave face is covered exactly, by triangles that turn as it does, in any plane", async () => {
  const star = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 4, maxLength: 14 });
  await fc.assert(
    fc.asyncProperty(star, fc.nat(2), fc.constantFrom(1, -1), async (radii, axis, turn) => {
      const step = (2 * Math.PI) / radii.length;
      const points = radii.map((radius, i) => [3000, radius * Math.cos(i * step), turn * radius * Math.sin(i * step)]);
      const lines = points.map((point) => `v ${[0, 1, 2].map((i) => point[(i + 3 - axis) % 3]).join(" ")}\n`);
      const level = await load({ "a.obj": `${lines.join("")}f ${radii.map((_, i) => i + 1).join(" ")}` });
      const areas = trianglesOf(level).map((corners) => turn * normalOf(corners)[axis]);
      const area = radii.reduce((sum, radius, i) => sum + (radius * (radii.at(i - 1) ?? 0) * Math.sin(step)) / 2, 0);
      expect(Math.min(...areas)).toBeGreaterThan(-1e-4);
      expect(areas.reduce((a, b) => a + b)).toBeCloseTo(area, 2);
    }),
    { seed: 1, numRuns: 80 },
  );
});

test("objects and groups are parts, and collision names or level.solid pick among them", async () => {
  const text = (gate) => `${corners}o house\ng walls north\nf 1 2 3\ng\nf 1 3 4\no ${gate}\nf 1 2 4\n`;
  const level = await load({ "a.obj": text("gate") });
  expect(["house", "walls", "north", "gate"].map((name) => trianglesOf(level, name).length)).toEqual([2, 1, 1, 1]);
  const picked = await load({ "a.obj": text("UCX_gate_01") });
  expect([trianglesOf(picked), trianglesOf(picked, "gate")]).toEqual([
    trianglesOf(level, "gate"),
    trianglesOf(level, "gate"),
  ]);
  expect(trianglesOf(await load({ "a.obj": text("UCX_gate") }, { solid: ["house"] }))).toHaveLength(2);
});

test.each([
  [{ "a.obj": `${corners}f 1 2 5\n` }, "is damaged: line 5 has the vertex 5, of only 4"],
  [{ "a.obj": `${corners}f 1 2 -5\n` }, 'is damaged: line 5 has "-5", which is no vertex'],
  [{ "a.obj": `${corners}f 0 1 2\n` }, 'is damaged: line 5 has "0", which is no vertex'],
  [{ "a.obj": `${floor}f 1 2` }, "is damaged: line 6 has a face of fewer than three corners"],
  [{ "a.obj": `${floor}v 1 2` }, "is damaged: line 6 has a vertex without"],
  [{ "a.obj": `v 1,5 0 0\n${floor}` }, 'is damaged: line 1 has "1,5" for a number'],
  [{ "a.obj": `${floor}\0\0\0\0` }, "is damaged: line 6 holds bytes that are not text"],
  [{ "a.obj": `${floor}surf 0 1 0 1 1 2 3 4` }, "has a free-form surface on line 6"],
  [{ "a.obj": `${corners}f${" 1".repeat(10_001)}` }, "has more than the limit of 10,000 corners"],
  [{ "a.obj": corners }, "has no solid triangles"],
  [{ "a.obj": "" }, "has 0 bytes"],
  [{ "a.obj": Buffer.from(`\ufeff${floor}`, "utf16le") }, "is UTF-16 text"],
  [{ "a.glb": "version https://git-lfs.github.com/spec/v1\n" }, "is a Git LFS pointer. Run `git lfs pull`"],
  [{ "a.obj": "Kaydara FBX Binary  \0" }, "is an FBX model"],
  [{ "a.stl": "solid cube\n" }, "is in no known format"],
  [{ "a.json": { name: "package" } }, "is neither a Tiled map nor glTF"],
])("a wrong file is refused in one line that names it and the cause (%#)", async (files, cause) => {
  const message = await refusal(files);
  expect(message).toContain(`invalid_level level.file: ${Object.keys(files)[0]} ${cause}`);
  expect(message).not.toContain("\n");
});

test("a missing file and a folder are refused", async () => {
  await expect(loadFile("gone.obj")).rejects.toThrow("level.file: gone.obj does not exist");
  await expect(loadFile("test")).rejects.toThrow("level.file: test cannot be read (EISDIR");
});
