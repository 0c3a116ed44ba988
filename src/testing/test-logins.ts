import { decodeJwt } from "jose";
import type { Log } from "../base/log.js";
import type { Config } from "../server/config/index.js";
import { type AuthenticateHook, complete, consult, guestIdentity, tokenIdentity } from "../server/net/auth.js";
import { type Claims, tokenVerifier } from "../server/net/tokens.js";
import type { Authenticate } from "../session/ports/connection.js";
import type { VirtualClock } from "./virtual-clock.js";

/**
 * Logins as a server checks them, but kinder, so that a production config needs no login service: guests are always on,
 * no keys are fetched, and a token that fails is left to the hook.
 */
export function testAuthenticate(
  { auth }: Config,
  hook: AuthenticateHook | undefined,
  clock: Pick<VirtualClock, "hold">,
  log: Log,
): Authenticate {
  const verify = auth.jwksUrl ? async (token: string) => readClaims(token) : tokenVerifier(auth, log);
  return async (attempt) => {
    const { token, name } = attempt;
    const claims = token && verify ? await clock.hold(verify(token)).catch(() => undefined) : undefined;
    const asGuest = hook ? !token && name !== "" : !token || name !== "";
    const proven = claims ? tokenIdentity(claims) : asGuest ? guestIdentity(name) : undefined;
    const choice = hook ? await consult(hook, { ...attempt, claims }, log) : {};
    const { account, character, name: shown } = choice;
    return account && character && shown !== undefined ? { account, character, name: shown } : complete(choice, proven);
  };
}

function readClaims(token: string): Claims | undefined {
  const { sub, ...rest } = decodeJwt(token);
  return sub ? { ...rest, sub } : undefined;
}
