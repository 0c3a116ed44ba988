import { expect, test } from "vitest";
import { ChunkGrid, type Member } from "../../../src/aoi/chunk-grid.js";
import { readFrame } from "../../../src/protocol/frame-reader.js";
import { at, scene } from "../scene.js";

test("a teleport beside an idle player shows both, and one onto the same spot shows nothing", async () => {
  const { enter, step } = await scene();
  const [ada, bob] = [await enter("ada", 500), await enter("bob")];
  ada.player.teleport({ x: 11, z: 10 });
  await step();
  expect([ada.news(), bob.news()]).toEqual([["show bob"], ["show ada"]]);
  ada.player.teleport(ada.player.position);
  await step(2);
  expect([ada.news(), bob.news()]).toEqual([[], []]);
});

test("five who join one chunk in one tick are each shown the other four, once", async () => {
  const { enter, step, frames } = await scene();
  const names = ["a", "b", "c", "d", "e"];
  const clients = await Promise.all(names.map((name) => enter(name)));
  expect(new Set(clients.map((client) => client.tick)).size).toBe(1);
  await step(3);
  for (const client of clients) {
    expect(client.news().sort()).toEqual(names.filter((name) => name !== client.me.name).map((name) => `show ${name}`));
    expect(frames(client).flatMap((frame) => readFrame(frame).update?.shows ?? [])).toHaveLength(5);
  }
});

test("a player who sends nothing is told of a despawn on the next tick", async () => {
  const { enter, step, world } = await scene();
  const wolf = world.spawn("wolf", at(12));
  const ada = await enter("ada");
  await step(3);
  world.despawn(wolf);
  await step();
  expect(ada.news()).toEqual(["show wolf", "hide wolf"]);
  expect(() => wolf.teleport({ x: 0, z: 0 })).toThrow(expect.objectContaining({ code: "entity_gone" }));
});

test("a player who stands still for 50 ticks causes only empty heartbeats", async () => {
  const { enter, step, tap } = await scene();
  const [ada] = [await enter("ada"), await enter("bob")];
  const since = tap(ada);
  await step(50);
  expect(ada.news()).toEqual(["show bob"]);
  expect(since()).toHaveLength(5);
  for (const { shows, hides, moves, warps, changes } of since())
    expect(shows.length + hides.length + moves.length + warps.length + changes.length).toBe(0);
});

test("a player teleported 50 chunks is never hidden from itself", async () => {
  const { enter, step, tap } = await scene({ config: { world: { max: { x: 4000, z: 100 } } } });
  const ada = await enter("ada");
  const since = tap(ada);
  ada.player.teleport({ x: 10 + 50 * 64, z: 10 });
  await step();
  expect(ada.me.position).toEqual({ x: 3210, y: 0, z: 10 });
  expect(since()).toMatchObject([{ hides: [], shows: [] }]);
});

test("walking up to an entity that has never changed shows every field", async () => {
  const { enter, until, world } = await scene();
  const { id } = world.spawn("wolf", { ...at(130), name: "Fang", yaw: Math.PI / 2 });
  const ada = await enter("ada", 60);
  expect(ada.entities.size).toBe(0);
  ada.move({ x: 1, z: 0 });
  await until(() => ada.entities.has(id));
  expect(JSON.parse(JSON.stringify(ada.entities.get(id)))).toEqual({
    id,
    type: "wolf",
    name: "Fang",
    owner: 0,
    position: { x: 130, y: 0, z: 10 },
    velocity: { x: 0, y: 0, z: 0 },
    yaw: Math.PI / 2,
    animation: "idle",
    state: { hp: 30 },
  });
});

test("with a slow store, the welcome and the first view still come before any update", async () => {
  const { enter, frames, world, backend } = await scene({
    logic: {
      tick(world) {
        for (const wolf of world.entities("wolf")) wolf.state.hp++;
        world.emit("say", { text: "busy" });
      },
    },
  });
  for (let count = 0; count < 10; count++) world.spawn("wolf", at(count)).setVelocity({ x: 0, z: 1 });
  backend.rttMs = 700;
  const [welcome, first] = frames(await enter("ada"))
    .map(readFrame)
    .filter((frame) => frame.welcome ?? frame.update);
  expect(welcome.welcome).toBeDefined();
  expect(first.update).toMatchObject({ fresh: true, moves: [], warps: [], shows: { length: 11 } });
});

