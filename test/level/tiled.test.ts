import { readFileSync } from "node:fs";
import { deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { dataFile } from "../support/data.js";
import { floorsAt, load, loadFile, normalOf, picture, refusal, trianglesOf } from "./fixtures.js";

const [FLIP_X, FLIP_Y, DIAGONAL] = [2 ** 31, 2 ** 30, 2 ** 29];
const tiles = (name, data, more = {}) => ({ type: "tilelayer", name, data, ...more });
const objects = (name, ...objects) => ({ type: "objectgroup", name, objects });
const json = (layers, more = {}) => ({
  type: "map",
  width: 4,
  height: 3,
  tilewidth: 16,
  tileheight: 16,
  layers,
  ...more,
});
const xml = (inside, more = "") =>
  `<?xml version="1.0" encoding="UTF-8"?>\n<map orientation="orthogonal" width="4" height="3" tilewidth="16" tileheight="16" ${more}>\n${inside}\n</map>\n`;
const xmlLayer = (attributes, data) =>
  xml(`<layer name="Collision" width="4" height="3"><data ${attributes}>\n${data}\n</data></layer>`);
const only = (gid, at = 5) => Array(12).fill(0).with(at, gid);
const drawn = async (files, settings?, step?) => picture(await load(files, settings), step);

const gids = [1, 1, 0, 0, 0, FLIP_X + 2, 0, 0, 0, 0, 0, 1];
const bytes = Buffer.from(new Uint32Array(gids).buffer);
/** One frame with one block, which is stored as it is. */
const zstd = Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, 48, 0x81, 1, 0]), bytes]);
const packings = { "": bytes, zlib: deflateSync(bytes), gzip: gzipSync(bytes), zstd };

test("every encoding, in XML and JSON, gives the same level", async () => {
  const level = await load({ "a.tmj": json([tiles("Collision", gids)]) });
  expect(picture(level)).toEqual(["##..", ".#..", "...#"]);
  const csv = xmlLayer('encoding="csv"', gids.join(",").replace(/(\d+,){4}/g, "$&\n"));
  const texts = [
    csv,
    `\ufeff${csv.replaceAll("\n", "\r\n")}`,
    xmlLayer("", gids.map((gid) => (gid ? `<tile gid="${gid}"/>` : "<tile/>")).join("\n")),
    ...Object.entries(packings).flatMap(([compression, packed]) => [
      xmlLayer(`encoding="base64" compression="${compression}"`, packed.toString("base64")),
      json([tiles("Collision", packed.toString("base64"), { encoding: "base64", compression })]),
    ]),
  ];
  for (const text of texts) expect(await load({ "a.map": text })).toEqual(level);
});

test("walls cover exactly the solid cells, and have sides only on their outline, facing out", async () => {
  const cells = fc.array(fc.nat(1), { minLength: 42, maxLength: 42 });
  await fc.assert(
    fc.asyncProperty(cells, async (data) => {
      const level = await load({ "a.tmj": json([tiles("collisions", data)], { width: 7, height: 6 }) });
      expect(picture(level).join("")).toBe(data.map((gid) => ".#"[gid]).join(""));
      const solid = (x, z) => (x >= 0 && x < 7 ? (data[Math.floor(z) * 7 + Math.floor(x)] ?? 0) : 0);
      let area = 0;
      for (const corners of trianglesOf(level).filter((corners) => normalOf(corners)[1] === 0)) {
        const [nx, , nz] = normalOf(corners);
        const [x, , z] = [0, 1, 2].map(
          (axis) => 0.31 * corners[0][axis] + 0.32 * corners[1][axis] + 0.37 * corners[2][axis],
        );
        const [dx, dz] = [nx, nz].map((n) => Math.sign(n) / 2);
        expect([solid(x - dx, z - dz), solid(x + dx, z + dz)]).toEqual([1, 0]);
        area += Math.hypot(nx, nz);
      }
      const open = (x, z) => 4 - solid(x - 1, z) - solid(x + 1, z) - solid(x, z - 1) - solid(x, z + 1);
      expect(area).toBe(3 * data.reduce((sum, gid, i) => sum + gid * open(i % 7, Math.floor(i / 7)), 0));
    }),
    { seed: 1, numRuns: 40 },
  );
  expect(trianglesOf(await load({ "a.tmj": json([tiles("collisions", Array(12).fill(1))]) }))).toHaveLength(12);
});

