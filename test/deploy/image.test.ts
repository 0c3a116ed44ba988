import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.js";
import { GAME_FOLDER } from "../shard/scaling/fleet.js";
import { scratchFolder } from "../support/cli.js";
import { skipTest } from "../support/missing.js";
import { freePort } from "../support/ports.js";
import { program } from "../support/programs.js";
import { until } from "../support/until.js";
import { ROOT } from "./container.js";

const outputOf = (command: string, ...args: string[]) => execFileSync(command, args, { encoding: "utf8" }).trim();

/** No registry of images is asked: the base is this machine's own Node and npm, a shell, and their libraries. */
function baseFiles(): string {
  const root = scratchFolder();
  const copy = (from: string, to = from) =>
    cpSync(realpathSync(from), join(root, to), { recursive: true, dereference: true });
  for (const path of [process.execPath, "/bin/sh", "/bin/mkdir", "/usr/bin/env"]) {
    copy(path);
    for (const [library] of outputOf("ldd", path).matchAll(/\/\S+(?= \(0x)/g)) copy(library);
  }
  // Node stays in its place, since it may look for its libraries beside itself.
  if (process.execPath !== "/usr/bin/node") symlinkSync(process.execPath, join(root, "usr/bin/node"));
  // The bundler's native module needs this one too, which Node itself does not.
  const [libc] = /\/\S+libc\.so\.6/.exec(outputOf("ldd", "/bin/sh")) ?? [""];
  copy(join(dirname(libc), "librt.so.1"));
  copy(dirname(dirname(realpathSync(outputOf("which", "npm")))), "/usr/lib/npm");
  symlinkSync("../lib/npm/bin/npm-cli.js", join(root, "usr/bin/npm"));
  mkdirSync(join(root, "tmp"), { recursive: true });
  chmodSync(join(root, "tmp"), 0o1777);
  return root;
}

test("the image builds, takes a game on top, serves a client without root, and stops on SIGTERM", async () => {
  if (process.getuid?.() !== 0) skipTest("buildah's chroot isolation needs root.");
  const storage = scratchFolder();
  chmodSync(storage, 0o711);
  const flags = ["--storage-driver=vfs", `--root=${storage}/root`, `--runroot=${storage}/run`];
  const buildah = async (...args: string[]) =>
    (await promisify(execFile)(program("buildah"), [...flags, ...args])).stdout.trim();
  const build = (...args: string[]) => buildah("bud", "--pull-never", "--isolation=chroot", ...args);

  const base = await buildah("from", "scratch");
  await buildah("copy", base, baseFiles(), "/");
  // Installing this repository has filled npm's cache, so the build need not download the packages again.
  const npm = [
    "npm_config_cache=/cache",
    "npm_config_offline=true",
    `npm_config_registry=${outputOf("npm", "config", "get", "registry")}`,
  ];
  await buildah("config", ...["PATH=/usr/bin:/bin", ...npm].map((variable) => `--env=${variable}`), base);
  await buildah("commit", "--rm", base, "node-base");
  const cache = `--volume=${outputOf("npm", "config", "get", "cache")}/_cacache:/cache/_cacache`;
  await build(cache, "--build-arg=NODE_IMAGE=localhost/node-base", "--tag=ninegrid:0.1.0", ROOT);

  const [, documented] = /```dockerfile\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/operations.md"), "utf8")) ?? [];
  const project = scratchFolder({ Dockerfile: documented, "game.ts": readFileSync(join(GAME_FOLDER, "game.ts")) });
  await build("--tag=my-game", project);

  const container = await buildah("from", "--pull-never", "my-game");
  const { Entrypoint, Cmd } = JSON.parse(await buildah("inspect", container)).OCIv1.config;
  const port = await freePort();
  const env = [`NINEGRID_PORT=${port}`, "NINEGRID_HOST=127.0.0.1"].map((variable) => `--env=${variable}`);
  const run = [...flags, "run", "--isolation=chroot", ...env, container, "--", ...Entrypoint, ...Cmd];
  const runner = spawn(program("buildah"), run, { stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(runner, "exit");
  let output = "";
  for (const stream of [runner.stdout, runner.stderr]) stream.on("data", (text) => (output += text));
  onTestFinished(() => void runner.kill("SIGKILL"));
  await until(() => output.includes("is serving") || runner.exitCode !== null);
  expect(output).toContain("is serving game.ts");

  const ada = await connect(`http://127.0.0.1:${port}`, { name: "ada", params: { x: "40", z: "-7" } });
  expect(ada.me.position).toMatchObject({ x: 40, z: -7 });
  await ada.close();

  const node = lastDescendant(runner.pid as number);
  expect(readFileSync(`/proc/${node}/status`, "utf8")).toMatch(/^Name:\t(node|MainThread)$.*^Uid:\t1000\t/ms);
  const installed = `/proc/${node}/root/opt/ninegrid`;
  expect(readdirSync(installed)).toEqual(["LICENSE", "dist", "node_modules", "package.json"]);
  expect(readdirSync(`${installed}/dist/demo/public`)).toContain("index.html");
  expect(readdirSync(`${installed}/node_modules`)).not.toContain("typescript");
  process.kill(node, "SIGTERM");
  expect(await exited).toEqual([0, null]);
}, 600_000);

function lastDescendant(pid: number): number {
  const rows = outputOf("ps", "-eo", "pid=,ppid=").split("\n");
  const child = rows.map((row) => row.trim().split(/\s+/).map(Number)).find(([, parent]) => parent === pid);
  return child ? lastDescendant(child[0]) : pid;
}
