import swagger from "@fastify/swagger";
import { fastify } from "fastify";
import { afterAll, expect, test } from "vitest";
import { registerTerrainRoutes } from "../../../src/server/http/terrain-routes.js";
import { readChunk } from "../../../src/terrain/chunk.js";
import { loadTerrain } from "../../../src/terrain/load.js";
import { flatTerrain } from "../../../src/terrain/terrain.js";
import { square } from "../../terrain/fixtures.js";

const main = await loadTerrain({ type: "generated" }, square(1024), 64);
const app = fastify();
await app.register(swagger, { openapi: { info: { title: "test", version: "1" } } });
registerTerrainRoutes(app, {
  main,
  "pit & {x}": flatTerrain(square(20), 8),
  other: await loadTerrain({ seed: 2 }, square(1024), 64),
});
afterAll(() => app.close());

const position = { x: -10, y: 45, z: 10 };
const camera = {
  position,
  forward: { x: 0, y: -0.2, z: 1 },
  up: { x: 0, y: 1, z: 0 },
  fovY: 60,
  aspect: 1.5,
  near: 0.1,
  far: 600,
};
const box = [
  [1, 0, 0, 99],
  [-1, 0, 0, 99],
  [0, 1, 0, 99],
  [0, -1, 0, 99],
  [0, 0, 1, 99],
  [0, 0, -1, 99],
];
const visible = (payload, query = "") => app.inject({ method: "POST", url: `/v1/terrain/visible${query}`, payload });

test("each visible chunk's URL gives that chunk, to be cached for ever", async () => {
  const answer = (await visible(camera)).json();
  expect(Object.keys(answer)).toEqual(["chunks"]);
  expect(answer.chunks).toMatchObject(main.tree.visible(camera).chunks);
  for (const { x, z, lod, url } of answer.chunks) {
    const { rawPayload, headers } = await app.inject(url);
    expect(readChunk(rawPayload)).toMatchObject({ x, z, lod });
    expect(headers["cache-control"]).toContain("immutable");
    expect((await app.inject({ url, headers: { "if-none-match": `W/${headers.etag}` } })).statusCode).toBe(304);
  }
  expect((await visible({ position, planes: box })).json().chunks).toHaveLength(16);
});

test("a URL without a version is revalidated, and one with another terrain's version is not served", async () => {
  const plain = await app.inject("/v1/terrain/chunks/-1/0");
  expect([readChunk(plain.rawPayload).lod, plain.headers["cache-control"]]).toEqual([0, "no-cache"]);
  const { version } = (await app.inject("/v1/terrain?zone=other")).json();
  const stale = await app.inject(`/v1/terrain/chunks/-1/0?v=${version}`);
  expect([stale.statusCode, stale.headers["cache-control"]]).toEqual([404, undefined]);
});

test("a zone's name stays text in its URLs", async () => {
  const { chunks } = (await visible(camera, `?zone=${encodeURIComponent("pit & {x}")}`)).json();
  expect(readChunk((await app.inject(chunks[0].url)).rawPayload).min).toEqual({ x: -16, y: 0, z: 8 });
});

test.each([
  ["forward", { ...camera, forward: { x: 0, y: 0, z: 0 } }],
  ["up", { ...camera, up: { x: 0, y: 0.4, z: -2 } }],
  ["fovY", { ...camera, fovY: 180 }],
  ["fovY", { ...camera, fovY: undefined }],
  ["aspect", { ...camera, aspect: 0 }],
  ["near", { ...camera, near: -1 }],
  ["far", { ...camera, far: 0.1 }],
  ["margin", { ...camera, margin: -1 }],
  ["margn", { ...camera, margn: 1 }],
  ["position.y", { ...camera, position: { ...position, y: Number.NaN } }],
  ["position", { ...camera, position: { ...position, x: 1e300 } }],
  ["planes", { position, planes: box.slice(1) }],
  ["planes[2]", { position, planes: box.with(2, [0, 0, 0, 1]) }],
  ["planes[2]", { position, planes: box.with(2, [0, 1, 0]) }],
  ["inward", { position, planes: box.map((plane) => plane.map((n) => -n)) }],
  ["body", []],
])("a degenerate camera gets a 400 that says %s", async (field, body) => {
  const response = await visible(body);
  expect([response.statusCode, response.json()]).toEqual([
    400,
    { code: "invalid_request", message: expect.stringContaining(field) },
  ]);
});

test.each([
  ["/v1/terrain?zone=constructor", 404],
  ["/v1/terrain/chunks/16/0", 404],
  ["/v1/terrain/chunks/1.5/0", 400],
  ["/v1/terrain/chunks/0/0?lod=11", 400],
  ["/v1/terrain/chunks/0/0?lod=-1", 400],
])("%s is a %i", async (url, status) => {
  const response = await app.inject(url);
  expect([response.statusCode, response.json().code]).toEqual([
    status,
    status === 404 ? "not_found" : "invalid_request",
  ]);
});

test("a timer fires in the middle of a burst of the largest queries", async () => {
  const wide = fastify();
  const terrain = flatTerrain(square(50_000), 64);
  registerTerrainRoutes(wide, { main: terrain });
  const order: string[] = [];
  const query = terrain.tree.visible.bind(terrain.tree);
  terrain.tree.visible = (view) => {
    if (order.push("query") === 1) setTimeout(() => order.push("tick"));
    return query(view);
  };
  const payload = { ...camera, far: 1e30 };
  const answers = await Promise.all(
    Array.from({ length: 12 }, () => wide.inject({ method: "POST", url: "/v1/terrain/visible", payload })),
  );
  expect(answers[0].json().truncated).toBe(true);
  expect(order.slice(0, 6)).toContain("tick");
  await wide.close();
});

test("OpenAPI describes the routes", async () => {
  await app.ready();
  const { paths } = app.swagger();
  expect(Object.keys(paths)).toEqual(["/v1/terrain", "/v1/terrain/chunks/{x}/{z}", "/v1/terrain/visible"]);
  expect(paths["/v1/terrain/chunks/{x}/{z}"].get.parameters.map(({ name }) => name).sort()).toEqual([
    "lod",
    "v",
    "x",
    "z",
    "zone",
  ]);
  expect(JSON.stringify(paths["/v1/terrain/visible"].post.requestBody)).toMatch(/planes.*fovY/);
});
