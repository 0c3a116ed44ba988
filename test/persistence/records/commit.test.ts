import fc from "fast-check";
import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";

const game = defineGame({
  entities: {
    player: entity({ gold: t.u32(100) }),
    horse: entity({ tricks: t.list(t.u8(), { max: 50 }) }, { persist: true }),
  },
  records: { guild: { bank: t.u32() } },
  messages: { gift: { gold: t.u32() } },
  events: { news: {} },
});
const logic = {
  messages: {
    gift: (_, self, { gold }) => {
      self.state.gold += gold;
    },
  },
};
const config = { zones: { island: {}, arena: { instanced: true, openToClients: true } } };
const quietly = (promise) => void promise.catch(() => {});

/** Everything that game code can do, each to be seen in `observe`. */
const DEEDS = {
  pay: ({ me }) => me.state.gold--,
  changeAnother: ({ horse }) => horse.state.tricks.push(1),
  spawn: ({ world }) => world.spawn("horse", { position: { x: 1, z: 1 } }),
  despawn: ({ world, horse }) => world.despawn(horse),
  teleport: ({ horse }) => horse.teleport({ x: 900, z: 900 }),
  push: ({ horse }) => horse.setVelocity({ x: 1, z: 0 }),
  walk: ({ horse }) => horse.moveTo({ x: 4, z: 2 }),
  hide: ({ horse, me }) => horse.setVisibleTo(me, false),
  send: ({ world }) => quietly(world.send("guest:bob", "gift", { gold: 1 })),
  sendKept: ({ world }) => quietly(world.send("guest:bob", "gift", { gold: 10 }, { keep: true })),
  tell: ({ world, bob }) => world.tell(bob, "gift", { gold: 100 }),
  timer: ({ bob }) => bob.after(0.5, "gift", { gold: 1000 }),
  emit: ({ world }) => world.emit("news", {}),
  shout: ({ world }) => world.emit("news", {}, { everyone: true }),
  whisper: ({ world, bob }) => world.emit("news", {}, { to: bob }),
  launch: ({ world, me }) =>
    world.launch({ type: "arrow", from: me, origin: { x: 0, y: 9, z: 0 }, velocity: { x: 1, y: 0, z: 0 }, seconds: 1 }),
  transfer: ({ world, me }) => world.transfer(me, "island", { x: 5, z: 5 }),
  kick: ({ world, bob }) => world.kick(bob),
  record: ({ world }) => quietly(world.records.update("guild", "g", (guild) => guild.bank++)),
  forget: ({ world }) => void world.records.delete("guild", "old"),
  sendOnce: ({ world }) => void world.send("guest:bob", "gift", { gold: 3 }, { keep: true, once: "order" }),
  room: ({ world }) => quietly(world.rooms.create({ zone: "arena" })),
  save: ({ world, bob }) => {
    bob.state.gold += 7;
    quietly(world.save(bob));
  },
  transact: ({ world, bob }) => quietly(world.transact([bob], (inner) => (inner.state.gold += 20))),
};

async function observe(act) {
  const kit = await testWorld(game, { logic, config });
  const [ada, bob] = [await kit.join("ada"), await kit.join("bob")];
  const world = kit.shards[0].boot.shard.world();
  const horse = world.spawn("horse", { position: { x: 2, z: 2 } });
  await kit.settle(world.records.update("guild", "old", () => {}));
  await kit.advance(2000);
  const heard = [];
  for (const client of [ada, bob]) {
    client.onEvent("news", () => heard.push("news"));
    for (const event of ["show", "hide", "projectile", "close", "zone"]) client.on(event, () => heard.push(event));
  }
  heard.length = 0;
  await kit.settle(act({ world, horse, me: world.get(ada.me.id), bob: world.get(bob.me.id) }));
  await kit.advance(3000);
  const stored = [...(await kit.store.scan("entities")).values()].map(({ value }) => {
    const { zone, position, state, timers } = JSON.parse(value);
    return { zone, position, state, timers };
  });
  const rows = await Promise.all(["records:guild", "rooms", "mail:guest:bob"].map((table) => kit.store.scan(table)));
  return { heard, stored, gold: [ada.me.state.gold, bob.me.state.gold], rows: rows.map(({ size }) => size) };
}

const inTransact = (deeds, fails) => (cast) =>
  cast.world
    .transact([cast.me], () => {
      for (const deed of deeds) DEEDS[deed](cast);
      if (fails) throw new Error("No.");
    })
    .catch((error) => expect([fails, error.message]).toEqual([true, "No."]));

const nothing = await observe(async () => {});

test.each(Object.keys(DEEDS))("%s inside a transact happens only if that commits", async (deed) => {
  expect(await observe(inTransact([deed], true))).toEqual(nothing);
  expect(await observe(inTransact([deed], false))).not.toEqual(nothing);
});

