import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Builder, ByteBuffer } from "flatbuffers";
import { expect, onTestFinished, test } from "vitest";
import { readRequest, writeRequest } from "../../src/protocol/requests.js";
import { TableReader } from "../../src/protocol/table-reader.js";
import { seededRandom } from "../../src/testing/seeded-random.js";
import { program } from "../support/programs.js";
import { Ping } from "./generated/ninegrid/wire/ping.js";
import { Request } from "./generated/ninegrid/wire/request.js";
import { mutate, REQUESTS, survives } from "./samples.js";

const SCHEMA = fileURLToPath(new URL("../../schemas/request.fbs", import.meta.url));
const [hello, input, , report, , call, write, ping] = REQUESTS;
const malformed = expect.objectContaining({ code: "malformed_frame" });

test.each(REQUESTS)("a $kind reads the same at offsets 0 to 7 of a larger buffer", (request) => {
  const message = writeRequest(request);
  for (let offset = 0; offset < 8; offset++) {
    const larger = Buffer.alloc(message.length + 16, 0xff);
    larger.set(message, offset);
    expect(readRequest(larger.subarray(offset, offset + message.length))).toEqual(request);
  }
});

test.each(REQUESTS)("every field of a $kind is aligned, as verifiers in other languages demand", (request) => {
  const root = TableReader.root(writeRequest(request));
  const sizes = [[4, 8, 4, 4, 4, 1, 8, 4], [4, 1, 8, 8, 8, 4, 8], [4, 2, 4, 8, 4], [8, 2, 4], [8], [2, 4, 4, 4, 4, 4]];
  const misplaced = sizes.flatMap((fields, kind) =>
    fields.filter((size, slot) => root.table(kind)?.find(slot, size) % size),
  );
  expect([root.start % 4, misplaced]).toEqual([0, []]);
});

test("the generated readers agree", () => {
  const root = (request) => Request.getRootAsRequest(new ByteBuffer(writeRequest(request)));
  expect([root(hello).hello().name(), root(hello).hello().params(0).value()]).toEqual(["阿达 🐺", "elf"]);
  expect([root(input).input().time(), root(input).input().yaw(), root(input).ping()]).toEqual([1.8e12, 0, null]);
  expect([root(report).report().epoch(), root(report).report().y()]).toEqual([255, 0]);
  expect([...root(call).call().valuesArray()]).toEqual([9, 8, 7]);
  expect(root(write).write().field()).toBe(4);
  expect(root(ping).ping().clientTime()).toBe(16.625);
  expect(root({ kind: "logout" }).logout()).toBe(true);
});

test("flatc reads every request, empty strings included, and what it writes back reads the same", () => {
  const flatc = program("flatc");
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-requests-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const names = REQUESTS.map((_, index) => String(index));
  for (const name of names) writeFileSync(join(folder, `${name}.bin`), writeRequest(REQUESTS[name]));
  const run = (...args) => execFileSync(flatc, args, { cwd: folder });
  run("--json", "--strict-json", "--raw-binary", SCHEMA, "--", ...names.map((name) => `${name}.bin`));
  expect(JSON.parse(readFileSync(join(folder, "0.json"), "utf8")).hello).toMatchObject({
    name: "阿达 🐺",
    ticket: "",
    params: [
      { key: "hero", value: "elf" },
      { key: "", value: "" },
    ],
  });
  run("--binary", "-o", "back", SCHEMA, ...names.map((name) => `${name}.json`));
  expect(names.map((name) => readRequest(readFileSync(join(folder, "back", `${name}.bin`))))).toEqual(REQUESTS);
});

test.each([
  { ...input, x: Number.NaN },
  { ...input, time: Number.POSITIVE_INFINITY },
  { ...input, yaw: 1e39 },
  { ...report, y: Number.NaN },
  { ...write, entity: 1.5 },
  { ...write, entity: -1 },
  { ...hello, params: Object.fromEntries(Array.from({ length: 33 }, (_, index) => [index, ""])) },
])("a $kind with an impossible value is refused (%#)", (request) => {
  expect(() => readRequest(writeRequest(request))).toThrow(malformed);
});

test("a message with no request, two requests or broken text is refused", () => {
  const build = (logout) => {
    const builder = new Builder();
    const body = Ping.createPing(builder, 1);
    Request.startRequest(builder);
    if (logout) Request.addPing(builder, body);
    Request.addLogout(builder, logout);
    builder.finish(Request.endRequest(builder));
    return builder.asUint8Array();
  };
  expect(() => readRequest(build(false))).toThrow(/no request/);
  expect(() => readRequest(build(true))).toThrow(/more than one/);
  const message = writeRequest(hello);
  message[Buffer.from(message).indexOf("elf")] = 0xff;
  expect(() => readRequest(message)).toThrow(/UTF-8/);
});

test("a param named __proto__ is only a param", () => {
  const { params } = readRequest(writeRequest({ ...hello, params: JSON.parse('{"__proto__":"x"}') }));
  expect(Object.entries(params)).toEqual([["__proto__", "x"]]);
  expect(Object.getPrototypeOf(params)).toBe(Object.prototype);
});

test("mutated requests are read or refused with a code", () => {
  const random = seededRandom(7);
  const messages = REQUESTS.map(writeRequest);
  let accepted = 0;
  for (let index = 0; index < 20_000; index++) {
    if (survives(readRequest, mutate(messages[index % messages.length], random))) accepted++;
  }
  expect(accepted).toBeGreaterThan(1000);
  expect(accepted).toBeLessThan(19_000);
});
