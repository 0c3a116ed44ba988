import { expect, test } from "vitest";
import { stage, TICK_MS } from "./scripted-shard.js";

const SHIFTS = [-3_600_000, -20_000, -2500, -900, 900, 2500, 60_000];

test.each(SHIFTS.flatMap((ms) => [0, 700, 1900].map((phase) => [ms, phase])))(
  "a clock that slips by %i ms, %i ms after an idle heartbeat, is right within 2 s",
  async (ms, phase) => {
    const scene = stage({ rttMs: 80 });
    const client = await scene.connect();
    client.sample();
    await scene.advance(12_000 + phase - scene.clock.now());
    // A sleeping device runs nothing, and its clock does not count the time.
    if (ms < 0 && ms > -30_000) {
      scene.device.clock.pause(-ms);
      await scene.advance(-ms - 1);
    }
    scene.device.clock.originMs += ms;
    await scene.advance(2000);
    const now = scene.clock.now();
    expect(Math.abs(client.now * 1000 - now)).toBeLessThan(20);
    expect(Math.abs(client.sample().timeMs + TICK_MS - now)).toBeLessThan(150);
    client.move({ x: 1, z: 0 });
    await scene.advance(100);
    const [input] = scene.peers[0].of("input");
    expect(input.time - input.at).toBeGreaterThanOrEqual(0);
    expect(input.time - input.at).toBeLessThan(100);
    expect(scene.peers[0].of("ping").length).toBeLessThan(15);
  },
);

test("a sound clock costs one ping every 10 s", async () => {
  const scene = stage({ rttMs: 300, jitterMs: 200 });
  await scene.connect();
  await scene.advance(65_000);
  expect(scene.peers[0].of("ping")).toHaveLength(4 + 6);
});
