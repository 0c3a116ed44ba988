import { expect, test } from "vitest";
import { Obstacles } from "../../../src/movement/boxes.js";
import { Physics } from "../../../src/movement/physics.js";
import { flatTerrain } from "../../../src/terrain/terrain.js";
import { ack, change, event, ME, RULES, replica, reply, stage, TICK_MS, WORLD } from "../scripted-shard.js";

const terrain = flatTerrain(WORLD, 64);
const WALL = { minX: 6, minY: -1e9, minZ: -50, maxX: 7, maxY: 1e9, maxZ: 50 };
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

/** The timing rule of docs/protocol.md at its plainest, with a wall, and a wolf that runs in a circle at 5 m/s. */
function walkingScene(network) {
  const wall = { min: { x: WALL.minX, z: WALL.minZ }, max: { x: WALL.maxX, z: WALL.maxZ } };
  const physics = new Physics(RULES, terrain, new Obstacles([wall]));
  const { body } = ack();
  const wolfAt = (tick) => ({ x: 10 * Math.cos(tick / 10), z: 10 * Math.sin(tick / 10), tick });
  const queue = [];
  let notices = [];
  let input = { x: 0, z: 0 };
  let ticked = 0;
  const scene = stage({
    ...network,
    onHello: (peer) => peer.welcome({}, { shows: [replica(2, wolfAt(ticked))] }),
    onRequest(_, request) {
      const now = scene.clock.now();
      if (request.kind === "input") {
        queue.push({ ...request, time: Math.max(request.time, ticked * TICK_MS), earlyMs: request.time - now });
      } else
        notices.push(
          reply(request.number, { ground: terrain.chunkBytes(0, 0, 0), obstacles: [WALL] }, "$surroundings"),
        );
    },
  });
  const tick = () => {
    let at = ticked++ * TICK_MS;
    let acks = [];
    while (queue[0]?.time <= ticked * TICK_MS) {
      physics.step(body, input, (queue[0].time - at) / 1000);
      input = queue.shift();
      at = input.time;
      acks = [input];
    }
    physics.step(body, input, (ticked * TICK_MS - at) / 1000);
    const moves = [replica(ME, { ...body, tick: ticked }), replica(2, wolfAt(ticked))];
    const [peer] = scene.peers;
    if (peer?.of("hello").length) peer.frame({ moves, notices, acks: acks.map((each) => ack(body, each)) }, ticked);
    notices = [];
    scene.clock.after(TICK_MS, tick);
  };
  scene.clock.after(TICK_MS, tick);
  return { scene, body, wolfAt };
}

test.each([1, 2, 3, 4, 5])("at 150 ms with 30 ms of jitter nobody jumps (seed %i)", async (seed) => {
  const { scene, body, wolfAt } = walkingScene({ rttMs: 150, jitterMs: 30, seed });
  const client = await scene.connect();
  client.sample();
  await scene.advance(1000);
  let last = client.sample();
  let touchedWall = false;
  for (let frame = 0; frame < 1900; frame++) {
    const heading = frame < 200 ? 1.3 : Math.floor(frame / 23) * 2.4 + Math.sin(frame / 9);
    client.move(frame < 1800 ? { x: Math.sin(heading), z: Math.cos(heading) } : { x: 0, z: 0 });
    await scene.advance(16);
    const next = client.sample();
    expect(next.me.correction).toBeLessThan(0.05);
    expect(apart(next.me.position, last.me.position)).toBeLessThan(0.1);
    if (frame === 0) expect(next.me.position.x).toBeGreaterThan(0.05);
    const wolf = next.entities.get(2).position;
    expect(apart(wolf, last.entities.get(2).position)).toBeLessThan(0.1);
    if (frame > 60) expect(apart(wolf, { ...wolfAt(next.timeMs / TICK_MS), y: 0 })).toBeLessThan(0.05);
    touchedWall ||= next.me.position.x > 5.4;
    last = next;
  }
  expect(touchedWall).toBe(true);
  expect(apart(last.me.position, body)).toBeLessThan(0.001);
  expect(Math.abs(client.now * 1000 - scene.clock.now())).toBeLessThan(16);
  expect(client.rttMs).toBeGreaterThanOrEqual(150);
  expect(client.rttMs).toBeLessThanOrEqual(210);
});

