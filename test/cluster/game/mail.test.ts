import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { withReplica } from "../replica.js";

const game = defineGame({
  entities: {
    player: entity({ gold: t.u32(), bag: t.list(t.string(), { max: 1 }) }),
    horse: entity({}, { persist: true }),
  },
  messages: { item: { name: t.string() }, gift: { gold: t.u32() }, horse: {} },
});
const ADA = "guest:ada";
const KEEP = { keep: true };

const fill = (world, self, { name }) => {
  self.state.gold += 1;
  world.spawn("horse", { position: self.position });
  self.state.bag.push(name);
};
const messages = {
  item: fill,
  gift: (_, self, { gold }) => {
    self.state.gold += gold;
  },
  horse: (world, self) => void world.spawn("horse", { position: self.position }),
};

async function post(options = {}, handlers = {}) {
  const kit = await testWorld(game, { logic: { messages: { ...messages, ...handlers } }, ...options });
  const send = (name, args, how = KEEP) => kit.settle(kit.world.send(ADA, name, args, how));
  const waiting = async () => (await kit.store.scan(`mail:${ADA}`)).size;
  return Object.assign(kit, { send, waiting });
}

test.each([
  ["throws", fill],
  ["is async and throws", async (...args) => fill(...args)],
  ["returns a transact that throws", (world, self, args) => world.transact([self], () => fill(world, self, args))],
  [
    "awaits a transact that throws",
    async (world, self, args) => {
      self.state.gold += 1;
      await world.transact([self], () => {
        world.spawn("horse", { position: self.position });
        self.state.bag.push(args.name);
      });
    },
  ],
])("mail whose handler %s waits, changes nothing, holds nothing up, and comes when it can", async (_, item) => {
  const kit = await post({ allowErrors: true }, { item });
  const ada = await kit.join("ada");
  for (const name of ["stick", "sword"]) await kit.send("item", { name });
  await kit.send("gift", { gold: 100 });
  await kit.advance(20_000);
  const holds = () => [[...ada.me.state.bag], ada.me.state.gold, kit.world.entities("horse").length];
  expect([...holds(), await kit.waiting()]).toEqual([["stick"], 101, 1, 1]);
  expect(kit.log.filter(({ level }) => level !== "info").map(({ message }) => message)).toEqual([
    "The messages.item hook failed",
    "Mail waits, because its handler failed",
  ]);

  kit.world.get(ada.me.id).state.bag.pop();
  await kit.advance(10_000);
  expect([...holds(), await kit.waiting()]).toEqual([["sword"], 102, 2, 0]);
});

test.each([
  ["spawns", (world, self) => world.spawn("horse", { position: self.position }), [0, 1, 0]],
  ["sends", (world) => void world.send(ADA, "gift", { gold: 1 }, KEEP), [1, 0, 0]],
  ["tells", (world, self) => world.tell(self, "gift", { gold: 1 }), [1, 0, 0]],
  ["transacts", (world) => void world.transact([], () => void world.send(ADA, "gift", { gold: 1 }, KEEP)), [1, 0, 0]],
  ["does nothing", () => {}, [0, 0, 1]],
])("a handler that awaits, %s and throws does not do so again and again", async (_, deed, outcome) => {
  const horse = async (world, self) => {
    await undefined;
    deed(world, self);
    throw new Error("No.");
  };
  const kit = await post({ allowErrors: true }, { horse });
  const ada = await kit.join("ada");
  await kit.send("horse", {});
  await kit.advance(20_000);
  expect([ada.me.state.gold, kit.world.entities("horse").length, await kit.waiting()]).toEqual(outcome);
});

test("what a failing handler despawned comes back, and no client notices", async () => {
  const seen = [];
  const item = (world) => {
    world.despawn(world.entities("horse")[0]);
    seen.push(world.entities("horse").length);
    throw new Error("No.");
  };
  const kit = await post({ allowErrors: true }, { item });
  const ada = await kit.join("ada");
  await kit.send("horse", {});
  await kit.step(2);
  ada.on("hide", () => seen.push("hide"));
  await kit.send("item", { name: "stick" });
  await kit.advance(3000);
  expect(new Set(seen)).toEqual(new Set([0]));
  expect([kit.world.entities("horse").length, ada.entities.size]).toEqual([1, 1]);
  expect((await kit.store.scan("entities")).size).toBe(2);
});

test("a hundred pieces that keep failing cost a bounded number of tries, and each gets its turn", async () => {
  let tries = 0;
  let wanted = "";
  const item = (_, self, { name }) => {
    tries++;
    if (name !== wanted) throw new Error("No.");
    self.state.bag.push(name);
  };
  const kit = await post({ allowErrors: true }, { item });
  await (await kit.join("ada")).close();
  for (let number = 0; number < 100; number++) await kit.send("item", { name: `${number}` });
  const ada = await kit.join("ada");
  await kit.advance(17_000);
  expect(tries).toBeLessThanOrEqual(160);
  wanted = "99";
  await kit.advance(45_000);
  expect([[...ada.me.state.bag], await kit.waiting()]).toEqual([["99"], 99]);
});

