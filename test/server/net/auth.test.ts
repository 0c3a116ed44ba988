import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, type JWTPayload, SignJWT, UnsecuredJWT } from "jose";
import { expect, onTestFinished, test, vi } from "vitest";
import { NinegridError } from "../../../src/game/errors.js";
import { type ConfigInput, resolveConfig } from "../../../src/server/config/index.js";
import { type AuthenticateHook, createAuthenticate, guestIdentity } from "../../../src/server/net/auth.js";
import type { Credentials } from "../../../src/session/ports/connection.js";

const secret = "a secret that is long enough for HS256";
const good = { sub: "ada", iss: "studio", aud: "game", exp: Date.now() / 1000 + 3600 };
const auth = { secret, issuer: "studio", audience: "game" };
const sign = (claims: JWTPayload, key = secret) =>
  new SignJWT(claims).setProtectedHeader({ alg: "HS256" }).sign(Buffer.from(key));

function door(config: ConfigInput, hook?: AuthenticateHook, logged: unknown[] = []) {
  const write = (...entry: unknown[]) => void logged.push(entry);
  const authenticate = createAuthenticate(resolveConfig(config), hook, { info: write, warn: write, error: write });
  return (given: Partial<Credentials>) =>
    authenticate({ name: "", token: "", params: {}, address: "127.0.0.1", ...given }).catch((error) => error.code);
}

test("a token's subject and a guest of the same name are different players", async () => {
  const enter = door({ auth });
  expect(await enter({ token: await sign(good), name: "eve" })).toEqual({
    account: "ada",
    character: "ada",
    name: "ada",
  });
  expect(await enter({ name: "ada" })).toEqual({ account: "guest:ada", character: "guest:ada", name: "ada" });
});

test("a guest's name is the same however it was composed, and must be printable", async () => {
  expect(guestIdentity("Zoe\u0308 龍")).toEqual(guestIdentity("Zoë 龍"));
  for (const name of ["", " ", "a\nb", "\ud800"]) expect(await door({})({ name })).toBe("invalid_name");
});

test.each([
  ["another key", () => sign(good, "another secret")],
  ["another issuer", () => sign({ ...good, iss: "other" })],
  ["another audience", () => sign({ ...good, aud: "other" })],
  ["a past expiry", () => sign({ ...good, exp: 1000 })],
  ["no expiry", () => sign({ ...good, exp: undefined })],
  ["no subject", () => sign({ ...good, sub: undefined })],
  ["a guest's subject", () => sign({ ...good, sub: "guest:ada" })],
  ["no signature", () => new UnsecuredJWT(good).encode()],
  ["no structure", () => "rubbish"],
])("a token with %s is refused, even where guests are welcome", async (_, make) => {
  expect(await door({ auth })({ token: await make(), name: "ada" })).toBe("unauthorized");
});

test("beyond loopback, guests must be switched on", async () => {
  expect(() => door({ host: "0.0.0.0" })).toThrow("auth.guests");
  expect(await door({ host: "0.0.0.0", auth })({ name: "ada" })).toBe("unauthorized");
  expect(await door({ host: "0.0.0.0", auth: { guests: true } })({ name: "ada" })).toMatchObject({ name: "ada" });
  expect(await door({ host: "::1" })({ name: "ada" })).toMatchObject({ name: "ada" });
});

test("keys come from a JWKS URL, whose outage is retryable", async () => {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keys = [{ ...(await exportJWK(publicKey)), kid: "one" }];
  const logged: unknown[] = [];
  let status = 503;
  const http = createServer((_, response) => response.writeHead(status).end(JSON.stringify({ keys })));
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close());
  const enter = door(
    { auth: { jwksUrl: `http://127.0.0.1:${(http.address() as AddressInfo).port}` } },
    undefined,
    logged,
  );
  const token = (kid: string) => new SignJWT(good).setProtectedHeader({ alg: "ES256", kid }).sign(privateKey);

  expect(await enter({ token: await token("one") })).toBe("auth_unavailable");
  expect(await enter({ token: await token("one") })).toBe("auth_unavailable");
  expect(logged.slice(1)).toEqual([[{ cause: "The answer had the status 503" }, expect.stringContaining("jwksUrl")]]);
  status = 200;
  expect(await enter({ token: await token("one") })).toMatchObject({ account: "ada" });
  expect(await enter({ token: await sign(good) })).toBe("unauthorized");

  // A key that is newer than the last fetch is worth a retry, and one that a fresh fetch lacks is not.
  keys.push({ ...keys[0], kid: "two" });
  expect(await enter({ token: await token("two") })).toBe("auth_unavailable");
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() + 5001);
  expect(await enter({ token: await token("two") })).toMatchObject({ account: "ada" });
  vi.setSystemTime(Date.now() + 5001);
  expect(await enter({ token: await token("three") })).toBe("unauthorized");
});

test.each([
  [{}, ["without auth.issuer and auth.audience."]],
  [{ issuer: "studio" }, ["without auth.audience."]],
  [{ audience: "game" }, ["without auth.issuer."]],
  [{ issuer: "studio", audience: "game" }, []],
])("a JWKS URL with %j is warned of as it deserves", (given, warnings) => {
  const logged: unknown[] = [];
  door({ auth: { jwksUrl: "http://127.0.0.1/keys", ...given } }, undefined, logged);
  expect(logged).toEqual(warnings.map((text) => [{}, expect.stringContaining(text)]));
});

test("the hook picks a character, but never a token holder's for a guest", async () => {
  const enter = door({ auth }, ({ params, claims }) => ({ character: params.hero, name: `Sir ${claims?.sub}` }));
  const params = { hero: "elf" };
  expect(await enter({ token: await sign(good), params })).toEqual({
    account: "ada",
    character: "elf",
    name: "Sir ada",
  });
  expect(await enter({ name: "eve", params })).toMatchObject({ account: "guest:eve", character: "guest:elf" });
});

test("with no key, the hook alone judges a token, and must name the account", async () => {
  const verdicts = { known: { account: "7" }, vague: true, unknown: undefined };
  const enter = door({ host: "0.0.0.0" }, ({ token }) => {
    if (token === "banned") throw new NinegridError("forbidden");
    return verdicts[token];
  });
  expect(await enter({ token: "known" })).toEqual({ account: "7", character: "7", name: "7" });
  expect(await enter({ token: "vague" })).toBe("unauthorized");
  expect(await enter({ token: "unknown" })).toBe("unauthorized");
  expect(await enter({ token: "banned" })).toBe("forbidden");
});

test("a hook that throws fails the login, and is logged without the token", async () => {
  const logged: unknown[] = [];
  const enter = door({}, ({ token }) => Promise.reject(new Error(`no row for ${token}`)), logged);
  expect(await enter({ token: "opaque-value" })).toBe("hook_failed");
  expect(JSON.stringify(logged)).toContain("no row for [token]");
  expect(JSON.stringify(logged)).not.toContain("opaque-value");
});
