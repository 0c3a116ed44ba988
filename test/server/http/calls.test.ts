import { createServer } from "node:http";
import fc from "fast-check";
import { defineGame, entity, NinegridError, t } from "ninegrid";
import { callServer, connect } from "ninegrid/client";
import { serve } from "ninegrid/server";
import { expect, onTestFinished, test } from "vitest";
import { mintToken } from "../../../src/server/net/tokens.js";
import { scratchFolder } from "../../support/cli.js";
import { freePort } from "../../support/ports.js";
import { until } from "../../support/until.js";

const ADMIN = "the backend's token";
const secret = "a secret that is long enough for HS256";
const parcel = {
  count: t.u8(3),
  tags: t.map(t.bytes({ max: 4 }), { max: 3 }),
  slots: t.list(t.optional(t.struct({ weight: t.i16(), kind: t.optional(t.enum(["axe", "bow"])) })), { max: 2 }),
  price: t.optional(t.f64()),
  home: t.vector(),
};

const game = defineGame({
  entities: { player: entity({ gold: t.u32() }) },
  records: { heroes: { names: t.list(t.string(), { max: 8 }) } },
  messages: { paid: { gold: t.u32() } },
  calls: {
    grant: { from: "backend", args: { character: t.string(), gold: t.u32() }, reply: { sent: t.bool() } },
    whoami: { from: "account", reply: { account: t.string() } },
    echo: { from: "account", args: parcel, reply: parcel },
    create: { from: "account", args: { name: t.string() }, errors: ["taken"] },
    "shop/épée: *": { from: "account", perSecond: 0.01 },
    unhandled: { from: "account" },
  },
});

async function start(config = {}, { calls = {}, authenticate = undefined } = {}) {
  const logic = {
    messages: {
      paid(_, self, { gold }) {
        self.state.gold += gold;
      },
    },
    calls: {
      grant: async (world, { character, gold }) => ({
        sent: await world.send(character, "paid", { gold }, { keep: true }),
      }),
      whoami: (_world, _args, caller) => caller,
      echo: (_, args) => args,
      async create(world, { name }, { account }) {
        if (name === "taken") throw new NinegridError("taken", "Choose another name.");
        if (name === "crash") throw new Error("the database's password is swordfish");
        await world.records.update("heroes", account, ({ names }) => void names.push(name));
      },
      "shop/épée: *"() {},
      ...calls,
    },
  };
  const usual = { port: 0, dataDir: scratchFolder(), terrain: { type: "flat" }, logLevel: "silent" };
  const settings = { ...usual, auth: { secret }, admin: { token: ADMIN }, ...config };
  const server = await serve(game, { logic, authenticate, config: settings });
  onTestFinished(() => server.close());
  async function post(path, { token = "", body = undefined, headers = {} } = {}) {
    const all = { ...(token && { authorization: `Bearer ${token}` }), ...headers };
    const response = await fetch(`${server.url}/v1/calls/${path}`, { method: "POST", body, headers: all });
    return { status: response.status, headers: Object.fromEntries(response.headers), ...(await response.json()) };
  }
  return { server, url: server.url, post };
}

const tokenOf = (account) => mintToken(account, 60, { secret });

test("a backend pays a player", async () => {
  const { url } = await start();
  const ada = await connect(url, { name: "ada", game });
  onTestFinished(() => ada.close());
  const order = { character: "guest:ada", gold: 5 };
  expect(await callServer(url, "grant", order, { token: ADMIN })).toEqual({ sent: true });
  await until(() => ada.me.state.gold === 5);
});

test("a wrong token gets 401, and a player's on a backend call 403, before the arguments are looked at", async () => {
  const { post } = await start();
  const body = "{";
  const unauthorized = { status: 401, code: "unauthorized" };
  expect(await post("grant", { body })).toMatchObject(unauthorized);
  expect(await post("grant", { body, token: "wrong" })).toMatchObject(unauthorized);
  expect(await post("grant", { body, token: await tokenOf("ada") })).toMatchObject({ status: 403, code: "forbidden" });
  expect(await post("grant?name=ada", { body })).toMatchObject({ status: 403 });
  expect(await post("whoami", { body })).toMatchObject(unauthorized);
  expect(await post("whoami", { body, token: "wrong" })).toMatchObject(unauthorized);
  expect(await post("whoami", { body, token: ADMIN })).toMatchObject(unauthorized);
});

test("without admin.token a backend call is for this machine's own programs, as the admin API is", async () => {
  const { post } = await start({ admin: {} });
  const body = '{"character":"nobody"}';
  expect(await post("grant", { body })).toMatchObject({ status: 200 });
  expect(await post("grant", { body, token: await tokenOf("ada") })).toMatchObject({ status: 403 });
  expect(await post("grant", { body, token: "wrong" })).toMatchObject({ status: 401 });
  for (const headers of [{ origin: "https://shop.example" }, { "x-forwarded-for": "203.0.113.9" }]) {
    expect(await post("grant", { body, headers })).toMatchObject({ status: 403, code: "forbidden" });
    expect(await post("whoami?name=ada", { headers })).toMatchObject({ status: 200 });
  }
});

