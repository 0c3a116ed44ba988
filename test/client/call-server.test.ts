import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defineGame, entity, t } from "ninegrid";
import { serve } from "ninegrid/server";
import { build } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { startBrowser } from "../support/browser.js";
import { scratchFolder } from "../support/cli.js";

const SDK = fileURLToPath(new URL("../../src/client/index.ts", import.meta.url));

/** What a page that uses only this export of the SDK downloads. */
async function bundleOf(name) {
  const input = join(scratchFolder(), "page.js");
  writeFileSync(input, `import { ${name} } from ${JSON.stringify(SDK)}; window.${name} = ${name};`);
  const { output } = await build({
    configFile: false,
    logLevel: "silent",
    build: { write: false, rolldownOptions: { input } },
  });
  return output[0].code;
}

test("a page that makes no calls has none of callServer's code", async () => {
  expect(await bundleOf("connect")).not.toMatch(/v1\/calls|base64/);
});

test("a page of another origin makes an account's call, reads a refusal, and then logs in", async () => {
  const calls = { whoami: { from: "account", reply: { account: t.string() } } };
  const server = await serve(defineGame({ entities: { player: entity({}) }, calls }), {
    logic: { calls: { whoami: (_world, _args, caller) => caller } },
    config: { port: 0, dataDir: scratchFolder(), terrain: { type: "flat" }, logLevel: "silent" },
  });
  onTestFinished(() => server.close());
  const { openTab } = await startBrowser();
  const tab = await openTab(`${server.url.replace("127.0.0.1", "localhost")}/healthz`);
  await tab.addScriptTag({ content: await bundleOf("callServer"), type: "module" });
  await tab.waitForFunction("window.callServer");
  const call = (options) =>
    tab.evaluate(`callServer("${server.url}", "whoami", {}, ${JSON.stringify(options)}).catch(({ code }) => code)`);
  expect(await call({ name: "阿达 🐺", params: { hero: "Zoë" } })).toEqual({ account: "guest:阿达 🐺" });
  expect(await call({ token: "wrong" })).toBe("unauthorized");

  await tab.addScriptTag({ content: await bundleOf("connect"), type: "module" });
  await tab.waitForFunction("window.connect");
  expect(await tab.evaluate(`connect("${server.url}", { name: "ada" }).then(({ me }) => me.name)`)).toBe("ada");
});
