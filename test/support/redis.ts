import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { freePort } from "./ports.js";
import { program } from "./programs.js";
import { until } from "./until.js";

export interface RedisOptions {
  password?: string;
  /** Serves TLS only, with a self-signed certificate that `url` names as its authority. */
  tls?: boolean;
  /** More lines for redis.conf. They override the defaults, which keep data across `kill` and `restart`. */
  config?: string[];
}

export interface TestRedis {
  url: string;
  port: number;
  /** Runs one command on a connection of its own. */
  command(name: string, ...args: (string | number)[]): Promise<unknown>;
  /** SIGKILL, keeping the data. */
  kill(): Promise<void>;
  /** Starts again on the same port and data, after a kill if it is running. */
  restart(): Promise<void>;
  /** Freezes the process with its sockets open. */
  pause(): void;
  resume(): void;
  /** Ends it and deletes its data. */
  stop(): Promise<void>;
}

const running = new Set<ChildProcess>();
let certificateFolder: string | undefined;
process.once("exit", () => {
  for (const child of running) child.kill("SIGKILL");
  if (certificateFolder) rmSync(certificateFolder, { recursive: true });
});

const DATA_CONFIG = ['save ""', "appendonly yes", "appendfsync no", "repl-diskless-sync-delay 0"];

export function startRedis(options: RedisOptions = {}): Promise<TestRedis> {
  return launch({ ...options, config: [...DATA_CONFIG, ...(options.config ?? [])] }, []);
}

/** A primary, a replica and one sentinel. It is ready to fail over when this resolves. */
export async function startSentinel({ password, tls }: Omit<RedisOptions, "config"> = {}) {
  const first = await startRedis({ password, tls });
  const replica = await startRedis({ password, tls, config: [`replicaof 127.0.0.1 ${first.port}`] });
  await until(() => inStep(first, 1));
  const config = [
    `sentinel monitor world 127.0.0.1 ${first.port} 1`,
    "sentinel down-after-milliseconds world 2000",
    "sentinel failover-timeout world 4000",
    ...(password ? [`sentinel auth-pass world ${JSON.stringify(password)}`] : []),
  ];
  const sentinel = await launch({ tls, config }, ["--sentinel"]);
  const ready = () =>
    until(async () => {
      const replicas = JSON.stringify(await sentinel.command("SENTINEL", "replicas", "world"));
      return /"flags","slave",.*"master-link-status","ok"/.test(replicas);
    });
  await ready();
  const nodes = [first, replica];
  const primary = async () => {
    const [, port] = (await sentinel.command("SENTINEL", "get-master-addr-by-name", "world")) as string[];
    return nodes.find((node) => node.port === Number(port)) as TestRedis;
  };
  return {
    url: urlOf("+sentinel", `127.0.0.1:${sentinel.port}/world`, { password, tls }),
    nodes,
    sentinel,
    primary,
    /** Resolves once the replica has all that the primary has now. */
    replicated: async () => void (await until(async () => inStep(await primary(), 1))),
    /** Kills the primary, and resolves once the sentinel has promoted the replica. */
    async failover() {
      const old = await primary();
      await old.kill();
      await until(async () => (await primary()) !== old);
    },
    /** Brings a killed primary back as the replica, ready for the next failover. */
    async rejoin() {
      const current = await primary();
      const old = nodes.find((node) => node !== current) as TestRedis;
      await old.restart();
      await until(() => old.command("REPLICAOF", "127.0.0.1", current.port));
      await until(() => inStep(current, 1));
      await ready();
    },
    stop: () => stopAll([sentinel, ...nodes]),
  };
}

