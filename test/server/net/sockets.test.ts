import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { type ConfigInput, resolveConfig } from "../../../src/server/config/index.js";
import type { SocketConnection } from "../../../src/server/net/connection.js";
import { Sockets } from "../../../src/server/net/sockets.js";
import { until } from "../../support/until.js";
import { rawClient, refusal } from "../raw-client.js";

async function listen(config: ConfigInput = {}) {
  const http = createServer().listen(0, "127.0.0.1");
  const accepted: { connection: SocketConnection; received: Uint8Array[]; echoes: number[]; closes: number }[] = [];
  const sockets = new Sockets(http, resolveConfig(config), (connection) => {
    const entry = {
      connection: connection as SocketConnection,
      received: [] as Uint8Array[],
      echoes: [] as number[],
      closes: 0,
    };
    accepted.push(entry);
    return {
      receive: (message) => entry.received.push(message),
      echoed: (mark) => entry.echoes.push(mark),
      closed: () => entry.closes++,
    };
  });
  sockets.open();
  onTestFinished(() => sockets.close().then(() => void http.close()));
  await once(http, "listening");
  return { url: `http://127.0.0.1:${(http.address() as AddressInfo).port}`, accepted, sockets };
}

test("frames sent in place reach every client whole and in order, at each header size", async () => {
  const { url, accepted } = await listen();
  const clients = [await rawClient(url), await rawClient(url)];
  const expected: Buffer[] = [];
  for (const [index, length] of [0, 1, 125, 126, 65_535, 65_536, 300_000].entries()) {
    for (const offset of [0, 10, 16]) {
      const frame = new Uint8Array(offset + length).fill(index + offset).subarray(offset);
      for (const { connection } of accepted) {
        connection.sendInPlace(frame);
        connection.send(Uint8Array.of(index));
      }
      expected.push(Buffer.from(frame), Buffer.of(index));
    }
  }
  for (const { messages } of clients) {
    await until(() => messages.length === expected.length);
    expect(messages.every((message, index) => message.equals(expected[index]))).toBe(true);
  }
});

test("a client that stops reading shows as backlog, which drains when it reads again", async () => {
  const { url, accepted } = await listen();
  const { socket } = await rawClient(url);
  const [{ connection }] = accepted;
  socket.pause();
  const frame = new Uint8Array(1_000_010).subarray(10);
  for (let sent = 0; sent < 100 && connection.backlog === 0; sent++) connection.sendInPlace(frame);
  expect(connection.backlog).toBeGreaterThan(0);
  socket.resume();
  await until(() => connection.backlog === 0);
});

test.each([
  ["text", "hello", "malformed_frame"],
  ["one byte too many", Buffer.alloc(1025), "frame_too_large"],
])("%s closes that socket alone, and nothing after it is delivered", async (_, message, code) => {
  const { url, accepted } = await listen({ limits: { frameBytes: 1024 } });
  const [bad, good] = [await rawClient(url), await rawClient(url)];
  bad.socket.send(message);
  bad.socket.send(Buffer.of(1));
  expect(await bad.ending()).toEqual(refusal(code));
  good.socket.send(Buffer.alloc(1024));
  await until(() => accepted[1].received.length === 1 && accepted[0].closes === 1);
  expect(accepted[0].received).toEqual([]);
});

test.each([
  ["logged_out", 1000],
  ["handed_off", 1000],
  ["kicked", 4000],
] as const)("closing with %s gives close code %i, and later sends are dropped", async (reason, code) => {
  const { url, accepted } = await listen();
  const client = await rawClient(url);
  accepted[0].connection.close(reason);
  accepted[0].connection.sendInPlace(new Uint8Array(20).subarray(10));
  expect(await client.closed).toEqual({ code, reason });
  expect(client.messages).toEqual([]);
});

test("behind a trusted proxy each client address has its own limit, and a close frees a place", async () => {
  const { url, accepted } = await listen({ trustProxy: ["loopback"], limits: { connectionsPerAddress: 1 } });
  const from = (address: string) => rawClient(url, { "x-forwarded-for": address });
  const first = await from("192.0.2.1");
  expect(await (await from("192.0.2.9, 192.0.2.1")).ending()).toEqual(refusal("too_many_connections"));
  await from("192.0.2.2");
  first.socket.close();
  await until(() => accepted[0].closes === 1);
  await from("192.0.2.1");
  expect(accepted.map(({ connection }) => connection.address)).toEqual(["192.0.2.1", "192.0.2.2", "192.0.2.1"]);
});

test.each([
  [
    "192.0.2.1",
    ["192.0.2.1:50000", "::ffff:192.0.2.1", "[::FFFF:c000:201]:80", "::ffff:192.0.2.1:80", "192.0.2.1, 127.0.0.1:443"],
  ],
  ["2001:db8::8", ["[2001:db8::8]:50000", "[2001:DB8:0:0::0008]", "2001:db8::8:50000", "2001:db8::8%eth0"]],
])("%s is one address however a gateway writes it", async (plain, spellings) => {
  const { url, accepted } = await listen({ trustProxy: ["loopback"] });
  for (const spelling of spellings) await rawClient(url, { "x-forwarded-for": spelling });
  expect(accepted.map(({ connection }) => connection.address)).toEqual(spellings.map(() => plain));
});

test("a probe is echoed only once the frames before it have been read", async () => {
  const { url, accepted } = await listen();
  const { socket, messages } = await rawClient(url);
  const [{ connection, echoes }] = accepted;
  socket.pause();
  connection.sendProbed(Uint8Array.of(1), 2 ** 40);
  socket.send(Buffer.of(1));
  await until(() => accepted[0].received.length === 1);
  expect([echoes, connection.backlog]).toEqual([[], 0]);
  socket.resume();
  await until(() => echoes.length === 1);
  expect([echoes, messages]).toEqual([[2 ** 40], [Buffer.of(1)]]);
});

test("by default a forwarded address is not believed, and loopback has no limit", async () => {
  const { url, accepted } = await listen();
  await Promise.all(Array.from({ length: 260 }, () => rawClient(url, { "x-forwarded-for": "192.0.2.1" })));
  expect(accepted.map(({ connection }) => connection.address)).toEqual(Array(260).fill("127.0.0.1"));
});

test("closing says goodbye to those who are left, and does not wait for ever for one who never answers", async () => {
  const { url, sockets } = await listen();
  const [polite, deaf] = [await rawClient(url), await rawClient(url)];
  deaf.socket.pause();
  await sockets.close();
  expect(await polite.ending()).toEqual(refusal("shutting_down"));
});

test("a rush of upgrades is spread over turns of the event loop", async () => {
  const http = createServer().listen(0, "127.0.0.1");
  const perTurn = [0];
  const sockets = new Sockets(http, resolveConfig({}), () => {
    if (perTurn[perTurn.length - 1]++ === 0) setImmediate(() => perTurn.push(0));
    return { receive() {}, closed() {} };
  });
  onTestFinished(() => sockets.close().then(() => void http.close()));
  let waiting = 0;
  http.on("upgrade", () => ++waiting === 100 && sockets.open());
  await once(http, "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  await Promise.all(Array.from({ length: 100 }, () => rawClient(url)));
  expect(perTurn.filter(Boolean)).toEqual([32, 32, 32, 4]);
});
