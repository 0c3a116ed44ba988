import { expect, test } from "vitest";
import { borderland, pace, upTo, watch } from "../borderland.js";

test("shows, changes, moves and hides cross a border or a corner at most 2 ticks late", async () => {
  const kit = await borderland();
  const viewers = [
    await kit.enter("here", -30, -30),
    await kit.enter("side", 30, -30),
    await kit.enter("corner", 30, 30),
  ];
  expect(new Set(viewers.map(({ shard }) => shard)).size).toBe(3);
  const world = kit.worldOf(viewers[0].me.id);
  const wolf = world.spawn("wolf", { position: { x: -10, z: -10 } });
  const copies = () => viewers.map(({ entities }) => entities.get(wolf.id));
  await kit.step(3);
  expect(copies().map((copy) => copy?.state.hp)).toEqual([30, 30, 30]);
  wolf.state.hp = 5;
  wolf.setVelocity({ x: -3, z: 0 });
  await kit.step(3);
  for (const copy of copies()) expect(copy?.state.hp).toBe(5);
  // Halfway between two ticks, every shard has run the same one.
  await kit.advance(300 - (kit.elapsed % 200));
  for (const copy of copies()) {
    expect(copy?.position.x).toBeCloseTo(wolf.position.x, 1);
  }
  world.despawn(wolf);
  await kit.step(3);
  expect(copies()).toEqual([undefined, undefined, undefined]);
});

test("a write to a ghost throws, and says what to do instead", async () => {
  const kit = await borderland({ shards: 2 });
  const id = await kit.place("wolf", -10, 100);
  const other = kit.shards.find((shard) => shard !== kit.hostOf(id))?.world();
  const ghost = other?.get(id, "wolf");
  if (!other || !ghost) throw new Error("The other shard has no ghost.");
  const writes = [
    () => ghost.state.hp--,
    () => ghost.state.heard.push(1),
    () => ghost.teleport({ x: 0, z: 0 }),
    () => ghost.setVelocity({ x: 1, z: 0 }),
    () => ghost.after(1, "note", {}),
    () => other.despawn(ghost),
  ];
  for (const write of writes) expect(write).toThrow(/is a ghost.*world\.tell or world\.transact/);
  await expect(other.save(ghost)).rejects.toMatchObject({ code: "not_authority" });
});

test("private fields stay out of other clients' frames, on ghosts and through handoffs", async () => {
  const kit = await borderland();
  const ada = await kit.enter("ada", -5, 10);
  const others = [await kit.enter("west", -30, 30), await kit.enter("east", 30, 30)];
  const seen = watch(ada);
  pace(ada);
  for (const turn of upTo(20)) {
    await kit.step(3);
    await kit.until(() => kit.hostsOf(ada.me.id).length === 1);
    Object.assign(kit.player(ada).state, { diary: `dear diary ${turn}`, plot: `dark plot ${turn}`, hp: turn });
  }
  await kit.step(4);
  const text = (client: typeof ada) => Buffer.concat([...kit.frames(client)]).toString("latin1");
  expect(seen.shards.length).toBeGreaterThan(3);
  expect(ada.me.state.diary).toBe("dear diary 20");
  expect(text(ada)).not.toContain("dark plot");
  for (const other of others) {
    expect(other.entities.get(ada.me.id)?.state.hp).toBe(20);
    expect(text(other)).not.toMatch(/dear diary|dark plot/);
  }
});

test("visibility rules, overrides and groups hold across borders", async () => {
  const kit = await borderland({ logic: { visibleTo: (_, entity, viewer) => entity.state.hp < viewer.state.hp } });
  const [ada, far] = [await kit.enter("ada", 10, 100), await kit.enter("far", 800, -800)];
  const id = await kit.place("wolf", -10, 100);
  const after = async (change: () => unknown) => {
    change();
    await kit.step(3);
    return [ada.entities.has(id), far.entities.has(id)];
  };
  const wolf = kit.wolf(id);
  expect(await after(() => (wolf.visibility = "ruled"))).toEqual([true, false]);
  expect(await after(() => (wolf.state.hp = 200))).toEqual([false, false]);
  expect(await after(() => wolf.setVisibleTo(far.me.id, true))).toEqual([false, true]);
  expect(await after(() => wolf.setVisibleTo(far.me.id, undefined))).toEqual([false, false]);
  expect(await after(() => (wolf.visibility = "everywhere"))).toEqual([true, true]);
  expect(await after(() => (wolf.visibility = "nearby"))).toEqual([true, false]);
  const party = [wolf, kit.player(far)];
  expect(await after(() => party.map((each) => each.joinGroup("pack", { seeEachOther: true })))).toEqual([true, true]);
  expect(await after(() => wolf.leaveGroup("pack"))).toEqual([true, false]);
});