/** Three primaries that share the slots evenly. */
export async function startCluster({ password, tls }: Omit<RedisOptions, "config"> = {}) {
  const nodes: TestRedis[] = [];
  const busPorts: number[] = [];
  /** Starts a node with no slots and introduces it to the others. */
  const addNode = async () => {
    const busPort = await freePort();
    const config = ["cluster-enabled yes", `cluster-port ${busPort}`, "cluster-node-timeout 5000"];
    const node = await startRedis({ password, tls, config });
    await node.command("CLUSTER", "SET-CONFIG-EPOCH", nodes.length + 1);
    for (const [index, other] of nodes.entries()) {
      await node.command("CLUSTER", "MEET", "127.0.0.1", other.port, busPorts[index]);
    }
    nodes.push(node);
    busPorts.push(busPort);
    return node;
  };
  for (const [first, last] of [
    [0, 5460],
    [5461, 10922],
    [10923, 16383],
  ]) {
    await (await addNode()).command("CLUSTER", "ADDSLOTSRANGE", first, last);
  }
  for (const node of nodes)
    await until(async () => /cluster_state:ok/.test(`${await node.command("CLUSTER", "INFO")}`));
  return {
    url: urlOf("+cluster", nodes.map((node) => `127.0.0.1:${node.port}`).join(","), { password, tls }),
    nodes,
    /** The primary that holds a namespace's keys. */
    async ownerOf(namespace: string) {
      const slot = (await nodes[0].command("CLUSTER", "KEYSLOT", `{${namespace}}`)) as number;
      const ranges = (await nodes[0].command("CLUSTER", "SLOTS")) as [number, number, [string, number]][];
      const port = ranges.find(([first, last]) => first <= slot && slot <= last)?.[2][1];
      return nodes.find((node) => node.port === port) as TestRedis;
    },
    /** Resolves once the new replica holds all of `primary`'s data. */
    async addReplica(primary: TestRedis) {
      const id = String(await primary.command("CLUSTER", "MYID"));
      const replica = await addNode();
      await until(() => replica.command("CLUSTER", "REPLICATE", id));
      await until(() => inStep(primary, 1));
      for (const node of nodes) {
        await until(async () => ((await node.command("CLUSTER", "REPLICAS", id)) as string[]).length > 0);
      }
      return replica;
    },
    stop: () => stopAll(nodes),
  };
}

async function inStep(primary: TestRedis, replicas: number): Promise<boolean> {
  const info = String(await primary.command("INFO", "replication"));
  const offset = /master_repl_offset:(\d+)/.exec(info)?.[1];
  return info.split(`state=online,offset=${offset},`).length > replicas;
}

async function stopAll(servers: TestRedis[]): Promise<void> {
  await Promise.all(servers.map((server) => server.stop()));
}

function urlOf(topology: string, hosts: string, { password, tls }: RedisOptions): string {
  const credentials = password ? `:${encodeURIComponent(password)}@` : "";
  const authority = tls ? `?ca=${encodeURIComponent(certificate())}` : "";
  return `redis${tls ? "s" : ""}${topology}://${credentials}${hosts}${authority}`;
}

/** One for all of this process's servers, so that they trust each other. */
function certificate(): string {
  if (!certificateFolder) {
    const openssl = program("openssl");
    certificateFolder = mkdtempSync(join(tmpdir(), "ninegrid-tls-"));
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test";
    const output = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem";
    execFileSync(openssl, `${request} ${output}`.split(" "), { cwd: certificateFolder, stdio: "pipe" });
  }
  return join(certificateFolder, "cert.pem");
}

function tlsConfig(): string[] {
  const [cert, key] = [certificate(), join(certificate(), "../key.pem")].map((path) => JSON.stringify(path));
  const files = [`tls-cert-file ${cert}`, `tls-ca-cert-file ${cert}`, `tls-key-file ${key}`];
  return [...files, "tls-auth-clients no", "tls-replication yes", "tls-cluster yes"];
}

async function launch({ password, tls, config = [] }: RedisOptions, flags: string[]): Promise<TestRedis> {
  const path = program("redis-server");
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-redis-"));
  const port = await freePort();
  const lines = [
    "bind 127.0.0.1",
    ...(tls ? ["port 0", `tls-port ${port}`, ...tlsConfig()] : [`port ${port}`]),
    ...(password ? ["requirepass", "masterauth"].map((name) => `${name} ${JSON.stringify(password)}`) : []),
    ...config,
  ];
  writeFileSync(join(folder, "redis.conf"), `${lines.join("\n")}\n`);

  let child: ChildProcess;
  const command: TestRedis["command"] = async (name, ...args) => {
    const client = new Redis({
      host: "127.0.0.1",
      port,
      password,
      tls: tls ? { ca: readFileSync(certificate()) } : undefined,
      retryStrategy: null,
      enableReadyCheck: false,
      commandTimeout: 10_000,
      maintNotifications: "disabled",
    }).on("error", () => {});
    return client.call(name, ...args).finally(() => client.disconnect());
  };
  const start = async () => {
    const started = spawn(path, [join(folder, "redis.conf"), ...flags], { cwd: folder });
    child = started;
    running.add(started);
    started.once("exit", () => running.delete(started));
    let log = "";
    for (const stream of [started.stdout, started.stderr])
      stream.on("data", (text) => (log = (log + text).slice(-2000)));
    await until(() => !running.has(started) || command("PING"));
    if (!running.has(started)) throw new Error(`redis-server did not start:\n${log}`);
  };
  const kill = async () => {
    if (running.has(child) && child.kill("SIGKILL")) await once(child, "exit");
  };
  await start();
  return {
    url: urlOf("", `127.0.0.1:${port}`, { password, tls }),
    port,
    command,
    kill,
    restart: () => kill().then(start),
    pause: () => void child.kill("SIGSTOP"),
    resume: () => void child.kill("SIGCONT"),
    async stop() {
      await kill();
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
