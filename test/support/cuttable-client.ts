import { WebSocket } from "ws";
import { openClient } from "../../src/client/client.js";
import type { ConnectOptions } from "../../src/client/contract/api.js";
import type { Platform } from "../../src/client/net/platform.js";
import { systemClock } from "../../src/client/net/system-clock.js";

/** The SDK on real sockets, which can be cut whichever shard they lead to. */
export async function cuttableClient(url: string, options: ConnectOptions) {
  const sockets = new Set<WebSocket>();
  let offlineUntil = 0;
  const platform: Platform = {
    clock: systemClock,
    random: Math.random,
    listenerFailed: (error) => void Promise.reject(error),
    open(to, events) {
      if (performance.now() < offlineUntil) {
        setImmediate(() => events.closed());
        return { send() {}, close() {} };
      }
      const socket = new WebSocket(`${to}/v1/connect`);
      sockets.add(socket);
      socket.on("open", () => events.opened()).on("message", (frame: Buffer) => events.received(frame));
      socket.on("error", () => {}).on("close", () => sockets.delete(socket) && events.closed());
      return { send: (message) => socket.send(message), close: () => socket.close() };
    },
  };
  return {
    client: await openClient(platform, url, options),
    /** Destroys its sockets, and fails new ones for `offlineMs`. */
    cut(offlineMs = 0) {
      offlineUntil = performance.now() + offlineMs;
      for (const socket of sockets) socket.terminate();
    },
    restore() {
      offlineUntil = 0;
    },
  };
}
