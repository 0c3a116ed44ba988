import { expect, test } from "vitest";
import { pongFrame, redirectFrame } from "../../src/protocol/control-frames.js";
import { readRequest } from "../../src/protocol/requests.js";
import { readChunk } from "../../src/terrain/chunk.js";
import { HeightField } from "../../src/terrain/height-field.js";
import { stretchedAxis, Terrain } from "../../src/terrain/terrain.js";
import { ack, change, event, ME, Peer, replica, TICK_MS } from "../client/scripted-shard.js";
import { box, scene } from "../movement/scene.js";
import { toHex } from "../protocol/golden/index.js";
import { seeded } from "../terrain/fixtures.js";
import { startPuppet } from "./puppet.js";

/** The frames that `script` has a shard send. */
function framesOf(script) {
  const frames = [];
  script(new Peer("west", { send: (frame) => frames.push(toHex(frame)), close() {} }, { now: () => 0 }));
  return frames;
}

async function staged(view, fields = {}) {
  const puppet = startPuppet();
  const feed = async (script, socket = 0) => {
    for (const hex of framesOf(script)) await puppet.order("feed", { hex, socket });
  };
  await puppet.order("stage");
  return { ...puppet, feed, welcome: () => feed((shard) => shard.welcome(fields, view)) };
}