test("each audience of an event includes players on other shards, and only the right ones", async () => {
  const kit = await borderland();
  const [ada, far] = [await kit.enter("ada", 10, 10), await kit.enter("far", 800, -800)];
  const id = await kit.place("wolf", -10, -10);
  kit.player(far).joinGroup("guild");
  const seen = [ada, far].map(watch);
  const audiences = [
    { to: ada.me.id },
    { viewersOf: id },
    { near: { x: -10, z: -10 }, radius: 40 },
    { near: { x: -10, z: -10 }, radius: 5 },
    { group: "guild" },
    { except: ada.me.id },
    {},
  ];
  for (const [number, audience] of audiences.entries()) {
    kit.worldOf(id).emit("news", { number }, audience);
    await kit.step(3);
  }
  expect(seen.map(({ news }) => news)).toEqual([
    [0, 1, 2, 6],
    [4, 5, 6],
  ]);
});

test("a shot is judged by where its shooter drew a ghost, and the damage crosses the border", async () => {
  const kit = await borderland({
    network: { rttMs: 200 },
    logic: {
      commands: {
        act(world, me, { x, z }) {
          const ray = [
            { ...me.position, y: 1 },
            { x, y: 1, z },
          ] as const;
          const [drawn, now] = [world.raycast(...ray, { seenBy: me }), world.raycast(...ray, { except: me })];
          if (drawn?.entity?.isGhost && !now) world.tell(drawn.entity, "note", { number: 1 });
        },
      },
    },
  });
  const ada = await kit.enter("ada", -15, 100);
  const id = await kit.place("wolf", 15, 80);
  kit.wolf(id).setVelocity({ x: 0, z: 5 });
  for (const _ of upTo(120)) {
    ada.sample();
    await kit.advance(30);
  }
  const { x, z } = ada.sample().entities.get(id)?.position ?? { x: 0, z: 0 };
  await ada.call("act", { x, z });
  await kit.step(2);
  expect([...kit.wolf(id).state.heard]).toEqual([1]);
});

test("a projectile flies over a border, is seen from both sides, and hits once though its shooter leaves", async () => {
  const kit = await borderland({
    logic: { hit: (world, { target }) => void world.tell(target ?? 0, "note", { number: 1 }) },
  });
  const [ada, bob] = [await kit.enter("ada", -5, 100), await kit.enter("bob", 40, 110)];
  const id = await kit.place("wolf", 35, 100);
  const ends: number[] = [];
  for (const client of [ada, bob]) client.on("projectileEnd", (_, { hit }) => ends.push(hit));
  const flight = { origin: { x: -5, y: 1, z: 100 }, velocity: { x: 20, y: 0, z: 0 }, seconds: 3 };
  kit.worldOf(ada.me.id).launch({ type: "arrow", from: ada.me.id, ...flight });
  kit.player(ada).teleport({ x: 5, z: 90 });
  await kit.advance(4000);
  expect(ada.shard).toBe(bob.shard);
  expect([...kit.wolf(id).state.heard]).toEqual([1]);
  expect(ends).toEqual([id, id]);
});

test("while the store is away ghosts stand still and stay, and afterwards they catch up", async () => {
  const kit = await borderland();
  const ada = await kit.enter("ada", 10, 100);
  const id = await kit.place("wolf", -10, 80);
  kit.wolf(id).setVelocity({ x: 0, z: 2 });
  await kit.step(3);
  const seen = watch(ada);
  kit.outage(20_000);
  await kit.advance(3000);
  const halted = ada.entities.get(id)?.position;
  await kit.advance(16_000);
  expect(ada.entities.get(id)?.position).toEqual(halted);
  await kit.advance(5000);
  expect(ada.entities.get(id)?.position.z).toBeCloseTo(kit.wolf(id).position.z, 0);
  expect(seen.upsets).toEqual([]);
  expect((await kit.store.leases()).size).toBe(4);
});

test("news of a ghost that comes after the entity itself has come and gone leaves nothing behind", async () => {
  const kit = await borderland({ shards: 2 });
  const [ada, bob] = [await kit.enter("ada", 20, 100), await kit.enter("bob", -20, 100)];
  kit.backend.lostMessages = 1;
  const wolf = kit.worldOf(bob.me.id).spawn("wolf", { position: { x: -4, z: 100 } });
  await kit.step();
  wolf.teleport({ x: 9, z: 102 });
  await kit.until(() => kit.worldOf(ada.me.id).get(wolf.id)?.isGhost === false);
  kit.worldOf(ada.me.id).despawn(wolf.id);
  kit.backend.lostMessages = 0;
  await kit.advance(6000);
  expect([ada, bob].map(({ entities }) => entities.has(wolf.id))).toEqual([false, false]);
});
