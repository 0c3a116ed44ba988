import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import swagger from "@fastify/swagger";
import { fastify } from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { registerContentRoutes } from "../../../src/server/http/content-routes.js";
import { folderOf, hashOf } from "../../client/content/fixtures.js";

async function serving(folder: string) {
  const app = fastify();
  await app.register(swagger, { openapi: { info: { title: "test", version: "1" } } });
  await registerContentRoutes(app, folder);
  onTestFinished(() => app.close());
  return app;
}

test("the catalog lists name, size and hash, and files are served by range", async () => {
  const app = await serving(folderOf({ "ui/digits.txt": "0123456789" }));
  const catalog = await app.inject("/v1/content");
  const hash = hashOf("0123456789");
  const url = `/v1/content/files/${hash}`;
  expect(catalog.json().files).toEqual([{ name: "ui/digits.txt", size: 10, hash, url }]);
  expect(
    (await app.inject({ url: "/v1/content", headers: { "if-none-match": catalog.headers.etag } })).statusCode,
  ).toBe(304);

  const { statusCode, body, headers } = await app.inject({
    url,
    headers: { range: "bytes=7-", "if-range": `"${hash}"` },
  });
  expect([statusCode, body, headers["content-range"], headers.etag]).toEqual([206, "789", "bytes 7-9/10", `"${hash}"`]);
  expect(headers["cache-control"]).toContain("immutable");
  const beyond = await app.inject({ url, headers: { range: "bytes=10-" } });
  expect([beyond.statusCode, beyond.headers["cache-control"]]).toEqual([416, undefined]);
  expect(Object.keys(app.swagger().paths)).toEqual(["/v1/content", "/v1/content/files/{hash}"]);
});

test("hidden files, links that leave the folder and paths are never served", async () => {
  const outside = folderOf({ secret: "secret" });
  const folder = folderOf({ ".env": "secret", "a/ok": "ok", "back\\slash": "x" });
  symlinkSync(outside, join(folder, "out"));
  symlinkSync(join(outside, "secret"), join(folder, "file"));
  symlinkSync(folder, join(folder, "a/loop"));
  symlinkSync("a/ok", join(folder, "inside"));
  const app = await serving(folder);
  expect((await app.inject("/v1/content")).json().files.map(({ name }) => name)).toEqual(["a/ok", "inside"]);
  for (const path of [hashOf("secret"), ".env", "..%2f..%2fsecret", "a%2fok"]) {
    expect((await app.inject(`/v1/content/files/${path}`)).statusCode).toBe(404);
  }
});

test("an edited file is not served under its old hash, and the catalog follows the folder", async () => {
  const folder = folderOf({ a: "old" });
  const app = await serving(folder);
  const [{ url }] = (await app.inject("/v1/content")).json().files;
  writeFileSync(join(folder, "a"), "newer");
  expect((await app.inject(url)).json().code).toBe("not_found");
  writeFileSync(join(folder, "b"), "added");
  expect((await app.inject("/v1/content")).json().files.map(({ hash }) => hash)).toEqual(
    ["newer", "added"].map(hashOf),
  );
});

test("a missing folder stops start-up", async () => {
  await expect(serving(join(folderOf({}), "gone"))).rejects.toMatchObject({ code: "invalid_config" });
});
