import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { runCli, scratchFolder } from "../support/cli.js";
import { freePort } from "../support/ports.js";

async function expectOneLine(args: string[], cause: RegExp, files = {}) {
  const { code, stdout, stderr } = await runCli(args, { cwd: scratchFolder(files), env: { NINEGRID_PORT: "0" } });
  expect(stderr).toMatch(cause);
  expect({ code, stdout, lines: stderr.trimEnd().split("\n").length }).toEqual({ code: 1, stdout: "", lines: 1 });
  return stderr;
}

test.each([
  ["serve -c a.yaml", /a\.yaml: prot is not a setting\. Did you mean port\?/, { "a.yaml": "prot: 1" }],
  ["serve -c a.yaml", /tickMs: must be a number/, { "a.yaml": "tickMs: fast" }],
  ["serve --set terrain.file=gone.r16", /gone\.r16/, {}],
  ["serve --level a.tmx", /a\.tmx is damaged/, { "a.tmx": "<map>\n<layer" }],
  ["serve --level-scale 2", /level\.file: must be text, but is missing/, {}],
  ["serve --host 0.0.0.0", /beyond loopback.*--guests/, {}],
  ["serve --shards 2", /needs Redis/, {}],
  ["serve --prot 1", /Did you mean --port/, {}],
  ["serve gone.ts", /no file .*gone\.ts/, {}],
  ["serve a.ts", /must `export const game/, { "a.ts": "export const other = 1;" }],
  ["serve a.ts", /Unexpected token.*a\.ts:2/, { "a.ts": "\nexport const = ;" }],
  ["serve a.ts", /oops.*a\.ts:3/, { "a.ts": "type A = 1;\n\nthrow new Error('oops');" }],
  ["token ada", /no secret/, {}],
  ["bots --url 9900", /--url must be/, {}],
])("ninegrid %s fails in one line: %s", (command, cause, files) => expectOneLine(command.split(" "), cause, files));

test("a port in use is one line", async () => {
  const other = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  await expectOneLine(["serve", "--port", `${(other.address() as AddressInfo).port}`], /already in use/);
});

test("an unreachable Redis is one line, without its password", async () => {
  const url = `redis://:hunter2@127.0.0.1:${await freePort()}`;
  expect(await expectOneLine(["serve", "--redis", url], /redis: cannot reach/)).not.toContain("hunter2");
});
