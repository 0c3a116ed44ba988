import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ThreadBaker } from "../../src/baking/thread-baker.js";
import type { TileJob } from "../../src/navigation/tile.js";
import { floor } from "../movement/level/stage.js";

const none = new Float32Array();
const job = (side: number): TileJob => ({
  shape: { cell: 0.1, erosion: 4, border: 7, bodyHeight: 1.8, climb: 0.5, lowest: 0, highest: 0 },
  floors: new Float32Array(floor(1, 1, side, side)),
  walls: none,
  solids: none,
  margins: none,
});

function open(folder?: string) {
  const baker = new ThreadBaker(folder);
  onTestFinished(() => baker.close());
  return baker;
}

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-tiles-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("a tile that is wanted now overtakes those that wait, and each gets its own", async () => {
  const baker = open();
  const sides = Array.from({ length: 30 }, (_, index) => 3 + index / 4);
  const later = sides.map((side) => new Promise((resolve) => baker.bakeSoon(job(side), resolve)));
  expect(baker.bakeNow(job(12))).toHaveProperty("outlines.0", 4);
  expect(baker.backlog).toBeGreaterThan(15);
  expect(await Promise.all(later)).toEqual(sides.map((side) => baker.bakeNow(job(side))));
});

test("a tile that runs Recast out of memory fails alone", async () => {
  const baker = open();
  const huge = { ...job(5), shape: { ...job(5).shape, border: 14_000 } };
  const results = [huge, job(5)].map((each) => new Promise((resolve) => baker.bakeSoon(each, resolve)));
  expect(await Promise.all(results)).toEqual([expect.any(Error), baker.bakeNow(job(5))]);
  expect(baker.bakeNow(huge)).toBeInstanceOf(Error);
  expect(baker.bakeNow(job(5))).toHaveProperty("outlines.0", 4);
});

test("a cached tile is read by its content, and a damaged one is baked again", () => {
  const folder = newFolder();
  const tile = open(folder).bakeNow(job(5));
  const [file] = readdirSync(folder).map((name) => join(folder, name));
  const [bytes, { ino }] = [readFileSync(file), statSync(file)];
  const restarted = open(folder);
  expect([restarted.bakeNow(job(5)), statSync(file).ino]).toEqual([tile, ino]);
  expect(restarted.bakeNow(job(6))).not.toEqual(tile);

  const flipped = bytes.map((byte, at) => (at === bytes.length >> 1 ? byte ^ 1 : byte));
  for (const damaged of ["", bytes.subarray(0, 30), flipped]) {
    writeFileSync(file, damaged);
    expect([restarted.bakeNow(job(5)), readFileSync(file)]).toEqual([tile, bytes]);
  }
});

test("a cache that cannot be written does no harm", () => {
  const file = join(newFolder(), "not a folder");
  writeFileSync(file, "");
  expect(open(join(file, "navmesh")).bakeNow(job(5))).toEqual(open().bakeNow(job(5)));
});
