import { defineGame, entity, t } from "ninegrid";
import { connect } from "ninegrid/client";
import { type ConfigInput, type Logic, serve } from "ninegrid/server";
import { onTestFinished } from "vitest";
import { scratchFolder } from "../support/cli.js";
import { startRedis } from "../support/redis.js";

export const game = defineGame({
  entities: { player: entity({ gold: t.u32(), note: t.string("hidden").serverOnly() }), wolf: entity({}) },
  commands: { ping: {} },
  messages: { gift: { gold: t.u32() } },
});

/** Places a player at the params `x` and `z`. */
export const logic: Logic<typeof game> = {
  join(_world, player, { params }) {
    if (params.x) player.teleport({ x: Number(params.x), z: Number(params.z) });
  },
  commands: { ping() {} },
  messages: {
    gift(_world, self, { gold }) {
      self.state.gold += gold;
    },
  },
};

export async function redisForTest() {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  return redis;
}

/** A real server in this process, until the running test ends. */
export async function startServer(config: ConfigInput = {}, hooks: Logic<typeof game> = {}) {
  const defaults = { port: 0, dataDir: scratchFolder(), terrain: { type: "flat" }, logLevel: "silent" } as const;
  const server = await serve(game, { config: { ...defaults, ...config }, logic: { ...logic, ...hooks } });
  onTestFinished(() => server.close());
  return server;
}

export async function join(url: string, name: string, x = 0, z = 0) {
  const client = await connect(url, { name, game, params: { x: String(x), z: String(z) } });
  const closed = new Promise((resolve) => client.on("close", resolve));
  onTestFinished(() => client.close().catch(() => {}));
  return Object.assign(client, { ending: closed });
}

/** Each series, with its labels and without the prefix `ninegrid_`, and its value. */
export async function scrape(url: string): Promise<Record<string, number>> {
  const text = await (await fetch(`${url}/metrics`)).text();
  return Object.fromEntries(Array.from(text.matchAll(/^ninegrid_(\S+) (\S+)$/gm), ([, name, value]) => [name, +value]));
}

export async function callAdmin(url: string, method: string, path: string, input: Record<string, string> = {}) {
  const json = { body: JSON.stringify(input), headers: { "content-type": "application/json" } };
  const query = method === "POST" ? "" : `?${new URLSearchParams(input)}`;
  const response = await fetch(`${url}/admin/api/${path}${query}`, { method, ...(method === "POST" && json) });
  return { status: response.status, ...(await response.json()) };
}