test("an account is the same one as at login, for a token and for a guest of any name", async () => {
  const { url } = await start();
  expect(await callServer(url, "whoami", {}, { token: () => tokenOf("ada") })).toEqual({ account: "ada" });
  for (const name of ["阿达 🐺", "a+b&name=c%20#", "e\u0301"]) {
    expect(await callServer(url, "whoami", {}, { name })).toEqual({ account: `guest:${name.normalize()}` });
  }
  for (const name of ["a\nb", " ", "x".repeat(65)]) {
    await expect(callServer(url, "whoami", {}, { name })).rejects.toMatchObject({ code: "invalid_name" });
  }
  const closed = await start({ auth: { secret, guests: false } });
  await expect(callServer(closed.url, "whoami", {}, { name: "ada" })).rejects.toMatchObject({ code: "unauthorized" });
});

test("the authenticate hook is asked, with the call's name, its params and the world's records", async () => {
  const asked = [];
  const authenticate = async ({ call, params, records, claims, address }) => {
    asked.push({ call, params, address, same: records === server.world().records });
    const owned = await records.get("heroes", claims.sub);
    return call !== undefined || (owned?.names.includes(params.hero) && { character: params.hero });
  };
  const { server, url } = await start({}, { authenticate });
  const login = { token: await tokenOf("ada"), params: { hero: "Zoë & co" } };
  await expect(connect(url, login)).rejects.toMatchObject({ code: "unauthorized" });
  await callServer(url, "create", { name: "Zoë & co" }, login);
  const client = await connect(url, login);
  expect(server.world().get(client.me.id)).toMatchObject({ account: "ada", character: "Zoë & co" });
  await client.close();
  const told = { params: login.params, address: "127.0.0.1", same: true };
  expect(asked).toEqual([told, { ...told, call: "create" }, told]);
});

test("values have a plain JSON form, which the SDK turns back when it has the game", async () => {
  const { url, post } = await start();
  const json = '{"count":3,"tags":{"__proto__":"AP8="},"slots":[null,{"weight":-2,"kind":null}],"price":null}';
  const { tags, ...answer } = await post("echo?name=ada", { body: `\ufeff${json}` });
  expect(Object.entries(tags)).toEqual([["__proto__", "AP8="]]);
  expect(answer).toMatchObject({ slots: [null, { weight: -2, kind: null }], price: null, home: { x: 0, y: 0, z: 0 } });

  const reply = await callServer(url, "echo", { tags: new Map([["é", Buffer.of(0, 255)]]) }, { name: "ada", game });
  expect(reply).toMatchObject({ count: 3, tags: new Map([["é", Uint8Array.of(0, 255)]]) });
  await expect(callServer(url, "echo", { price: NaN }, { name: "ada" })).rejects.toThrow("echo.price must be a finite");
});

test.each([
  ['{"count":256}', "invalid_value", "echo.count must be"],
  ['{"count":"3"}', "invalid_value", "echo.count must be"],
  ['{"count":null}', "invalid_value", "echo.count must be"],
  ['{"cuont":1}', "invalid_value", 'no field "cuont"'],
  ['{"__proto__":{}}', "invalid_value", 'no field "__proto__"'],
  ['{"slots":[{"kind":"pen"}]}', "invalid_value", "echo.slots[0].kind must be"],
  ['{"tags":{"a":"not base64!"}}', "invalid_value", "echo.tags.a must be base64"],
  ['{"tags":{"a":null}}', "invalid_value", "echo.tags"],
  ['{"home":{"x":1}}', "invalid_value", "echo.home.y must be"],
  ["[]", "invalid_value", "echo must be an object"],
  ["count=3", "invalid_request", "not JSON"],
  [Uint8Array.of(0x22, 0xe9, 0x22), "invalid_request", "not UTF-8"],
])("the body %s gets 400 with the cause", async (body, code, cause) => {
  const { post } = await start();
  const refusal = { status: 400, code, message: expect.stringContaining(cause) };
  expect(await post("echo?name=ada", { body })).toMatchObject(refusal);
});

test("no JSON makes a call fail on the server's side", async () => {
  const { post } = await start({ limits: { callsPerSecond: 1000 } });
  const bodies = fc.dictionary(fc.constantFrom(...Object.keys(parcel)), fc.jsonValue());
  const isAnswered = async (body) =>
    void expect([200, 400]).toContain((await post("echo?name=ada", { body: JSON.stringify(body) })).status);
  await fc.assert(fc.asyncProperty(bodies, isAnswered), { seed: 1, numRuns: 100 });
});

