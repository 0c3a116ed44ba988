import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { updateContent } from "../../../src/client/content/index.js";
import { folderStorage } from "../../../src/server/content/folder-storage.js";
import { scratchFolder } from "../../terrain/fixtures.js";
import { folderOf, hashesIn, hashesOf, hashOf, host, listen, noise } from "./fixtures.js";

const update = (url, folder, options = {}) => updateContent(url, { storage: folderStorage(folder), ...options });
const big = noise(1_000_000);

async function interrupted(net, folder) {
  const stop = new AbortController();
  net.fault = "stall";
  const onProgress = ({ bytes }) => bytes >= big.length / 2 && stop.abort();
  await expect(update(net.url, folder, { signal: stop.signal, onProgress })).rejects.toMatchObject({
    name: "AbortError",
  });
}

test("only what changed is downloaded, and what was dropped is removed", async () => {
  const first = {
    "a b/100% #1 é.txt": "one",
    twin: "one",
    empty: "",
    "maps/big.bin": big,
    old: "old",
    "was/folder": "x",
  };
  const net = await host(folderOf(first));
  const folder = folderOf({ "player's own.cfg": "mine" });
  const progress = [];
  await update(net.url, folder, { onProgress: (step) => progress.push(step) });
  expect(hashesIn(folder)).toEqual(hashesOf({ ...first, "player's own.cfg": "mine" }));
  expect(progress.at(-1)).toEqual({ bytes: big.length + 7, totalBytes: big.length + 7, files: 5, totalFiles: 5 });

  const second = { "a b/100% #1 é.txt": "two", twin: "one", "moved.bin": big, was: "x", "old/now": "old" };
  await net.publish(second);
  net.ranges = [];
  await update(net.url, folder);
  await update(net.url, folder);
  expect(net.ranges).toEqual(["all"]);
  expect(hashesIn(folder)).toEqual(hashesOf({ ...second, "player's own.cfg": "mine" }));
  await expect(folderStorage(folder).read("../secret")).rejects.toMatchObject({ code: "not_found" });
});

test("a process killed half-way keeps the old content; the next resumes and ends byte-identical", async () => {
  const net = await host(folderOf({ "big.bin": "old" }));
  const folder = scratchFolder();
  const old = await update(net.url, folder);
  await net.publish({ "big.bin": big, small: "new" });
  const start = () => {
    const script = fileURLToPath(new URL("./updater-process.ts", import.meta.url));
    const child = fork(script, [net.url, folder], { execArgv: ["--import", "jiti/register"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    return child;
  };
  net.fault = "stall";
  const child = start();
  child.on("message", ({ bytes, files }) => bytes === big.length / 2 + 3 && files === 1 && child.kill("SIGKILL"));
  expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
  expect([await folderStorage(folder).catalog(), hashesIn(folder)]).toEqual([old, hashesOf({ "big.bin": "old" })]);

  Object.assign(net, { fault: "", ranges: [] });
  expect(await once(start(), "exit")).toEqual([0, null]);
  expect(net.ranges).toEqual(["bytes=500000-"]);
  expect(hashesIn(folder)).toEqual(hashesOf({ "big.bin": big, small: "new" }));
});

test("an adoption that stopped among its files is finished at the next start, without the network", async () => {
  const files = { a: "1", b: "2", c: "3" };
  const net = await host(folderOf(files));
  const folder = scratchFolder();
  mkdirSync(join(folder, "b"));
  await expect(update(net.url, folder)).rejects.toThrow();
  await expect(folderStorage(folder).catalog()).rejects.toThrow();
  rmSync(join(folder, "b"), { recursive: true });
  expect(Buffer.from(await folderStorage(folder).read("c")).toString()).toBe("3");
  expect(hashesIn(folder)).toEqual(hashesOf(files));
});

test.each(["cut", "stall"])("a connection that is %s again and again still finishes", async (fault) => {
  const net = await host(folderOf({ big }));
  const folder = scratchFolder();
  net.fault = fault;
  await update(net.url, folder, { stallSeconds: fault === "stall" ? 0.3 : 20, retries: 20 });
  expect(hashesIn(folder)).toEqual(hashesOf({ big }));
  expect(net.ranges.at(-1)).toMatch(/^bytes=/);
});

test("a proxy that ignores Range costs a fresh start, not a damaged file", async () => {
  const net = await host(folderOf({ big }));
  const folder = scratchFolder();
  await interrupted(net, folder);
  net.fault = "ignore range";
  await update(net.url, folder, { retries: 0 });
  expect(hashesIn(folder)).toEqual(hashesOf({ big }));
});

test("damaged bytes are never adopted, from the network or from disk", async () => {
  const net = await host(folderOf({ big, small: "fine" }));
  const folder = scratchFolder();
  net.fault = "damage";
  await expect(update(net.url, folder, { retries: 1 })).rejects.toThrow(/big.*do not match/);
  expect([await folderStorage(folder).catalog(), hashesIn(folder)]).toEqual([undefined, {}]);

  net.fault = "";
  await folderStorage(folder).append(hashOf(big), 0, noise(999));
  await update(net.url, folder);
  writeFileSync(join(folder, "small"), "evil");
  await update(net.url, folder);
  expect(hashesIn(folder)).toEqual(hashesOf({ big, small: "fine" }));
});

test("a file that changes on the server during an update leads to the newer catalog", async () => {
  const source = folderOf({ a: "first" });
  const net = await host(source);
  const folder = scratchFolder();
  let edits = 0;
  await update(net.url, folder, { onProgress: () => edits++ === 0 && writeFileSync(join(source, "a"), "second") });
  expect(hashesIn(folder)).toEqual(hashesOf({ a: "second" }));
});

test.each([
  "../out",
  "a/../../out",
  "/out",
  "..\\out",
  "C:out",
  "a//b",
  ".ninegrid-content/catalog.json",
  "a\0",
  "NUL.txt",
  "",
])("a catalog that names %j is refused", async (name) => {
  const catalog = JSON.stringify({ version: "1", files: [{ name, size: 1, hash: hashOf("x") }] });
  const url = await listen((request, response) => response.end(request.url.includes("files") ? "x" : catalog));
  const parent = scratchFolder();
  await expect(update(url, join(parent, "in"))).rejects.toThrow(/unsafe/);
  expect(readdirSync(parent)).toEqual([]);
});

test("nothing is written through a link in the folder", async () => {
  const net = await host(folderOf({ "maps/a": "x" }));
  const [folder, outside] = [scratchFolder(), scratchFolder()];
  symlinkSync(outside, join(folder, "maps"));
  await expect(update(net.url, folder)).rejects.toThrow(/is a link/);
  expect(readdirSync(outside)).toEqual([]);
});
