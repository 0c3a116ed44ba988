import { execFileSync, spawnSync } from "node:child_process";
import { closeSync, existsSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { serveCli } from "../../support/cli.js";
import { enter, storedIn } from "../../support/market-server.js";
import { codeOf, eventsOf } from "../../support/market-world.js";
import { until } from "../../support/until.js";

const GAME_FILE = fileURLToPath(new URL("../redis/tally.ts", import.meta.url));

test.skipIf(spawnSync("prlimit").error)("with no room, play goes on, and all is saved once there is", async () => {
  const server = await serveCli([GAME_FILE, "--set", "dataDir=data"]);
  const folder = join(server.cwd, "data");
  const limitFiles = (bytes) => execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${bytes}:`]);
  const ada = await enter(server.url, "ada");
  await ada.call("record");
  const events = eventsOf(ada);
  limitFiles(statSync(join(folder, "world.mdb")).size + 200_000);
  await ada.call("build");
  await until(() => /The store is away/.test(server.output.stderr));
  expect(server.output.stderr).toMatch(/"message":"The embedded store in \S+ failed: [^"]*file too large/i);
  expect(await codeOf(ada.call("save"))).toBe("store_unavailable");
  await ada.call("forget");
  expect(server.output.stderr.split("\n").length).toBeLessThan(40);

  limitFiles("unlimited");
  await until(() => /The store is back/.test(server.output.stderr));
  await until(() => ada.call("transact"));
  expect(events.filter((event) => event !== "show chest")).toEqual([]);
  await server.stop("SIGKILL");
  expect((await storedIn(folder, "ada")).state).toEqual({ save: 1, transact: 1 });
  const again = await enter((await serveCli([GAME_FILE, "--set", `dataDir=${folder}`])).url, "ada");
  await until(() => again.entities.size === 500);
});

test.skipIf(!existsSync("/dev/full"))("a log on a full disk ends nothing", () => {
  const built = (file: string) => JSON.stringify(new URL(`../../../dist/server/${file}`, import.meta.url));
  const program = `
    import { resolveConfig } from ${built("config/index.js")};
    import { createLog } from ${built("observe/log.js")};
    const log = createLog(resolveConfig());
    log.warn({}, "from the shard");
    for (const _ of [1, 2]) await new Promise((resolve) => setTimeout(resolve, 20, console.error("from lmdb")));
    console.log("alive");`;
  const full = openSync("/dev/full", "w");
  const run = spawnSync(process.execPath, ["--input-type=module", "-e", program], {
    stdio: ["ignore", "pipe", full],
    timeout: 30_000,
  });
  closeSync(full);
  expect([`${run.stdout}`, run.status]).toEqual(["alive\n", 0]);
});
