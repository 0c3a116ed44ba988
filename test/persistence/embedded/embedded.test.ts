import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { openEmbedded } from "../../../src/persistence/embedded/index.js";
import { put, putMine, written } from "../contract/steps.js";

const root = mkdtempSync(join(tmpdir(), "ninegrid-embedded-"));
const newFolder = () => mkdtempSync(join(root, "世界 v1."));
afterAll(() => rmSync(root, { recursive: true }));

const HOLDER = `
  import { openEmbedded } from ${JSON.stringify(new URL("../../../dist/persistence/embedded/index.js", import.meta.url))};
  try {
    const { store } = await openEmbedded(process.argv[1]);
    await store.join("child");
    await store.write("child", 1, [[{ op: "put", table: "t", key: "x", owner: "child", value: "kept" }]]);
    // By then nothing refers to the store, and that must not free the folder.
    setTimeout(async () => {
      await gc({ type: "major", execution: "async" });
      setImmediate(() => console.log("written"));
    }, 20);
    process.stdin.resume();
  } catch (error) {
    console.log(error.code);
  }`;

/** Another process that opens the folder, writes a row, and holds on. */
async function holder(folder: string) {
  const child = spawn(process.execPath, ["--expose-gc", "--input-type=module", "-e", HOLDER, folder], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const kill = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  onTestFinished(kill);
  const [said] = await once(createInterface(child.stdout), "line");
  return { said, pid: child.pid, kill };
}

test("a second process is refused, and a killed one leaves its rows but no lock or lease", async () => {
  const folder = newFolder();
  const first = await holder(folder);
  expect(first.said).toBe("written");
  await expect(openEmbedded(folder)).rejects.toMatchObject({
    code: "store_locked",
    message: expect.stringContaining(`process ${first.pid}`),
  });
  await first.kill();

  const { store } = await openEmbedded(folder);
  expect(await store.read("t", ["x"])).toMatchObject([{ owner: "child", value: "kept" }]);
  expect((await store.leases()).size).toBe(0);
  await store.close();
});

test("a second open in one process is refused under any name, and does not loosen the lock", async () => {
  const folder = newFolder();
  const { store } = await openEmbedded(folder);
  symlinkSync(folder, `${folder}-link`);
  await expect(openEmbedded(`${folder}-link`)).rejects.toMatchObject({ code: "store_locked" });
  expect((await holder(folder)).said).toBe("store_locked");
  await store.close();
  expect((await holder(folder)).said).toBe("written");
});

test("of processes that start together, exactly one gets the folder", async () => {
  const folder = newFolder();
  const holders = await Promise.all([1, 2, 3].map(() => holder(folder)));
  expect(holders.map(({ said }) => said).sort()).toEqual(["store_locked", "store_locked", "written"]);
});

test("closing finishes the writes under way and refuses later calls", async () => {
  const folder = newFolder();
  const { store } = await openEmbedded(folder);
  await store.join("a");
  const writing = store.write("a", 1, [[put("x", "1")]]);
  await store.close();
  expect(await writing).toEqual(written(true));
  await expect(store.scan("t")).rejects.toMatchObject({ code: "store_unavailable" });

  const again = (await openEmbedded(folder)).store;
  expect(await again.read("t", ["x"])).toMatchObject([{ value: "1" }]);
  await again.close();
});

test("a key past the limit undoes its whole batch", async () => {
  const { store } = await openEmbedded(newFolder());
  await store.join("a");
  await expect(store.write("a", 1, [[put("x", "1", "b")], [put("k".repeat(4000), "2")]])).rejects.toMatchObject({
    code: "limit_reached",
  });
  expect((await store.scan("t")).size).toBe(0);
  expect(await store.write("a", 1, [[put("k".repeat(3998), "2")], [putMine("x", "3")]])).toEqual(written(true, true));
  expect((await store.scan("t")).size).toBe(2);
  await store.close();
});

test("a dataDir that is a file is a config error", async () => {
  const file = join(newFolder(), "file");
  writeFileSync(file, "");
  await expect(openEmbedded(file)).rejects.toMatchObject({
    code: "invalid_config",
    message: expect.stringContaining(file),
  });
});
