import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify, SignJWT } from "jose";
import { NinegridError } from "../../game/errors.js";
import type { Config } from "../config/index.js";

export type Claims = JWTPayload & { sub: string };
type TokenSettings = Pick<Config["auth"], "secret" | "jwksUrl" | "issuer" | "audience">;

const CLOCK_TOLERANCE_SECONDS = 5;

/** Undefined when the config names no key. */
export function tokenVerifier(auth: TokenSettings): ((token: string) => Promise<Claims>) | undefined {
  const { secret, jwksUrl, issuer, audience } = auth;
  const key = secret ? () => new TextEncoder().encode(secret) : jwksUrl && remoteKeys(jwksUrl);
  if (!key) return undefined;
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
function remoteKeys(url: string): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL(url));
  const tokenFaults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
  return (header, token) =>
    keys(header, token).catch((cause: unknown) => {
      if (tokenFaults.some((fault) => cause instanceof fault)) throw cause;
      const message = "The keys at auth.jwksUrl could not be fetched. Try again shortly.";
      throw new NinegridError("auth_unavailable", message, { cause, retryAfterMs: 1000 });
    });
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