test("a declared error reaches the caller, any other is hidden, and an unknown call is not found", async () => {
  const { url, post } = await start({}, { calls: { whoami: () => ({ account: 7 }) } });
  const refusal = await callServer(url, "create", { name: "taken" }, { name: "ada" }).catch((error) => error);
  expect(refusal).toBeInstanceOf(NinegridError);
  expect(refusal).toMatchObject({ code: "taken", message: "Choose another name." });
  const hidden = { status: 500, code: "hook_failed", message: expect.not.stringContaining("swordfish") };
  expect(await post("create?name=ada", { body: '{"name":"crash"}' })).toMatchObject(hidden);
  expect(await post("whoami?name=ada")).toMatchObject(hidden);
  for (const name of ["fly", "constructor", "unhandled", ""]) {
    expect(await post(`${name}?name=ada`)).toMatchObject({ status: 404, code: "not_found" });
  }
});

test("a body past the limit gets 413, and a call past its rate 429", async () => {
  const { url, post } = await start({ limits: { frameBytes: 256 } });
  expect(await post("echo?name=ada", { body: "{}".padEnd(256) })).toMatchObject({ status: 200 });
  const large = await post("echo?name=ada", { body: "{}".padEnd(257) });
  expect(large).toMatchObject({ status: 413, code: "frame_too_large" });

  expect(await callServer(url, "shop/épée: *", {}, { name: "ada" })).toEqual({});
  const again = await post(`${encodeURIComponent("shop/épée: *")}?name=ada`);
  expect(again).toMatchObject({ status: 429, code: "rate_limited", headers: { "retry-after": "100" } });
});

test("pages of allowed origins may read an account call and its refusal, and none a backend call", async () => {
  const origin = "https://play.example";
  const { url, post } = await start({ cors: [origin] });
  const asked = "authorization,content-type,ninegrid-params";
  const headers = { origin, "access-control-request-method": "POST", "access-control-request-headers": asked };
  const preflight = await fetch(`${url}/v1/calls/whoami`, { method: "OPTIONS", headers });
  expect(preflight.headers.get("access-control-allow-headers")).toBe(asked);
  const allowed = async (path, token, from = origin) =>
    (await post(path, { token, headers: { origin: from } })).headers["access-control-allow-origin"];
  expect([await allowed("whoami?name=ada"), await allowed("whoami", "wrong")]).toEqual([origin, origin]);
  expect(await allowed("whoami?name=ada", "", "https://other.example")).toBeUndefined();
  expect(await allowed("grant", ADMIN)).toBeUndefined();
});

test("the OpenAPI document lists each call with its schemas", async () => {
  const { url } = await start();
  const { paths } = await (await fetch(`${url}/v1/openapi.json`)).json();
  const listed = Object.keys(paths).filter((path) => path.startsWith("/v1/calls/"));
  expect(listed).toEqual(Object.keys(game.calls).map((name) => `/v1/calls/${encodeURIComponent(name)}`));
  expect(paths["/readyz"]).toBeDefined();
  expect(paths["/v1/calls/grant"].post.security).toEqual([{ adminToken: [] }]);
  const { requestBody, responses } = paths["/v1/calls/echo"].post;
  const slot = { weight: { minimum: -32768, maximum: 32767 }, kind: { nullable: true, enum: ["axe", "bow", null] } };
  expect(requestBody.content["application/json"].schema).toMatchObject({
    additionalProperties: false,
    properties: {
      count: { type: "integer", minimum: 0, maximum: 255, default: 3 },
      tags: { type: "object", maxProperties: 3, additionalProperties: { type: "string", format: "byte" } },
      slots: { type: "array", maxItems: 2, items: { nullable: true, properties: slot } },
      price: { type: "number", nullable: true, default: null },
      home: { required: ["x", "y", "z"] },
    },
  });
  expect(responses[200].content["application/json"].schema.required).toEqual(Object.keys(parcel));
});

test("a closing server refuses new calls, and answers a running one before it stops listening", async () => {
  const waiting = [];
  const whoami = (_world, _args, caller) => new Promise((resolve) => waiting.push(() => resolve(caller)));
  const { server, url, post } = await start({}, { calls: { whoami } });
  const running = callServer(url, "whoami", {}, { name: "ada" });
  await until(() => waiting.length > 0);
  const closed = server.close();
  await until(async () => expect(await post("echo?name=bob")).toMatchObject({ status: 503, code: "shutting_down" }));
  waiting[0]();
  expect(await running).toEqual({ account: "guest:ada" });
  await closed;
});

test("callServer says connection_lost when no server, or only a gateway, answers", async () => {
  const port = await freePort();
  const call = () => callServer(`ws://127.0.0.1:${port}/`, "whoami", {}, { name: "ada" });
  await expect(call()).rejects.toMatchObject({ code: "connection_lost" });
  const gateway = createServer((_, response) => response.writeHead(502).end("<h1>Bad Gateway</h1>"));
  await new Promise((resolve) => gateway.listen(port, "127.0.0.1", resolve));
  onTestFinished(() => void gateway.close());
  await expect(call()).rejects.toMatchObject({ code: "connection_lost" });
});