test("mail waits for a zone that has its handler", async () => {
  const kit = await post({ config: { zones: { town: {} } }, logic: { zones: { town: { messages } } } });
  const ada = await kit.join("ada");
  await kit.send("gift", { gold: 5 });
  await kit.advance(20_000);
  expect([ada.me.state.gold, await kit.waiting(), kit.log.filter(({ level }) => level === "warn").length]).toEqual([
    0, 1, 1,
  ]);
  kit.world.transfer(ada.me.id, "town", { x: 0, z: 0 });
  await kit.advance(1000);
  expect([ada.me.state.gold, await kit.waiting()]).toEqual([5, 0]);
});

test("whenever the shard crashes, mail and what its handler did are stored as one", async () => {
  const outcomes = new Set();
  for (let ms = 0; ms <= 60; ms += 4) {
    const kit = await post({ backend: { rttMs: 10 } });
    await kit.join("ada");
    await Promise.all([kit.send("horse", {}), kit.send("gift", { gold: 5 })]);
    await kit.advance(ms);
    kit.shards[0].crash();
    await kit.advance(100);
    outcomes.add((await kit.waiting()) > 0);
    await kit.addShard();
    const ada = await kit.join("ada");
    await kit.advance(1000);
    expect([ada.me.state.gold, kit.world.entities("horse").length, await kit.waiting()]).toEqual([5, 1, 0]);
  }
  expect(outcomes.size).toBe(2);
});

test("mail of which no shard was told reaches each online player within 10 s", async () => {
  const kit = await post();
  const clients = await Promise.all(Array.from({ length: 30 }, (_, number) => kit.join(`p${number}`)));
  const value = JSON.stringify({ format: 1, kind: "message", name: "gift", args: { gold: 1 }, from: 0 });
  for (let round = 1; round <= 5; round++) {
    const puts = clients.map(({ me }) => ({
      op: "put",
      table: `mail:guest:${me.name}`,
      key: `${round}`,
      owner: "",
      value,
    }));
    await kit.store.join(`sender${round}`);
    await kit.store.write(`sender${round}`, 1, [puts]);
    await kit.advance(9300);
    expect(clients.map(({ me }) => me.state.gold)).toEqual(clients.map(() => round));
  }
});

test.each([
  ["the delivery", false, "stays"],
  ["the send and the delivery", true, "stays"],
  ["the delivery", false, "crosses the border"],
  ["the send and the delivery", true, "logs out and in"],
  ["the send", true, "is offline"],
])("a failover loses %s (%s), and the player %s: she gets it once", async (_, losesSend, then) => {
  for (const phase of [0, 130, 260, 390]) {
    const kit = await post({ shards: 0, seed: phase + 1, backend: { rttMs: 2, jitterMs: 2 } });
    const failOver = await withReplica(kit);
    await Promise.all([kit.addShard(), kit.addShard()]);
    let ada = await kit.join("ada");
    const player = () =>
      kit.shards
        .find(({ name }) => name === ada.shard)
        .world()
        .get(ada.me.id);
    player().teleport({ x: -500, z: 100 });
    await kit.advance(3000 + phase);
    const other = kit.shards.find(({ name }) => name !== ada.shard).world();
    if (then === "is offline") await ada.close();
    await kit.advance(10);
    const before = kit.elapsed;
    await kit.settle(other.send(ADA, "gift", { gold: 100 }, KEEP));
    const keptUpTo = losesSend ? before : kit.elapsed;
    await kit.advance(100);
    if (then === "crosses the border") player().teleport({ x: 500, z: 100 });
    if (then === "logs out and in") await ada.close();
    await kit.advance(then === "stays" ? 0 : 500);
    failOver(kit.elapsed - keptUpTo);
    await kit.settle(other.send(ADA, "gift", { gold: 1 }, KEEP));
    await kit.advance(6000);
    if (!ada.connected) ada = await kit.join("ada");
    await kit.advance(10_000);
    expect([ada.me.state.gold, await kit.waiting()], `phase ${phase}`).toEqual([101, 0]);
  }
});

test("a player's record forgets the keys of old mail", async () => {
  const kit = await post();
  await kit.join("ada");
  await kit.send("gift", { gold: 5 });
  const remembered = async () => JSON.parse((await kit.store.read("entities", [`player:${ADA}`]))[0].value).delivered;
  await kit.advance(30_000);
  expect(await remembered()).toHaveLength(1);
  await kit.advance(45_000);
  expect(await remembered()).toBeUndefined();
});
