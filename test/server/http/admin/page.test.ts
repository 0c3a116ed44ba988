import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { startBrowser } from "../../../support/browser.js";
import { hasProgram } from "../../../support/programs.js";
import { until } from "../../../support/until.js";
import { join, redisForTest, startServer } from "../../servers.js";

/** The colour on the canvas at the middle of each of the 16 regions. */
function regionColours() {
  const canvas = document.querySelector("canvas");
  const side = Math.min(canvas.width, canvas.height) - 36;
  return Array.from({ length: 16 }, (_, region) => {
    const x = canvas.width / 2 + (((region % 4) - 1.5) * side) / 4;
    const y = canvas.height / 2 + ((Math.floor(region / 4) - 1.5) * side) / 4;
    return canvas.getContext("2d").getImageData(x, y, 1, 1).data.join();
  });
}

describe.skipIf(!hasProgram("chromium", "redis-server"))("the admin page", () => {
  test("regions change colour when a shard joins and back when it is drained, and a player is dealt with", async () => {
    const token = "the admin token";
    const config = { redis: (await redisForTest()).url, admin: { token } };
    const first = await startServer({ ...config, name: "first" });
    const name = "<img src=x onerror=alert(1)>";
    const player = await join(first.url, name);
    const { openTab, problems } = await startBrowser();
    const page = await openTab(`${first.url}/admin`);
    const confirm = async (button) => {
      await page.click(button);
      await page.click("#agree");
    };
    for (const [prompt, typed] of [
      ["Enter the admin token", "wrong"],
      ["was refused", token],
    ]) {
      await page.getByText(prompt).waitFor();
      await page.fill("#token", typed);
      await page.keyboard.press("Enter");
    }
    await page.getByText("1 player · 1 shard").waitFor();
    const colours = async (count) => {
      const found = await page.evaluate(regionColours);
      return !found.includes("0,0,0,0") && new Set(found).size === count && found;
    };
    const alone = await until(() => colours(1));

    const second = await startServer({ ...config, name: "second" });
    const shared = await until(() => colours(2));
    const changed = shared.filter((colour) => colour !== alone[0]).length;
    await page.locator("#shards li", { hasText: "second" }).getByText(`${changed} regions`).waitFor();
    await confirm("#shards li:has-text('second') button");
    await second.closed;
    expect(await until(() => colours(1))).toEqual(alone);

    await page.getByText("1 player · 1 shard").waitFor();
    await page.click("canvas");
    expect(await page.textContent("#players .name")).toBe(name);
    const [download] = await Promise.all([page.waitForEvent("download"), page.click(".export")]);
    expect(JSON.parse(readFileSync(await download.path(), "utf8")).record.name).toBe(name);
    await confirm(".kick");
    expect(await player.ending).toMatchObject({ code: "kicked" });
    await confirm(".erase");
    await page.getByText(`${name} was erased.`).waitFor();
    expect(problems).toEqual([expect.stringContaining("401"), expect.stringContaining("401")]);
  });
});