export function feelCases() {
  test("applying movement frames, steering and sampling allocate nothing", async () => {
    const wolves = (tick) => Array.from({ length: 200 }, (_, at) => replica(2 + at, { x: at + tick, vx: 5, tick }));
    const frames = framesOf((shard) => {
      shard.welcome({}, { shows: wolves(0), acks: [ack({ x: 32, z: 32 })] });
      for (let tick = 1; tick <= 205; tick++) {
        const [warped, ...moves] = wolves(tick);
        const acks = [ack({ x: 32, z: 32 }, { sequence: tick })];
        shard.frame({ moves, warps: [warped], acks, changes: [change(warped, { hp: tick + 100 })] }, tick);
      }
    });
    const measured = await startPuppet().order("allocations", { frames, warmUp: 7 });
    expect(measured).toMatchObject({ bytes: 0, ticks: 200, changes: 200, entities: 201 });
    expect(measured.sent).toBeGreaterThan(200);
    expect(measured.drawn.x).toBeCloseTo(199 + 204, 0);
  });

  test("others are drawn between ticks, a warp snaps, and the player answers input before the server does", async () => {
    const { order, feed, welcome } = await staged({ shows: [replica(2)] });
    const drawnAfter = async (ms) => {
      await order("advance", { ms });
      return (await order("sample")).positions;
    };
    await welcome();
    await drawnAfter(TICK_MS);
    await feed((shard) => shard.frame({ moves: [replica(2, { x: 1, tick: 1 })] }, 1));
    expect((await drawnAfter(TICK_MS / 4))[1].x).toBeCloseTo(0.25);
    await drawnAfter(0.75 * TICK_MS);
    await feed((shard) => shard.frame({ warps: [replica(2, { x: 5, tick: 2 })] }, 2));
    await order("move", { x: 0, z: 1 });

    const [me, wolf] = await drawnAfter(TICK_MS / 2);
    expect([me.z, wolf.x]).toEqual([expect.closeTo(0.5), 1]);
    expect((await drawnAfter(TICK_MS / 2))[1].x).toBe(5);
  });

  test.each(["says handed_off", "stays silent"])(
    "a handoff loses no event of an old socket that %s",
    async (ending) => {
      const { order, heard, feed, welcome } = await staged({});
      await welcome();
      await feed((old) => old.send(redirectFrame("http://127.0.0.1:2", "ticket")));
      await feed((next) => next.welcome({ continued: true }, { notices: [event("howl", { wolf: 2 })] }), 1);
      await feed((old) => old.frame({ notices: [event("howl", { wolf: 1 })] }));
      if (ending === "stays silent") await order("advance", { ms: 1000 });
      else await feed((old) => old.goodbye("handed_off"));
      expect(heard).toEqual([["ready"], ["howl", { wolf: 1 }, 0], ["howl", { wolf: 2 }, 0]]);
    },
  );

  test("a silent server is a drop and then a close, but a game that stood still is not", async () => {
    const { order, heard, welcome } = await staged({});
    await welcome();
    await order("advance", { ms: 60_000 });
    expect(heard).toEqual([["ready"]]);
    for (let second = 0; second < 6 + 15; second++) await order("advance", { ms: 1000 });
    expect(heard).toEqual([["ready"], ["drop"], ["close", "timed_out", expect.stringContaining("127.0.0.1")]]);
  });

  test.each([-60_000, -900, 900, 60_000])("a clock that slips by %i ms is right within 2 s", async (slipMs) => {
    const { order, feed, welcome } = await staged({});
    let [worldMs, answered] = [0, undefined];
    async function play(ticks) {
      for (let tick = 0; tick < ticks; tick++) {
        await feed((shard) => shard.frame({}, (worldMs / TICK_MS) | 0));
        const { kind, clientTime } = readRequest(Buffer.from((await order("lastSent"))[0], "hex"));
        if (kind === "ping" && clientTime !== answered)
          await feed((shard) => shard.send(pongFrame(clientTime, worldMs)));
        answered = clientTime;
        worldMs += TICK_MS;
        await order("advance", { ms: TICK_MS });
      }
    }
    await welcome();
    await play(10);
    if (slipMs < 0) worldMs -= slipMs;
    else await order("advance", { ms: slipMs });
    await play(2000 / TICK_MS);
    expect(await order("now")).toBeCloseTo(worldMs);
    expect(Math.abs((await order("sample")).time - worldMs)).toBeLessThanOrEqual(2 * TICK_MS);
  });

  test("a first login that is put off waits as it is told, for up to 10 s", async () => {
    const { order, heard, feed } = await staged({});
    const dialledAfter = async (ms) => {
      await order("advance", { ms });
      return (await order("lastSent")).length;
    };
    const refuse = (socket) => feed((shard) => shard.goodbye("shard_full", { retryAfterMs: 4000 }), socket);
    await refuse(0);
    expect([await dialledAfter(3999), await dialledAfter(1001)]).toEqual([1, 2]);
    await refuse(1);
    expect([await dialledAfter(5000), heard]).toEqual([3, []]);
    await refuse(2);
    expect(heard).toEqual([["close", "shard_full", expect.any(String)]]);
  });

  test("a reported player follows a push, unless a report is still on its way", async () => {
    const { order, all, feed, welcome } = await staged({}, { mode: "reported" });
    const pushTo = async (x, sequence) => {
      await feed((shard) => shard.frame({ acks: [ack({ x }, { sequence, pushed: true })] }));
      return [(await order("sample")).positions[0].x, all("correct").length];
    };
    await welcome();
    await order("report", { position: { x: 1, y: 0, z: 0 } });
    expect(await pushTo(-2, 1)).toEqual([-2, 1]);
    await order("advance", { ms: 2 * TICK_MS });
    await order("report", { position: { x: 3, y: 0, z: 0 } });
    expect(await pushTo(-4, 1)).toEqual([3, 1]);
  });

  test("a handler that throws loses nothing of the frame, and the poll throws it", async () => {
    const { order, heard, feed, welcome } = await staged({});
    await expect(order("move", { x: 1, z: 0 })).rejects.toMatchObject({ code: "not_ready" });
    await welcome();
    await order("throwOnShow");
    await feed((shard) => shard.frame({ shows: [replica(2)], changes: [change(replica(ME), { hp: 1 })] }, 1));
    expect(heard).toEqual([["ready"], ["show", 2], ["change", ME, "hp", 1, 100], ["threw", "entity 2"]]);
  });

  test("its movement step is the server's, over hills, boxes, jumps and the world's edge", async () => {
    const { order } = startPuppet();
    for (let seed = 1; seed <= 12; seed++) {
      const random = seeded(seed);
      const world = { min: { x: 0, z: 0 }, max: { x: 24, z: 24 } };
      const samples = Float32Array.from({ length: 81 }, () => random(0, 3));
      const field = new HeightField(stretchedAxis(0, 24, 9), stretchedAxis(0, 24, 9), samples, 1, 0);
      const bytes = new Terrain(field, world, 24).chunkBytes(0, 0, 0);
      const boxes = Array.from({ length: seed % 4 === 0 ? 0 : 12 }, () => {
        const [x, z, bottom] = [random(0, 22), random(0, 22), random(-3, 5)];
        return box(x, z, x + random(0.1, 4), z + random(0.1, 4), bottom, bottom + random(0.5, 4));
      });
      const rules = { world, gravity: seed % 3 ? 20 : 0, jumpSpeed: 8, maxSlope: seed % 2 ? 25 : 90, bodyRadius: 0.5 };
      const { body, steer } = scene({ ...rules, boxes, heightAt: readChunk(bytes).heightAt, at: { x: 12, z: 12 } });
      let heading = { x: 0, z: 0 };
      const steps = Array.from({ length: 300 }, (_, at) => {
        if (at % 10 === 0) heading = { x: Math.fround(random(-1, 1)), z: Math.fround(random(-1, 1)) };
        const step = { body: { ...body }, input: { ...heading, jump: random() < 0.15 }, seconds: random(0.01, 0.4) };
        return { ...step, after: { ...steer(step.input, step.seconds) } };
      });
      const walked = await order("walk", { rules, boxes, steps, hex: toHex(bytes) });
      const strays = ({ after }, at) =>
        Object.keys(after).some((key) => !(Math.abs(after[key] - walked[at][key]) < 1e-9));
      expect(steps.filter(strays), `seed ${seed}`).toEqual([]);
    }
  });
}
