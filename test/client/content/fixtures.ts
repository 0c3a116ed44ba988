import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { dirname, join } from "node:path";
import { fastify } from "fastify";
import { onTestFinished } from "vitest";
import { registerContentRoutes } from "../../../src/server/http/content-routes.js";
import { scratchFolder } from "../../terrain/fixtures.js";

export const hashOf = (bytes: string | Uint8Array) => createHash("sha256").update(bytes).digest("hex");
export const noise = (length: number) => createHash("shake256", { outputLength: length }).update(`${length}`).digest();
export const hashesOf = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, bytes]) => [name, hashOf(bytes)]));

export function folderOf(files: Record<string, string | Uint8Array>): string {
  const folder = scratchFolder();
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
  return folder;
}

export function hashesIn(folder: string): Record<string, string> {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => !name.startsWith(".") && statSync(join(folder, name)).isFile());
  return hashesOf(Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name))])));
}

export async function listen(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** The real routes, behind a proxy that can stall, cut or damage large files. */
export async function host(folder: string, pages: Record<string, string> = {}) {
  let app = fastify();
  await registerContentRoutes(app, folder);
  const net = {
    url: "",
    fault: "",
    /** The Range header of each file request. */
    ranges: [] as string[],
    async publish(files) {
      app = fastify();
      await registerContentRoutes(app, folderOf(files));
    },
  };
  net.url = await listen(async ({ url, headers }, response) => {
    if (url in pages)
      return response.setHeader("content-type", url === "/" ? "text/html" : "text/javascript").end(pages[url]);
    const { fault } = net;
    if (url.includes("/files/")) net.ranges.push(headers.range ?? "all");
    const { statusCode, rawPayload } = await app.inject({ url, headers: fault === "ignore range" ? {} : headers });
    const large = rawPayload.length > 100_000;
    response.writeHead(statusCode, { "content-length": rawPayload.length });
    if (large && fault === "damage") rawPayload[500] ^= 1;
    if (large && fault === "stall") return response.write(rawPayload.subarray(0, rawPayload.length / 2));
    if (large && fault === "cut") return response.write(rawPayload.subarray(0, 100_000), () => response.socket.end());
    response.end(rawPayload);
  });
  return net;
}
