import type { Vec3 } from "ninegrid";
import { describe, expect, test } from "vitest";
import { dice, seeds } from "../dice.js";
import { metresBetween } from "../referee.js";
import { at, scene } from "../scene.js";

const FRAME_MS = 16;
const network = { rttMs: 150, jitterMs: 30 };
const chest = ({ x, y, z }: Vec3) => ({ x, y: y + 1, z });

describe.each([
  ["flat", { type: "flat" }],
  ["hilly", { type: "generated", height: 120, seed: 2 }],
] as const)("at 150 ms with 30 ms of jitter, on %s terrain", (kind, terrain) => {
  test.each(seeds(2))(
    "a walker is never corrected by over 5 cm, and never jumps for others (seed %i)",
    async (seed) => {
      const { between, chance } = dice(seed);
      const obstacles = [{ min: { x: 66, z: 40 }, max: { x: 67, z: 58 } }];
      const { enter, advance, world } = await scene({ seed, network, config: { terrain, obstacles } });
      const [ada, bob] = [await enter("ada", 60, 55), await enter("bob", 60, 60)];
      const draw = () => ({
        own: ada.sample().me,
        remote: bob.sample().entities.get(ada.me.id) ?? expect.unreachable(),
      });
      await advance(400);
      draw();
      await advance(1000);
      let last = draw();
      let heading = 1.3;
      let walked = 0;
      const worst = { correction: 0, stride: 0, offGround: 0, slope: 0 };
      for (let frame = 0; frame < 1500; frame++) {
        if (frame > 150 && chance(0.05)) heading += between(-3, 3);
        const speed = frame % 300 < 270 && frame < 1400 ? 1 : 0;
        ada.move({ x: speed * Math.sin(heading), z: speed * Math.cos(heading) });
        await advance(FRAME_MS);
        const next = draw();
        walked += metresBetween(next.remote.position, last.remote.position);
        worst.correction = Math.max(worst.correction, next.own.correction);
        for (const who of ["own", "remote"] as const) {
          const [from, to] = [last[who].position, next[who].position];
          const stride = Math.hypot(to.x - from.x, to.z - from.z);
          worst.stride = Math.max(worst.stride, stride);
          worst.offGround = Math.max(worst.offGround, Math.abs(to.y - world.heightAt(to.x, to.z)));
          if (stride > 0.05) worst.slope = Math.max(worst.slope, (to.y - from.y) / stride);
        }
        last = next;
      }
      expect(worst.correction).toBeLessThan(0.05);
      // A frame of walking is 8 cm.
      expect(worst.stride).toBeLessThan(0.1);
      expect(worst.offGround).toBeLessThan(0.12);
      expect(worst.slope > 0.5).toBe(kind === "hilly");
      expect(walked).toBeGreaterThan(70);
      for (const { position } of [last.own, last.remote])
        expect(metresBetween(position, ada.player.position)).toBeLessThan(0.02);
      expect(Math.abs(ada.rttMs - 180)).toBeLessThanOrEqual(30);
    },
  );

  /** Ada shoots 20 times at where she draws a wolf that zigzags at 8 m/s. Returns how often she hit. */
  async function hitsOf({ compensated = true, staleMs = 0, sphere = false }) {
    const { between } = dice(1);
    const { enter, advance, world } = await scene({
      network,
      config: { terrain },
      logic: {
        tick(world) {
          for (const wolf of world.entities("wolf"))
            wolf.setVelocity({ x: between(-2, 2), z: Math.floor(world.now / 3) % 2 ? 8 : -8 });
        },
        commands: {
          shoot(world, me, { at }) {
            const filter = { type: "wolf", seenBy: compensated ? me : undefined } as const;
            const from = { ...me.position, y: me.position.y + 3 };
            const hit = sphere ? world.overlap(at, 0, filter)[0] : world.raycast(from, at, filter)?.entity;
            return { hit: hit?.id ?? 0 };
          },
        },
      },
    });
    const wolf = world.spawn("wolf", at(25));
    wolf.size = { radius: 0.1, height: 1.8 };
    const ada = await enter("ada");
    let hits = 0;
    for (let shot = 0; shot < 20; shot++) {
      for (let frames = between(10, 40); frames > 0; frames--) {
        await advance(FRAME_MS);
        ada.sample();
      }
      const drawn = ada.sample().entities.get(wolf.id) ?? expect.unreachable();
      await advance(staleMs);
      if ((await ada.call("shoot", { at: chest(drawn.position) })).hit === wolf.id) hits++;
    }
    return hits;
  }

  test("a shot at where a thin, fast target was drawn hits, but not without the rewind or past its cap", async () => {
    expect(await hitsOf({})).toBe(20);
    expect(await hitsOf({ sphere: true })).toBe(20);
    expect(await hitsOf({ staleMs: 400 })).toBe(20);
    expect(await hitsOf({ compensated: false })).toBeLessThan(3);
    expect(await hitsOf({ staleMs: 1000 })).toBeLessThan(3);
  });
});

test("the client's clock follows the shard's", async () => {
  const offsets: number[] = [];
  let read = () => {};
  const { enter, step } = await scene({ network, logic: { tick: () => read() } });
  const ada = await enter("ada");
  await step(25);
  read = () => void offsets.push(Math.abs(ada.now * 1000 - (ada.tick + 1) * ada.tickMs));
  ada.move({ x: 1, z: 0 });
  await step(3);
  offsets.length = 0;
  await step(25);
  expect(Math.max(...offsets)).toBeLessThan(15);
});

test("a rewound shot finds a teleported target where it was drawn, and never on the way between", async () => {
  const { enter, advance, world } = await scene({
    network,
    logic: {
      commands: { shoot: (world, me, { at }) => ({ hit: world.overlap(at, 0, { seenBy: me })[0]?.id ?? 0 }) },
    },
  });
  const wolf = world.spawn("wolf", at(20));
  const ada = await enter("ada");
  ada.sample();
  await advance(2000);
  wolf.teleport({ x: 40, z: 10 });
  const shots: Promise<{ hit: number }>[] = [];
  const drawn = new Set<number>();
  for (let frame = 0; frame < 25; frame++) {
    await advance(40);
    const { position } = ada.sample().entities.get(wolf.id) ?? expect.unreachable();
    drawn.add(position.x);
    shots.push(ada.call("shoot", { at: chest(position) }));
  }
  expect([...drawn]).toEqual([20, 40]);
  expect((await Promise.all(shots)).map(({ hit }) => hit)).toEqual(Array(25).fill(wolf.id));
});
