import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import * as sdk from "../../src/client/index.js";
import { connect } from "../../src/client/index.js";
import { readRequest } from "../../src/protocol/requests.js";
import { Peer } from "./scripted-shard.js";

test("a real socket is opened under the address's path, and a closed port is named", async () => {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, path: "/shard/pod-1/v1/connect" });
  onTestFinished(() => server.close());
  server.on("connection", (socket) => {
    const peer = new Peer("pod-1", { send: (frame) => socket.send(frame), close: () => socket.close() }, performance);
    socket.on("message", (message) => {
      const { kind } = readRequest(message);
      if (kind === "hello") peer.welcome();
      if (kind === "logout") peer.goodbye("logged_out");
    });
  });
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/shard/pod-1/`;
  const client = await connect(url, { name: "ada" });
  expect([client.shard, client.me.state.hp]).toEqual(["pod-1", 100]);
  await client.close();
  await new Promise((resolve) => server.close(resolve));
  await expect(connect(url)).rejects.toMatchObject({
    code: "connection_lost",
    message: expect.stringContaining("ECONNREFUSED"),
  });
});

test("an address without a scheme is refused with an example", async () => {
  await expect(connect("localhost:9900")).rejects.toThrow(/such as http:/);
});

test("the whole client bundles for a browser without Node's modules, in under 35 kB gzipped", async () => {
  const input = fileURLToPath(new URL("../../src/client/index.ts", import.meta.url));
  const { output } = await build({
    configFile: false,
    logLevel: "silent",
    build: { write: false, rolldownOptions: { input, preserveEntrySignatures: "strict" } },
  });
  const modules = output.flatMap((chunk) => chunk.moduleIds);
  expect(output[0].exports.toSorted()).toEqual(Object.keys(sdk).toSorted());
  expect(modules.filter((id) => /browser-external|node:|ws\/lib/.test(id))).toEqual([]);
  const sizeOf = (chunks) => gzipSync(chunks.map((chunk) => chunk.code).join("")).length;
  const always = output.filter((chunk) => !chunk.isDynamicEntry);
  expect(sizeOf(always)).toBeLessThan(35_000);
  // Only a zone with a level loads the rest.
  expect(always.flatMap((chunk) => chunk.moduleIds).filter((id) => /\/level[/.-]/.test(id))).toEqual([]);
  expect(sizeOf(output.filter((chunk) => chunk.isDynamicEntry))).toBeLessThan(9000);
});
