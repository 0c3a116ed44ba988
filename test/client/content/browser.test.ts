import { fileURLToPath } from "node:url";
import { build } from "vite";
import { expect, test } from "vitest";
import { startBrowser } from "../../support/browser.js";
import { folderOf, hashOf, host, noise } from "./fixtures.js";

const PAGE = `<script type="module">
  import { browserStorage, updateContent } from "/content.js";
  const storage = browserStorage();
  window.update = () => updateContent(location.origin, { storage, onProgress: ({ bytes }) => { window.bytes = bytes; } });
  window.contents = async () => {
    const found = {};
    for (const { name } of (await storage.catalog())?.files ?? []) {
      const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await storage.read(name)));
      found[name] = [...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("");
    }
    return found;
  };
</script>`;

test("in a browser, an update cut off by closing its tab is finished by two tabs at once", async () => {
  const { openTab } = await startBrowser();
  const entry = fileURLToPath(new URL("../../../src/client/content/index.ts", import.meta.url));
  const [{ output }] = await build({
    configFile: false,
    logLevel: "error",
    build: { write: false, lib: { entry, formats: ["es"] } },
  });
  const net = await host(folderOf({ big: "old", empty: "" }), { "/": PAGE, "/content.js": output[0].code });

  const first = await openTab(net.url);
  await first.evaluate("update()");
  const big = noise(3_000_000);
  await net.publish({ big });
  net.fault = "stall";
  await first.evaluate("void update()");
  await first.waitForFunction("window.bytes === 1500000");
  await first.close();

  Object.assign(net, { fault: "", ranges: [] });
  const tabs = [await openTab(net.url), await openTab(net.url)];
  expect(await tabs[0].evaluate("contents()")).toEqual({ big: hashOf("old"), empty: hashOf("") });
  await Promise.all(tabs.map((tab) => tab.evaluate("update()")));
  expect(net.ranges).toContain("bytes=1500000-");
  expect(net.ranges).not.toContain("all");
  for (const tab of tabs) expect(await tab.evaluate("contents()")).toEqual({ big: hashOf(big) });
}, 120_000);