async function watching(wolf, fields = {}) {
  const scene = stage({ onHello: (peer) => peer.welcome(fields, { shows: [wolf] }), onRequest() {} });
  const client = await scene.connect();
  client.sample();
  return { ...scene, client, peer: scene.peers[0], pose: () => client.sample().entities.get(2) };
}

test("after a long stillness, yaw and quaternions take the short way over one tick", async () => {
  const wolf = replica(2, { yaw: 3 });
  const { peer, advance, pose } = await watching(wolf);
  await advance(1800);
  const tilt = { x: -Math.SQRT1_2, y: 0, z: 0, w: -Math.SQRT1_2 };
  pose();
  peer.frame({ moves: [replica(2, { x: 1, yaw: -3, tick: 9 })], changes: [change(wolf, { tilt })] });
  await advance(100);
  expect(pose().position.x).toBeCloseTo(0.5);
  expect(Math.abs(pose().yaw)).toBeCloseTo(Math.PI);
  expect(pose().quaternions.tilt.x).toBeCloseTo(Math.sin(Math.PI / 8));
});

test("extrapolation is bounded, and a warp snaps", async () => {
  const { peer, advance, pose } = await watching(replica(2, { vx: 4 }));
  await advance(2000);
  expect(pose().position.x).toBeCloseTo(1);
  peer.frame({ warps: [replica(2, { z: 3, tick: 10 })] });
  const seen = new Set();
  for (let frame = 0; frame < 20; frame++) {
    await advance(16);
    seen.add(pose().position.z);
  }
  expect([...seen]).toEqual([0, 3]);
});

test("drawing stays finite between a restarted server's welcome and its first frame", async () => {
  const { client, peer, advance } = await watching(replica(2, { x: 3 }));
  await advance(5000);
  peer.frame = () => {};
  peer.welcome({ serverTime: 0 });
  await advance();
  expect(client.sample().entities.get(2).position.x).toBe(3);
  expect(client.sample().timeMs).toBe(-TICK_MS);
});

test("a call carries the time that was last drawn", async () => {
  const { client, peer, advance } = await watching(replica(2));
  await advance(530);
  const { timeMs } = client.sample();
  client.call("add", {}).catch(() => {});
  await advance();
  expect([timeMs, peer.of("call").at(-1).viewTime]).toEqual([330, 330]);
});

test("a projectile is flown, and ends once", async () => {
  const { client, peer, advance } = await watching(replica(2));
  const seen = [];
  client.on("projectile", ({ type }) => seen.push(type));
  client.on("projectileEnd", (_, { hit }) => seen.push(hit));
  const origin = { x: 0, y: 9, z: 0 };
  const flight = { id: 5, type: "spear", owner: ME, origin, velocity: { x: 10, y: 0, z: 0 }, gravity: 8 };
  const launch = event("$projectile", { ...flight, startMs: 0, seconds: 2 });
  peer.frame({ notices: [launch, launch] });
  await advance(700);
  expect(client.sample().projectiles.get(5).position).toEqual({ x: 5, y: 8, z: 0 });
  peer.frame({ notices: [event("$projectileEnd", { id: 5, timeMs: 600, position: origin, hit: 2 })] });
  await advance(3000);
  peer.frame();
  await advance();
  expect([client.sample().projectiles.size, seen]).toEqual([0, ["spear", 2]]);
});

test("reports go at most once a tick, after 0.1 m, and a correction starts a new epoch", async () => {
  const { client, peer, advance } = await watching(replica(2), { mode: "reported" });
  client.report({ x: 0.09, z: 0 }, 0);
  await advance(400);
  expect(peer.of("report")).toEqual([]);
  for (let frame = 1; frame <= 50; frame++) {
    client.report({ x: frame / 8, z: 0 }, 0);
    await advance(20);
  }
  expect(peer.of("report").map(({ at }) => at)).toEqual([400, 600, 800, 1000, 1200, 1400]);
  const corrections = [];
  client.on("correct", (_, { x }) => corrections.push(x));
  peer.frame({ warps: [replica(ME, { x: 2, tick: 7 })], acks: [ack({ x: 2 }, { epoch: 1, sequence: 6 })] });
  await advance(200);
  client.move({ x: 0, z: 1 });
  await advance(1000);
  expect(corrections).toEqual([2]);
  expect(peer.of("report").at(-1)).toMatchObject({ epoch: 1, x: 2, y: undefined, z: expect.closeTo(5) });
});