test("a move and a despawn in one tick is only a hide; a spawn and a despawn is nothing", async () => {
  const { enter, step, tap, world } = await scene();
  const wolf = world.spawn("wolf", at(12));
  const ada = await enter("ada");
  const since = tap(ada);
  wolf.teleport({ x: 70, z: 10 });
  wolf.state.hp = 1;
  world.despawn(wolf);
  await step();
  world.despawn(world.spawn("wolf", at(12)));
  await step();
  expect(since()).toMatchObject([{ hides: { length: 1 }, shows: [], moves: [], warps: [], changes: { length: 0 } }]);
});

test("a player may log out in the very tick that another leaves its view", async () => {
  const { enter, step, world } = await scene({
    logic: { leave: (world) => world.get(bob.me.id)?.teleport({ x: 500, z: 0 }) },
  });
  const [ada, bob] = [await enter("ada"), await enter("bob")];
  ada.player.joinGroup("party");
  await ada.close();
  await step();
  expect(bob.news()).toEqual(["show ada", "hide ada"]);
  expect([world.get(ada.me.id), world.near({ x: 10, z: 10 }, 200), world.members("party")]).toEqual([
    undefined,
    [],
    [],
  ]);
  expect(world.entities("player").map(({ name }) => name)).toEqual(["bob"]);
});

test("when one joins ten idle players, each of the ten gets one show and nothing else", async () => {
  const { enter, step, tap } = await scene();
  const idle = await Promise.all(Array.from({ length: 10 }, (_, n) => enter(`idle ${n}`)));
  const taps = idle.map(tap);
  await enter("ada");
  await step(3);
  for (const since of taps) {
    expect(since()).toMatchObject([{ shows: { length: 1 }, hides: [], moves: [], warps: [], changes: { length: 0 } }]);
  }
});

test("pacing along a chunk's edge causes no show or hide", async () => {
  const { enter, step, world } = await scene();
  const wolf = world.spawn("wolf", at(127));
  const ada = await enter("ada");
  for (const x of [129.9, 126, 129, 127]) {
    wolf.teleport({ x, z: 10 });
    await step();
  }
  expect(ada.news()).toEqual(["show wolf"]);
});

test("chunks are freed once everything has moved through them and gone", () => {
  interface Thing extends Member<Thing> {}
  const grid = new ChunkGrid<Thing>({ chunkSize: 4, radius: 1, hysteresis: 1 }, () => {});
  const things = Array.from({ length: 100 }, (_, n): Thing => ({ isPlayer: n % 2 === 0, ...NOWHERE }));
  for (let tick = 0; tick < 10; tick++) {
    for (const [n, thing] of things.entries()) grid.locate(thing, n * tick - 200, tick * 3);
    grid.settle();
    expect(grid.size).toBe(new Set(things.map((thing) => thing.chunk)).size);
  }
  for (const thing of things) grid.remove(thing);
  grid.settle();
  expect(grid.size).toBe(0);
});

const NOWHERE = { chunk: undefined, shownChunk: undefined, anchor: undefined };

test("a shard's frames read the same at offsets 0 to 7 of a larger buffer", async () => {
  const { enter, step, frames, world } = await scene();
  const wolf = world.spawn("wolf", at(12));
  const ada = await enter("ada");
  ada.move({ x: 1, z: 0 });
  ada.player.state.gold = 5;
  wolf.teleport({ x: 20, z: 0 });
  world.emit("say", { text: "" });
  await step(2);
  world.despawn(wolf);
  await ada.close();
  for (const frame of frames(ada)) {
    const read = (bytes: Uint8Array) => {
      const { welcome, ...rest } = readFrame(bytes);
      return { ...rest, welcome: welcome && { ...welcome, catalog: welcome.catalog.entities.list.map((e) => e.name) } };
    };
    for (let offset = 0; offset < 8; offset++) {
      const larger = new Uint8Array(frame.length + 16).fill(0xee);
      larger.set(frame, offset);
      expect(read(larger.subarray(offset, offset + frame.length))).toEqual(read(Uint8Array.from(frame)));
    }
  }
});
