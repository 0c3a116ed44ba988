import { createHash } from "node:crypto";
import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import fastifyStatic from "@fastify/static";
import type { FastifyInstance, FastifySchema } from "fastify";
import { z } from "zod";
import type { Log } from "../../base/log.js";
import { NinegridError } from "../../game/errors.js";
import { type Scan, type ScannedFile, scanFolder, stampOf } from "../content/scan.js";
import { CACHE_AND_ASK, CACHE_FOR_EVER, isFresh, jsonSchema, refusalSchema, useCodedRefusals } from "./asset-http.js";

/** However many clients ask, the folder is listed at most this often. */
const RESCAN_MS = 1000;

interface Published extends Scan {
  root: string;
  version: string;
  json: Buffer;
  byHash: Map<string, ScannedFile>;
}

/** Files are addressed by hash, so a request never names a path and a URL never changes its bytes. */
export async function registerContentRoutes(app: FastifyInstance, folder: string, log: Log = app.log): Promise<void> {
  let published = await publish(folder, undefined, log).catch((cause: Error) => {
    throw new NinegridError("invalid_config", `content: the folder ${folder} cannot be read (${cause.message}).`, {
      cause,
    });
  });
  let scannedAt = -Infinity;
  let rescan: Promise<void> | undefined;
  const refresh = async (): Promise<void> => {
    if (performance.now() - scannedAt < RESCAN_MS) return;
    rescan ??= publish(folder, published, log)
      .then(
        (next) => {
          published = next;
        },
        (error) => log.warn({ err: error }, "The content folder cannot be read, so its last catalog is served."),
      )
      .finally(() => {
        scannedAt = performance.now();
        rescan = undefined;
      });
    await rescan;
  };

  app.register(async (scope) => {
    useCodedRefusals(scope);
    await scope.register(fastifyStatic, { serve: false, cacheControl: false, etag: false, lastModified: false });

    scope.get("/v1/content", { schema: CATALOG_ROUTE }, async (request, reply) => {
      await refresh();
      if (isFresh(request, reply, published.version, CACHE_AND_ASK)) return reply.code(304).send();
      return reply.type("application/json; charset=utf-8").send(published.json);
    });

    scope.get<{ Params: { hash: string } }>(
      "/v1/content/files/:hash",
      { schema: FILE_ROUTE },
      async (request, reply) => {
        const { root, byHash } = published;
        const file = byHash.get(request.params.hash);
        const stats = file && (await stat(join(root, file.name)).catch(() => undefined));
        if (!file || !stats || stampOf(stats) !== file.stamp) {
          if (file) scannedAt = -Infinity;
          throw new NinegridError("not_found", "hash: no file has this hash now. Get /v1/content again.");
        }
        if (isFresh(request, reply, file.hash, CACHE_FOR_EVER)) return reply.code(304).send();
        // The bytes at this URL never change, so any range continues the same file.
        delete request.raw.headers["if-range"];
        return reply.sendFile(file.name, root);
      },
    );
  });
}

async function publish(folder: string, previous: Published | undefined, log: Log): Promise<Published> {
  const root = await realpath(folder);
  const scan = await scanFolder(root, previous?.files ?? []);
  for (const reason of scan.skipped) {
    if (!previous?.skipped.includes(reason)) log.warn({ folder }, `content: ${reason}, so it is not published.`);
  }
  const files = scan.files.map(({ name, size, hash }) => ({ name, size, hash, url: `/v1/content/files/${hash}` }));
  const version = createHash("sha256").update(JSON.stringify(files)).digest("hex");
  const byHash = new Map(scan.files.map((file) => [file.hash, file]));
  return { ...scan, root, version, byHash, json: Buffer.from(JSON.stringify({ version, files })) };
}

const sha256 = z.string().describe("SHA-256, in lower-case hex.");
const listedFile = z.object({ name: z.string(), size: z.int(), hash: sha256, url: z.string() });
const fileBytes = { "application/octet-stream": { schema: { type: "string", format: "binary" } } };

const CATALOG_ROUTE: FastifySchema = {
  tags: ["content"],
  summary: "The catalog of the content folder",
  response: { 200: jsonSchema(z.object({ version: z.string(), files: z.array(listedFile) }), "The catalog.") },
};

const FILE_ROUTE: FastifySchema = {
  tags: ["content"],
  summary: "One content file, or a range of it",
  params: jsonSchema(z.object({ hash: sha256 })),
  headers: jsonSchema(z.object({ range: z.string().optional() })),
  response: {
    200: { description: "The whole file.", content: fileBytes },
    206: { description: "The range asked for.", content: fileBytes },
    404: refusalSchema("No file has this hash now."),
  },
};
