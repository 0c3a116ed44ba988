import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startServer } from "../servers.js";

test.each(["h2c", "TLS/1.2", "websocket"])("a request that offers %s is served as usual", async (upgrade) => {
  const { url } = await startServer();
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  const ask = (path: string, offer: object, pieces: string[] = []) =>
    new Promise((resolve, reject) => {
      const headers = { ...offer, "content-type": "application/json" };
      const sending = request(url + path, { agent, headers, method: pieces.length > 0 ? "POST" : "GET" }, (answer) =>
        resolve(text(answer).then((body) => [answer.statusCode, body])),
      );
      for (const piece of pieces.slice(0, -1)) sending.write(piece);
      sending.on("error", reject).end(pieces.at(-1));
    });
  const camera = JSON.stringify({ position: { x: 0, y: 9, z: 0 }, planes: Array(6).fill([0, 1, 0, 500]) });
  const large = camera + " ".repeat(3000);
  const requests = [
    ["/readyz"],
    ["/nowhere"],
    ["/v1/terrain/visible", [large]],
    ["/v1/terrain/visible", [camera, " "]],
  ];
  const statuses = [];
  for (const [path, pieces] of requests) {
    const plain = await ask(path, {}, pieces);
    expect(await ask(path, { connection: "Upgrade", upgrade }, pieces)).toEqual(plain);
    statuses.push(plain[0]);
  }
  expect(statuses).toEqual([200, 404, 200, 200]);
});