test("a tile is `scale` metres whatever its pixels, and walls are as high at any scale", async () => {
  const map = json([objects("collision", { x: 32, y: 8, width: 32, height: 8 })], { tilewidth: 32, tileheight: 8 });
  const level = await load({ "a.tmj": map }, { scale: 0.5, offset: { x: 10, y: 2 } });
  expect(level.bounds).toEqual({ min: { x: 10, y: 2, z: 0 }, max: { x: 12, y: 5, z: 1.5 } });
  expect(picture(level, 0.5)).toEqual(["....", ".#..", "...."]);
});

test("groups hand down their offsets and their name, and level.solid replaces every rule", async () => {
  const tilesets = [{ firstgid: 1, tiles: [{ id: 1, properties: [{ name: "collides", type: "bool", value: true }] }] }];
  const layers = [
    {
      type: "group",
      name: "COLLISION",
      offsetx: 16,
      visible: false,
      layers: [tiles("rocks", only(1, 0), { offsety: 16 })],
    },
    tiles("trees", only(2, 3).with(2, 1)),
    objects(
      "things",
      { class: "Collision", x: 0, y: 32, width: 16, height: 16 },
      { x: 48, y: 32, width: 16, height: 16 },
    ),
  ];
  const files = { "a.tmj": json(layers, { tilesets }) };
  expect(await drawn(files)).toEqual(["...#", ".#..", "#..."]);
  expect(await drawn(files, { solid: ["trees"] })).toEqual(["..##", "....", "...."]);
  expect(await refusal(files, { solid: ["Trees"] })).toContain(
    'no layer "Trees", which level.solid names. It has COLLISION, rocks, trees, things.',
  );
});

test("an infinite map reaches as far as its tiles, on either side of zero", async () => {
  const chunk = (x, y, data) => `<chunk x="${x}" y="${y}" width="2" height="2">${data}</chunk>`;
  const layer = (name, chunks) =>
    `<layer name="${name}" width="4" height="3"><data encoding="csv">\n${chunks}</data></layer>`;
  const inside =
    layer("ground", chunk(-2, -2, "0,0,1,1")) + layer("collision", chunk(0, 0, "0,1,0,0")) + layer("empty", "");
  const level = await load({ "a.tmx": xml(inside, 'infinite="1"') });
  expect([level.bounds.min, picture(level)]).toEqual([{ x: -2, y: 0, z: -1 }, ["....", "...#"]]);
  const chunks = (x, y, data) => ({ chunks: [{ x, y, width: 2, height: 2, data }] });
  const layers = [
    tiles("ground", undefined, chunks(-2, -2, [0, 0, 1, 1])),
    tiles("collision", undefined, chunks(0, 0, [0, 1, 0, 0])),
  ];
  expect(await load({ "a.tmj": json(layers, { infinite: true }) })).toEqual(level);
});

test("maps from before Tiled 1.2 keep their tile properties apart", async () => {
  const tilesets = [
    { firstgid: 1, tiles: { 0: { terrain: [0, 0, 0, 0] } }, tileproperties: { 0: { collides: "true" } } },
  ];
  expect(await drawn({ "a.json": json([tiles("world", only(1))], { tilesets, type: undefined }) })).toEqual([
    "....",
    ".#..",
    "....",
  ]);
});

