import { expect, onTestFinished, test } from "vitest";
import { type ConfigInput, loadZones, resolveConfig } from "../../../src/server/config/index.js";
import { buildApp } from "../../../src/server/http/app.js";
import { scratchFolder } from "../../support/cli.js";

async function appWith(input: ConfigInput = {}, isReady = () => false) {
  const config = resolveConfig({ terrain: { type: "flat" }, ...input });
  const terrains = { main: (await loadZones(config)).main.terrain };
  const running = () => ({ ready: isReady(), revocations: 0, refusals: new Map() });
  const app = await buildApp({ config, terrains, log: console, running });
  onTestFinished(() => app.close());
  return app;
}

test("a shard that is not ready is still healthy", async () => {
  let ready = false;
  const app = await appWith({}, () => ready);
  expect((await app.inject("/healthz")).statusCode).toBe(200);
  expect((await app.inject("/readyz")).statusCode).toBe(503);
  ready = true;
  expect((await app.inject("/readyz")).statusCode).toBe(200);
});

test("metrics and the OpenAPI document are served", async () => {
  const app = await appWith();
  expect((await app.inject("/metrics")).body).toContain("process_cpu_seconds_total");
  const { paths } = (await app.inject("/v1/openapi.json")).json();
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(["/readyz", "/v1/terrain/visible"]));
});

test.each([
  [{ url: "/nowhere" }, 404, "not_found"],
  [{ url: "/v1/terrain?zone=moon" }, 404, "not_found"],
  [{ url: "/v1/terrain/chunks/%zz/0" }, 400, "invalid_request"],
  [
    { url: "/v1/terrain/visible", method: "POST", body: "{", headers: { "content-type": "application/json" } },
    400,
    "invalid_request",
  ],
] as const)("%j is answered with a code and a message", async (request, status, code) => {
  const response = await (await appWith()).inject(request);
  expect([response.statusCode, response.json()]).toEqual([status, { code, message: expect.any(String) }]);
});

test("only the listed origins are allowed, or all by default", async () => {
  const allowed = async (config: ConfigInput, origin: string) =>
    (await (await appWith(config)).inject({ url: "/v1/terrain", headers: { origin } })).headers[
      "access-control-allow-origin"
    ];
  expect(await allowed({}, "https://a.example")).toBe("*");
  expect(await allowed({ cors: ["https://a.example"] }, "https://a.example")).toBe("https://a.example");
  expect(await allowed({ cors: ["https://a.example"] }, "https://b.example")).toBeUndefined();
});

test("a static folder is served beside content, without its dot files", async () => {
  const app = await appWith({
    static: scratchFolder({ "index.html": "<p>hello", ".ninegrid/data.mdb": "private" }),
    content: scratchFolder({ "a.txt": "a" }),
  });
  expect((await app.inject("/")).body).toBe("<p>hello");
  expect((await app.inject("/.ninegrid/data.mdb")).statusCode).toBe(404);
  expect((await app.inject("/healthz")).json()).toEqual({ status: "ok" });
});
