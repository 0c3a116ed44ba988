import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { NinegridError } from "../../game/errors.js";

// What the terrain and content routes share: checked requests, coded refusals and cache headers.

export const CACHE_FOR_EVER = "public, max-age=31536000, immutable";
export const CACHE_AND_ASK = "no-cache";

const STATUSES: Record<string, number> = { invalid_request: 400, not_found: 404 };

export function jsonSchema(schema: z.ZodType, description?: string): object {
  return { ...z.toJSONSchema(schema, { target: "openapi-3.0", io: "input" }), ...(description && { description }) };
}

export function refusalSchema(description: string): object {
  return jsonSchema(z.object({ code: z.string(), message: z.string() }), description);
}

/**
 * In this scope, route schemas only describe and handlers check with `parsed`.
 * Fastify's own validator would turn null, which is how JSON spells NaN, into 0.
 */
export function useCodedRefusals(scope: FastifyInstance): void {
  scope.setValidatorCompiler(() => () => true);
  scope.setSerializerCompiler(() => (answer) => JSON.stringify(answer));
  // A failure after the cache headers were set must not be kept for a year.
  scope.addHook("onError", async (_request, reply) => {
    reply.removeHeader("cache-control").removeHeader("etag");
  });
  scope.setErrorHandler((error, _request, reply) => {
    if (!(error instanceof NinegridError) || !STATUSES[error.code]) throw error;
    return reply.code(STATUSES[error.code]).send({ code: error.code, message: error.message });
  });
}

export function parsed<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  throw new NinegridError("invalid_request", `${z.core.toDotPath(path) || "body"}: ${message}.`);
}

/** Sets the cache headers, and says whether the caller already holds this version. */
export function isFresh(request: FastifyRequest, reply: FastifyReply, version: string, cacheControl: string): boolean {
  const etag = `"${version}"`;
  reply.header("etag", etag).header("cache-control", cacheControl);
  const held = request.headers["if-none-match"];
  return held === "*" || held?.includes(etag) === true;
}