describe("shapes", () => {
  /** Its one tile is solid in its top left quarter and all along its top. */
  const tileset = `<tileset tilewidth="16" tileheight="16"><image source="gone.png"/><tile id="0" type="rock"><objectgroup>
    <object x="0" y="0"><polygon points="0,0 16,0 16,4 8,4 8,8 0,8"/></object></objectgroup></tile></tileset>`;
  const oneCell = (layer) => ({
    "maps/a.tmj": json([layer], { width: 1, height: 1, tilesets: [{ firstgid: 7, source: "../my tiles.tsx" }] }),
    "my tiles.tsx": tileset,
  });

  test.each([
    [0, "#### ##.. .... ...."],
    [FLIP_X, "#### ..## .... ...."],
    [FLIP_Y, ".... .... ##.. ####"],
    [DIAGONAL, "##.. ##.. #... #..."],
    [DIAGONAL + FLIP_X, "..## ..## ...# ...#"],
  ])("a tile's collision shapes are solid, and flip with it (%#)", async (flips, rows) => {
    expect(await drawn(oneCell(tiles("ground", [7 + flips])), {}, 0.25)).toEqual(rows.split(" "));
    const object = { gid: 7 + flips, x: 0, y: 16, width: 16, height: 16 };
    expect(await drawn(oneCell(objects("things", object)), {}, 0.25)).toEqual(rows.split(" "));
  });

  test.each([
    [{ x: 32, y: 0, width: 48, height: 16, rotation: 90 }, ".#.. .#.. .#.."],
    [{ x: 0, y: 0, width: 64, height: 48, ellipse: true }, ".##. #### .##."],
    [
      {
        x: 64,
        y: 0,
        polygon: [
          [0, 0],
          [0, 48],
          [-64, 48],
          [-64, 32],
          [-16, 32],
          [-16, 0],
        ].map(([x, y]) => ({ x, y })),
      },
      "...# ...# ####",
    ],
    [{ gid: 1, x: 16, y: 32, width: 32, height: 32 }, ".##. .##. ...."],
    [{ x: 0, y: 0, width: 64, height: 48, text: { text: "Hello" } }, ".... .... ...."],
    [{ x: 8, y: 8, point: true }, ".... .... ...."],
  ])("an object in a collision layer is solid in its own shape (%#)", async (object, rows) => {
    expect(await drawn({ "a.tmj": json([objects("collision", object)]) })).toEqual(rows.split(" "));
  });

  test("a polyline is a wall without thickness, and is not closed", async () => {
    const line = '<object name="fence" x="16" y="0"><polyline points="0,0 0,32 16,32"/></object>';
    const walls = trianglesOf(
      await load({ "a.tmx": xml(`<objectgroup name="collision">${line}</objectgroup>`) }),
      "fence",
    );
    expect(walls.map((corners) => normalOf(corners).map(Math.abs))).toEqual([
      [3, 0, 0],
      [3, 0, 0],
      [0, 0, 1.5],
      [0, 0, 1.5],
    ]);
  });

  test("an object takes from its template, and that from its tile", async () => {
    const level = await load({
      "a.tmx": xml(
        '<objectgroup name="things"><object template="parts/rock.tx" x="0" y="32"><properties><property name="hp" type="int" value="9"/></properties></object></objectgroup>',
      ),
      "parts/rock.tx": `<template><tileset firstgid="1" source="t.tsx"/><object name="boulder" gid="1" width="64" height="32">
        <properties><property name="hp" type="int" value="5"/><property name="ore" value="tin"/></properties></object></template>`,
      "parts/t.tsx": tileset,
    });
    const [position, size] = [
      { x: 2, y: 0, z: 1 },
      { x: 4, z: 2 },
    ];
    expect(level.markers).toEqual([
      { name: "boulder", type: "rock", position, size, properties: { hp: 9, ore: "tin" } },
    ]);
    expect([0.25, 0.75].map((z) => floorsAt(trianglesOf(level, "boulder"), 3.1, z))).toEqual([[3], []]);
  });
});

