import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { defineGame, entity, t } from "ninegrid";
import { type ConfigInput, serve } from "ninegrid/server";
import { expect, onTestFinished, test } from "vitest";
import { writeRequest } from "../../src/protocol/requests.js";
import { mintToken } from "../../src/server/net/tokens.js";
import { scratchFolder } from "../support/cli.js";
import { freePort } from "../support/ports.js";
import { startRedis } from "../support/redis.js";
import { until } from "../support/until.js";
import { rawClient, refusal } from "./raw-client.js";

const game = defineGame({ entities: { player: entity({ hp: t.u16(100) }) } });

async function start(config: ConfigInput = {}) {
  const dataDir = scratchFolder();
  const server = await serve(game, { config: { port: 0, dataDir, terrain: { type: "flat" }, ...config } });
  onTestFinished(() => server.close());
  return server;
}

test("a malformed frame closes that one socket with a code", async () => {
  const server = await start();
  const [ada, bob] = [await rawClient(server.url), await rawClient(server.url)];
  expect(await ada.hello({ name: "ada" })).toBe("welcome");
  expect(await bob.hello({ name: "bob" })).toBe("welcome");
  bob.socket.send(Buffer.alloc(12, 255));
  expect(await bob.ending()).toEqual(refusal("malformed_frame"));
  ada.socket.send(writeRequest({ kind: "logout" }));
  expect(await ada.ending()).toEqual({ code: 1000, reason: "logged_out", goodbye: "logged_out" });
});

test("with guests off, only a token gets in", async () => {
  const secret = "a secret that is long enough for HS256";
  const server = await start({ auth: { secret, guests: false } });
  expect(await (await rawClient(server.url)).hello({ name: "ada" })).toBe("unauthorized");
  expect(await (await rawClient(server.url)).hello({ token: await mintToken("ada", 600, { secret }) })).toBe("welcome");
  await until(() => [...server.world().entities("player")].some((player) => player.name === "ada"));
});

test("the limits on names, players and messages each have their code", async () => {
  const { url } = await start({ limits: { nameLength: 3, players: 1, messagesPerSecond: 5 } });
  expect(await (await rawClient(url)).hello({ name: "adam" })).toBe("invalid_name");
  const ada = await rawClient(url);
  expect(await ada.hello({ name: "ada" })).toBe("welcome");
  expect(await (await rawClient(url)).hello({ name: "bob" })).toBe("shard_full");
  for (let clientTime = 0; clientTime < 500; clientTime++) ada.socket.send(writeRequest({ kind: "ping", clientTime }));
  expect(await ada.ending()).toEqual(refusal("rate_limited"));
});

test("a socket that never logs in is closed", async () => {
  const { url } = await start({ limits: { loginSeconds: 0.2 } });
  expect(await (await rawClient(url)).ending()).toEqual(refusal("login_timeout"));
});

test("a failed start gives back its port, and close may be called twice", async () => {
  const [port, dataDir] = [await freePort(), scratchFolder()];
  const first = await start({ dataDir });
  await expect(start({ port, dataDir })).rejects.toMatchObject({ code: "store_locked" });
  await Promise.all([first.close(), first.close()]);
  const second = await start({ port, dataDir });
  expect((await fetch(`${second.url}/readyz`)).status).toBe(200);
});

test.each(["embedded", "Redis"])("a program ends by itself after close, on the %s store", async (store) => {
  const redis = store === "Redis" ? await startRedis() : undefined;
  onTestFinished(() => redis?.stop());
  const config = { port: 0, dataDir: scratchFolder(), redis: redis?.url };
  const program = `
    import { defineGame, entity } from "ninegrid";
    import { connect } from "ninegrid/client";
    import { serve } from "ninegrid/server";
    const server = await serve(defineGame({ entities: { player: entity({}) } }), { config: ${JSON.stringify(config)} });
    await (await connect(server.url, { name: "ada" })).close();
    await fetch(server.url + "/metrics");
    await server.close();
    console.log(process.listenerCount("SIGTERM") + process.listenerCount("SIGINT"));`;
  const options = { cwd: new URL("../..", import.meta.url), timeout: 45_000 };
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], options);
  expect(stdout).toBe("0\n");
});
