// Both ends of the channel between a trial and a server that it measures.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { Session } from "node:inspector/promises";

/** Linux reports CPU time in hundredths of a second on every architecture. */
const MS_PER_JIFFY = 10;

/** Resolves once the server listens, with its `address`, its `pid`, `ask` to run one of its handlers, and `stop`. */
export async function startServer(file, settings, { nodeFlags }) {
  // Variables must not turn the defaults under test into something else.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("NINEGRID_"));
  const child = fork(new URL(file, import.meta.url), [JSON.stringify(settings)], {
    execArgv: nodeFlags.split(" ").filter(Boolean),
    env: { ...Object.fromEntries(inherited), NODE_ENV: "production" },
    stdio: ["ignore", 2, 2, "ipc"],
    serialization: "advanced",
  });
  process.on("exit", () => child.kill("SIGKILL"));
  child.on("exit", (code, signal) => {
    if (!child.killed) throw new Error(`${file} ended with ${signal ?? code}.`);
  });
  const stop = () => child.kill() && once(child, "exit");
  const next = async () => (await once(child, "message"))[0];
  const ask = async (name, argument) => {
    child.send({ name, argument });
    return (await next()).answer;
  };
  return { address: await next(), pid: child.pid, ask, stop };
}

/** User and kernel time of all threads. The fields are counted from the end of the program's name. */
export function cpuMs(pid) {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const [user, kernel] = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(11, 13);
  return (Number(user) + Number(kernel)) * MS_PER_JIFFY;
}

export function rssMb(pid) {
  return readFileSync(`/proc/${pid}/status`, "utf8").match(/^VmRSS:\s*(\d+)/m)[1] / 1024;
}

export function settings() {
  return JSON.parse(process.argv[2]);
}

export function announce(address, handlers = {}) {
  const inspector = new Session();
  const all = {
    ...handlers,
    async startProfile() {
      inspector.connect();
      await inspector.post("Profiler.enable");
      await inspector.post("Profiler.start");
    },
    async saveProfile(path) {
      writeFileSync(path, JSON.stringify((await inspector.post("Profiler.stop")).profile));
    },
  };
  process.on("message", async ({ name, argument }) => process.send({ answer: await all[name](argument) }));
  process.on("disconnect", () => process.exit());
  process.send(address);
}
