import { defineGame, entity, NinegridError, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { withReplica } from "../../cluster/replica.js";

const game = defineGame({
  entities: { player: entity({ gold: t.u32(100), swords: t.u8() }) },
  records: {
    guild: { bank: t.u32(), log: t.list(t.string(), { max: 9 }) },
    lot: { price: t.u32(), seller: t.string() },
  },
  messages: { paid: { gold: t.u32() } },
  commands: { deposit: { args: { gold: t.u32() } }, buy: { errors: ["sold"] }, swap: { args: { back: t.bool() } } },
});

const logic = {
  join: (_, me, { params }) => void (params.x && me.teleport({ x: Number(params.x), z: Number(params.z) })),
  messages: {
    paid(_, self, { gold }) {
      self.state.gold += gold;
    },
  },
  commands: {
    deposit: (world, me, { gold }) =>
      world.transact([me, world.records.ref("guild", "g")], (mine, guild) => {
        guild.state.bank += gold;
        mine.state.gold -= gold;
      }),
    buy: (world, me) =>
      world.transact([me, world.records.ref("lot", "sword")], (buyer, lot) => {
        if (lot.isNew) throw new NinegridError("sold");
        buyer.state.gold -= lot.state.price;
        buyer.state.swords++;
        void world.send(lot.state.seller, "paid", { gold: lot.state.price }, { keep: true });
        lot.delete();
      }),
    swap: (world, _, { back }) =>
      world.transact(
        (back ? ["b", "a"] : ["a", "b"]).map((key) => world.records.ref("guild", key)),
        (from, to) => {
          from.state.bank++;
          to.state.bank++;
        },
      ),
  },
};

async function market(options = {}) {
  const kit = await testWorld(game, { logic, backend: { rttMs: 2, jitterMs: 2 }, ...options });
  const corners = [
    [-500, -500],
    [500, -500],
    [500, 500],
    [-500, 500],
  ];
  return Object.assign(kit, {
    get: (type, key) => kit.settle(kit.world.records.get(type, key)),
    list: (seller) =>
      kit.settle(kit.world.records.update("lot", "sword", (lot) => Object.assign(lot, { price: 30, seller }))),
    async crowd(count) {
      const enter = (_, index) =>
        kit.join(`p${index}`, { params: { x: `${corners[index % 4][0]}`, z: `${corners[index % 4][1]}` } });
      const clients = await Promise.all(Array.from({ length: count }, enter));
      await kit.advance(2000);
      return clients;
    },
  });
}
const codeOf = (promise) =>
  promise.then(
    () => "ok",
    ({ code }) => code,
  );

test("a record has a key, state and isNew, and a new one that is left unchanged is not stored", async () => {
  const kit = await market();
  const { world } = kit;
  const guild = world.records.ref("guild", "g");
  const look = () => world.transact([guild], ({ key, state, isNew }) => [key, state.bank, isNew]);
  expect([await look(), await kit.get("guild", "g")]).toEqual([["g", 0, true], undefined]);
  let kept: { state: { bank: number } };
  await world.transact([guild, guild], (one, same) => {
    one.state.log.push("founded");
    same.state.bank += 5;
    kept = one;
  });
  expect([await look(), await kit.get("guild", "g")]).toEqual([["g", 5, false], { bank: 5, log: ["founded"] }]);
  expect(() => kept.state.bank++).toThrow("only inside its transact");
  await world.transact([guild], (record) => record.delete());
  expect(await look()).toEqual(["g", 0, true]);
  expect(() => world.records.ref("clan", "g")).toThrow('no record "clan"');
  await kit.step();
  expect((await kit.store.scan("record-locks")).size).toBe(0);
});

test("a throw undoes the record and the entity, and not the deposits beside it", async () => {
  const kit = await market({ allowErrors: true });
  const clients = await kit.crowd(3);
  const outcomes = await Promise.all(
    [10, 500, 20].map((gold, index) => codeOf(clients[index].call("deposit", { gold }))),
  );
  expect(outcomes).toEqual(["ok", "hook_failed", "ok"]);
  expect([(await kit.get("guild", "g")).bank, ...clients.map(({ me }) => me.state.gold)]).toEqual([30, 90, 100, 80]);
});

test("an inner transact that throws takes back what it did to the outer one's record", async () => {
  const kit = await market();
  const [ada] = await kit.crowd(1);
  const { world } = kit;
  await world.transact([world.records.ref("guild", "g")], (guild) => {
    guild.state.log.push("outer");
    const overdraw = (me) => {
      guild.state.bank += 500;
      guild.state.log.push("inner");
      guild.delete();
      me.state.gold -= 500;
    };
    void codeOf(world.transact([ada.me.id], overdraw));
  });
  expect(await kit.get("guild", "g")).toEqual({ bank: 0, log: ["outer"] });
});

test("60 players on 3 shards deposit at once, beside records.update, and the sum is exact", async () => {
  const kit = await market({ shards: 3 });
  const clients = await kit.crowd(60);
  expect(new Set(clients.map(({ shard }) => shard)).size).toBe(3);
  const began = kit.elapsed;
  const deposits = clients.flatMap((client) => [1, 2, 3].map((gold) => client.call("deposit", { gold })));
  const interest = kit.shards.flatMap((shard) =>
    Array.from({ length: 10 }, () => shard.world().records.update("guild", "g", (guild) => (guild.bank += 1000))),
  );
  await kit.settle(Promise.all([...deposits, ...interest]));
  expect(kit.elapsed - began).toBeLessThan(2000);
  expect([(await kit.get("guild", "g")).bank, new Set(clients.map(({ me }) => me.state.gold))]).toEqual([
    30_360,
    new Set([94]),
  ]);
});

test("of 100 who buy one lot, exactly one gets it, and the seller is paid once", async () => {
  const kit = await market({ shards: 3 });
  const [seller, ...buyers] = await kit.crowd(101);
  await kit.list("guest:p0");
  const outcomes = await Promise.all(buyers.map((buyer) => codeOf(buyer.call("buy"))));
  await kit.step(2);
  expect(outcomes.sort()).toEqual(["ok", ...new Array(99).fill("sold")]);
  expect([seller.me.state.gold, buyers.filter(({ me }) => me.state.swords).map(({ me }) => me.state.gold)]).toEqual([
    130,
    [70],
  ]);
});

test("shards that name the same records in opposite orders both get through", async () => {
  const kit = await market({ shards: 4 });
  const clients = await kit.crowd(8);
  await Promise.all(
    clients.flatMap((client, index) => [1, 2, 3].map(() => client.call("swap", { back: index % 2 === 0 }))),
  );
  expect([(await kit.get("guild", "a")).bank, (await kit.get("guild", "b")).bank]).toEqual([24, 24]);
});

test.each([
  ["deposit", ["100 0 0 true 100", "70 0 30 true 100"]],
  ["buy", ["100 0 0 true 100", "70 1 0 false 130"]],
])("whenever its shard crashes, a %s is whole and its record is free again", async (command, wholes) => {
  const outcomes = new Set();
  for (let ms = 0; ms <= 48; ms += 4) {
    const kit = await market({ backend: { rttMs: 10 } });
    await (await kit.join("seller")).close();
    await kit.list("guest:seller");
    const ada = await kit.join("ada");
    await kit.advance(2000);
    void codeOf(ada.call(command, command === "deposit" ? { gold: 30 } : {}));
    await kit.advance(ms);
    kit.shards[0].crash();
    await kit.addShard();
    const [back, seller] = [await kit.join("ada"), await kit.join("seller")];
    await kit.step(2);
    const refs = [kit.world.records.ref("guild", "g"), kit.world.records.ref("lot", "sword")];
    const [bank, listed] = await kit.world.transact(refs, (guild, lot) => [guild.state.bank, !lot.isNew]);
    outcomes.add([back.me.state.gold, back.me.state.swords, bank, listed, seller.me.state.gold].join(" "));
  }
  expect([...outcomes].sort()).toEqual(wholes);
});

test("while another shard hangs on to a record, a transact is busy, changes nothing and holds up no tick", async () => {
  const kit = await market({ shards: 2, config: { cluster: { leaseSeconds: 30 } } });
  const [ada] = await kit.crowd(1);
  const other = kit.shards.find(({ name }) => name !== ada.shard);
  void codeOf(other.boot.shard.world().transact([other.world().records.ref("guild", "g")], () => {}));
  while ((await kit.store.scan("record-locks")).size === 0) await kit.advance(1);
  other.pause(6000);
  ada.move({ x: 1, z: 0 });
  let ticks = 0;
  ada.on("tick", () => ticks++);
  expect([await codeOf(ada.call("deposit", { gold: 1 })), ada.me.state.gold]).toEqual(["busy", 100]);
  expect(ticks).toBeGreaterThanOrEqual(19);
  expect(await codeOf(ada.call("deposit", { gold: 1 }))).toBe("ok");
});

test.each([0, 300, 900, 1700])(
  "a failover that loses the last %i ms leaves records in step with players",
  async (lagMs) => {
    const kit = await market({ shards: 0 });
    const failOver = await withReplica(kit);
    await Promise.all([kit.addShard(), kit.addShard()]);
    const clients = await kit.crowd(4);
    await kit.list("guest:p0");
    await clients[2].call("buy");
    for (const client of clients) await client.call("deposit", { gold: 10 });
    await kit.settle(kit.world.records.update("guild", "g", (guild) => (guild.bank += 1000)));
    // It makes every shard write, so that each finds a batch missing.
    await kit.advance(lagMs === 0 ? 0 : 600);
    failOver(lagMs === 0 ? 0 : lagMs + 600);
    await kit.advance(7000);
    await clients[1].call("deposit", { gold: 1 });
    await kit.advance(9000);
    expect([(await kit.get("guild", "g")).bank, await kit.get("lot", "sword")]).toEqual([1041, undefined]);
    expect(clients.map(({ me }) => me.state.gold)).toEqual([120, 89, 60, 90]);
  },
);

test("a failover brings back no lock for good, though its shard has since been refused that record", async () => {
  const kit = await market({ shards: 0, config: { cluster: { leaseSeconds: 30 } } });
  const failOver = await withReplica(kit);
  const [first, second] = [await kit.addShard(), await kit.addShard()];
  await kit.advance(3000);
  const touch = ({ boot: { shard } }) =>
    codeOf(shard.world().transact([shard.world().records.ref("guild", "g")], () => {}));
  const locked = async () => {
    while ((await kit.store.scan("record-locks")).size === 0) await kit.advance(1);
  };
  void touch(first);
  await locked();
  const heldAt = kit.elapsed;
  await kit.advance(100);
  void touch(second);
  await locked();
  second.pause(4500);
  expect(await kit.settle(touch(first))).toBe("busy");
  await kit.advance(1000);
  failOver(kit.elapsed - heldAt);
  await kit.advance(8000);
  expect(await kit.settle(touch(second))).toBe("ok");
});

test("what is kept of a deleted record is cleared away", async () => {
  const kit = await market({ config: { tickMs: 1000 } });
  await kit.list("guest:p0");
  await kit.settle(kit.world.records.delete("lot", "sword"));
  const [end] = (await kit.store.scan("expiring")).keys();
  const left = () =>
    Promise.all(
      ["deleted-records", "expiring", `expiring:${end}`].map(async (table) => (await kit.store.scan(table)).size),
    );
  await kit.advance(200_000);
  expect(await left()).toEqual([1, 1, 1]);
  await kit.advance(200_000);
  expect(await left()).toEqual([0, 0, 0]);
});