test("properties have their types, in XML as in JSON", async () => {
  const text =
    xml(`<objectgroup name="things" offsetx="16"><object name="Café &amp; inn" class="spawn" x="8" y="8"><properties>
    <property name="on" type="bool" value="true"/><property name="rate" type="float" value="0.5"/><property name="code" value="007"/>
    <property name="sign"> Two\nlines</property>
    <property name="loot" type="class" propertytype="Loot"><properties><property name="gold" type="int" value="3"/></properties></property>
    </properties><point/></object></objectgroup>`);
  const properties = { on: true, rate: 0.5, code: "007", sign: " Two\nlines", loot: { gold: 3 } };
  const markers = [{ name: "Café & inn", type: "spawn", position: { x: 1.5, y: 0, z: 0.5 }, properties }];
  expect((await load({ "a.tmx": text.replaceAll("\n", "\r\n") })).markers).toEqual(markers);
  const list = Object.entries(properties).map(([name, value]) => ({ name, value }));
  const object = { name: "Café & inn", type: "spawn", x: 24, y: 8, point: true, properties: list };
  expect((await load({ "a.tmj": json([objects("things", object)]) })).markers).toEqual(markers);
});

test("real maps have their walls and their objects", async () => {
  const town = await loadFile(dataFile("levels/tuxemon/maps/taba_town.tmx"));
  expect(town.markers.filter(({ type }) => type === "collision")).toHaveLength(73);
  expect(trianglesOf(town, "Collisions")).toHaveLength(730);
  for (const name of ["office.tmj", "reldens-town.json"]) {
    const { layers, width } = JSON.parse(readFileSync(dataFile(`levels/${name}`), "utf8"));
    const solid = layers.filter((layer) => layer.name.includes("collision"));
    const cells = solid[0].data.map((_, i) => (solid.some(({ data }) => data[i]) ? "#" : "."));
    const rows = picture(await loadFile(dataFile(`levels/${name}`)));
    expect([rows[0].length, rows.join("")]).toEqual([width, cells.join("")]);
  }
});

test.each([
  [json([], { orientation: "isometric" }), "is a map of the orientation isometric"],
  [json([], { tilesets: [{ firstgid: 1, source: "gone.tsj" }] }), "needs the tileset gone.tsj, which does not exist"],
  [json([], { tilesets: [{ firstgid: 1, source: "cut.tsx" }] }), "needs the tileset cut.tsx, which is damaged"],
  [json([objects("a", { template: "gone.tx" })]), "needs the template gone.tx, which does not exist"],
  [json([tiles("a", [1, 2])]), "is damaged: the layer a has 2 tiles where 12 belong"],
  [json([tiles("a", only("x"))]), 'is damaged: the layer a has "x" for a tile'],
  [json([tiles("a", undefined)]), "is damaged: the layer a has no tiles"],
  [json([tiles("a", "AAAA", { encoding: "base64", compression: "lz4" })]), "has the compression lz4 in the layer a"],
  [
    json([tiles("a", deflateSync(Buffer.alloc(1e7)).toString("base64"), { encoding: "base64", compression: "zlib" })]),
    "is damaged: the layer a does not unpack",
  ],
  [
    json([tiles("a", zstd.toString("base64", 0, 30), { encoding: "base64", compression: "zstd" })]),
    "is damaged: the layer a",
  ],
  [json([tiles("a", [])], { width: 5000, height: 5000 }), "has more than the limit of 16,777,216 tiles"],
  [json([], { tilewidth: 0 }), "is damaged: tilewidth is wrong"],
  [xmlLayer('encoding="csv"', gids).slice(0, -10), "is damaged: "],
  [JSON.stringify(json([])).slice(0, -3), "is damaged: "],
  ['<tileset name="a"/>', "is a Tiled tileset"],
])("a wrong map is refused with its cause (%#)", async (map, cause) => {
  const message = await refusal({ "a.tmx": map, "cut.tsx": "<tileset><tile" });
  expect(message).toContain(`invalid_level level.file: a.tmx ${cause}`);
  expect(message).not.toContain("\n");
});
