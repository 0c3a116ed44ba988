import { createHash } from "node:crypto";
import {
  createRemoteJWKSet,
  customFetch,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  jwtVerify,
  SignJWT,
} from "jose";
import type { Log } from "../../base/log.js";
import { NinegridError } from "../../game/errors.js";
import type { Config } from "../config/index.js";

export type Claims = JWTPayload & { sub: string };
type TokenSettings = Pick<Config["auth"], "secret" | "jwksUrl" | "issuer" | "audience">;

const CLOCK_TOLERANCE_SECONDS = 5;
/** Between fetches for unknown key ids. Short enough for a first login's retries to outlast it. */
const COOLDOWN_MS = 5000;

export const digest = (secret: string): string => createHash("sha256").update(secret).digest("base64url");

/** Undefined when the config names no key. */
export function tokenVerifier(auth: TokenSettings, log: Log): ((token: string) => Promise<Claims>) | undefined {
  const { secret, jwksUrl, issuer, audience } = auth;
  const key = secret ? () => new TextEncoder().encode(secret) : jwksUrl && remoteKeys(jwksUrl, log);
  if (!key) return undefined;
  const unset = (["issuer", "audience"] as const).filter((name) => !auth[name]).map((name) => `auth.${name}`);
  if (jwksUrl && unset.length > 0) {
    const risk =
      "Providers such as Firebase sign every customer's tokens with the same keys, so a token made for another app can take over any character here.";
    log.warn({}, `INSECURE: auth.jwksUrl is set without ${unset.join(" and ")}. ${risk} Set both.`);
  }
  const options = {
    algorithms: secret ? ["HS256", "HS384", "HS512"] : undefined,
    issuer: issuer ?? undefined,
    audience: audience ?? undefined,
    requiredClaims: ["exp", "sub"],
    clockTolerance: CLOCK_TOLERANCE_SECONDS,
  };
  return async (token) => {
    const { payload } = await jwtVerify(token, key, options).catch((cause: unknown) => {
      if (cause instanceof NinegridError) throw cause;
      const reason = cause instanceof errors.JOSEError ? cause.message : "it is not a valid JWT";
      throw new NinegridError("unauthorized", `The token was refused: ${reason}.`);
    });
    const { sub } = payload;
    if (typeof sub !== "string" || !sub) throw new NinegridError("unauthorized", "The token's subject must be text.");
    return { ...payload, sub };
  };
}

/** Tells a token that fits no key, which is refused, from keys that cannot be had, which is worth a retry. */
function remoteKeys(url: string, log: Log): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL(url), { cooldownDuration: COOLDOWN_MS, [customFetch]: fetchKeys });
  const tokenFaults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  let loggedAt = Number.NEGATIVE_INFINITY;
  return (header, token) => {
    const { coolingDown } = keys;
    return keys(header, token).catch((cause: unknown) => {
      const details = { cause, retryAfterMs: 1000 };
      if (coolingDown && cause instanceof errors.JWKSNoMatchingKey) {
        const message = "The token's key is not among those last fetched from auth.jwksUrl. Try again shortly.";
        throw new NinegridError("auth_unavailable", message, details);
      }
      if (tokenFaults.some((fault) => cause instanceof fault)) throw cause;
      const message = "The keys at auth.jwksUrl could not be fetched.";
      if (performance.now() - loggedAt >= COOLDOWN_MS) {
        loggedAt = performance.now();
        log.error({ cause: reasonsOf(cause) }, message);
      }
      throw new NinegridError("auth_unavailable", `${message} Try again shortly.`, details);
    });
  };
}

/** jose's own error does not say which status it was. */
async function fetchKeys(url: string, options: RequestInit): Promise<Response> {
  const response = await fetch(url, options);
  if (response.status === 200) return response;
  await response.body?.cancel();
  throw new Error(`The answer had the status ${response.status}`);
}

/** `fetch` says only that it failed, and leaves the why to its causes. */
function reasonsOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError) return error.errors.map(reasonsOf).join(", ");
  return error.cause ? `${error.message}: ${reasonsOf(error.cause)}` : error.message;
}

export function mintToken(
  subject: string,
  seconds: number,
  { secret, issuer, audience }: { secret: string; issuer?: string | null; audience?: string | null },
): Promise<string> {
  return new SignJWT({ sub: subject, iss: issuer ?? undefined, aud: audience ?? undefined })
    .setProtectedHeader({ alg: "HS256" })
    .setIssuedAt()
    .setExpirationTime(`${seconds}s`)
    .sign(new TextEncoder().encode(secret));
}