test("a transact that throws leaves no trace, whatever it did and in whatever order", async () => {
  const deeds = fc.array(fc.constantFrom(...Object.keys(DEEDS)), { minLength: 2, maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(deeds, async (done) => void expect(await observe(inTransact(done, true))).toEqual(nothing)),
    { seed: 1, numRuns: 40 },
  );
});

const shot = { origin: { x: 0, y: 9, z: 0 }, velocity: { x: 1, y: 0, z: 0 }, seconds: 1 };

test.each([
  ["a shot's type", ({ world, me }) => world.launch({ ...shot, from: me, type: 7 })],
  ["a send's once", ({ world }) => void world.send("guest:bob", "gift", { gold: 1 }, { keep: true, once: 7 })],
  ["a send's character", ({ world }) => void world.send(undefined, "gift", { gold: 1 }, { keep: true })],
])("a mistake in %s fails the whole transact, so nothing is paid for it", async (_, slip) => {
  const act = (cast) =>
    expect(cast.world.transact([cast.me], () => [DEEDS.pay(cast), slip(cast)])).rejects.toMatchObject({
      code: "invalid_value",
    });
  expect(await observe((cast) => Promise.resolve(act(cast)))).toEqual(nothing);
});

test("a spawner that is declared in a transact which throws makes nothing", async () => {
  const populate = (world) => {
    const declare = () => {
      world.spawner("herd", { type: "horse", position: { x: 1, z: 1 } });
      throw new Error("No.");
    };
    quietly(world.transact([], declare));
  };
  const kit = await testWorld(game, { logic: { populate } });
  await kit.advance(3000);
  expect(kit.world.entities("horse")).toEqual([]);
});

test("an inner transact that throws is undone alone", async () => {
  const { gold } = await observe(({ world, me, bob }) =>
    world.transact([me], () => {
      me.state.gold = 1;
      quietly(
        world.transact([me, bob], () => {
          me.state.gold = bob.state.gold = 2;
          throw new Error("No.");
        }),
      );
    }),
  );
  expect(gold).toEqual([1, 100]);
});

test("a transact that throws leaves its room as it was", async () => {
  const kit = await testWorld(game, { config });
  const ada = await kit.join("ada");
  const { id } = await ada.rooms.create({ zone: "arena", properties: { score: 1 } });
  const world = kit.shards[0].world(id);
  const failing = world.transact([ada.me.id], (me) => {
    world.room.setProperties({ score: 2 });
    world.room.setPlayerProperties(me, { won: true });
    world.room.update({ open: false });
    world.rooms.leave(me);
    world.room.dispose();
    throw new Error("No.");
  });
  await expect(failing).rejects.toThrow("No.");
  await kit.advance(2000);
  for (const room of [world.room, ada.rooms.current])
    expect([room.properties, room.players[0].properties, room.open]).toEqual([{ score: 1 }, {}, true]);
});

test("whenever the shard crashes, a payment, its mail and what it spawned are stored as one", async () => {
  const outcomes = new Set();
  for (let ms = 0; ms <= 12; ms += 2) {
    const kit = await testWorld(game, { logic, backend: { rttMs: 10 } });
    await (await kit.join("bob")).close();
    const ada = await kit.join("ada");
    await kit.advance(1995);
    const world = kit.shards[0].boot.shard.world();
    const pay = (me) => {
      me.state.gold -= 30;
      quietly(world.send("guest:bob", "gift", { gold: 30 }, { keep: true }));
      world.spawn("horse", { position: me.position });
    };
    quietly(world.transact([ada.me.id], pay));
    if (ms > 0) await kit.advance(ms);
    kit.shards[0].crash();
    await kit.addShard();
    const clients = [await kit.join("ada"), await kit.join("bob")];
    await kit.advance(1000);
    outcomes.add([...clients.map(({ me }) => me.state.gold), kit.world.entities("horse").length].join());
  }
  expect([...outcomes].sort()).toEqual(["100,100,0", "70,130,1"]);
});

test("kept mail inside a transact reports a character who does not exist, and leaves no row", async () => {
  const kit = await testWorld(game, { logic });
  const ada = await kit.join("ada");
  let sent: Promise<boolean>;
  await kit.world.transact([ada.me.id], () => {
    sent = kit.world.send("guest:nobody", "gift", { gold: 1 }, { keep: true });
  });
  expect(await kit.settle(sent)).toBe(false);
  await kit.step();
  expect((await kit.store.scan("mail:guest:nobody")).size).toBe(0);
});

test("another shard hears a transact's tell only once the transact is stored", async () => {
  let slow = false;
  const wrapStore = (store) => ({
    ...store,
    write: (...args) => (slow && args[0].startsWith(ada.shard) ? new Promise(() => {}) : store.write(...args)),
  });
  const kit = await testWorld(game, { logic, shards: 2, wrapStore });
  const [ada, bob] = [await kit.join("ada"), await kit.join("bob")];
  const worldOf = (client) => kit.shards.find(({ name }) => name === client.shard).boot.shard.world();
  worldOf(ada).get(ada.me.id).teleport({ x: -10, z: 100 });
  worldOf(bob).get(bob.me.id).teleport({ x: 10, z: 100 });
  await kit.advance(3000);
  expect(ada.shard).not.toBe(bob.shard);
  const world = worldOf(ada);
  const give = () => quietly(world.transact([ada.me.id], () => world.tell(bob.me.id, "gift", { gold: 1 })));
  give();
  await kit.advance(1000);
  slow = true;
  give();
  await kit.advance(1500);
  expect(bob.me.state.gold).toBe(101);
});
