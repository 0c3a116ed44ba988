// Where a write of many batches meets a full store, a crash or another write.
import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";

const chest = entity({ gold: t.u32(5), stock: t.string("", { max: 30_000 }) }, { persist: true, sleeps: true });
const game = defineGame({
  entities: { player: entity({ gold: t.u32(5) }), chest },
  messages: { gift: { amount: t.u32() } },
});
const FAR = { x: -900, z: -900 };

/** 200 stored chests, which take several batches, and one small one. `crashAt` names the shard's last batch. */
async function stockedWorld(options = {}) {
  let isLast = (_) => false;
  const wrapStore = (store) => ({
    ...store,
    write(shard, sequence, batch, writeOptions) {
      const written = store.write(shard, sequence, batch, writeOptions);
      if (batch.flat().some(isLast)) kit.shards[0].crash();
      return written;
    },
  });
  const kit = await testWorld(game, { wrapStore, ...options });
  const { world } = kit;
  const state = { stock: "x".repeat(20_000) };
  const chests = Array.from({ length: 200 }, () => world.spawn("chest", { position: FAR, state }));
  const purse = world.spawn("chest", { position: FAR });
  await kit.advance(2000);
  return {
    ...{ kit, world, chests, purse },
    save: (...entities) => void world.save(...entities).catch(() => {}),
    crashAt(matches) {
      isLast = matches;
    },
    async restart() {
      isLast = () => false;
      kit.shards[0].crash();
      await kit.addShard();
      await kit.advance(1000);
    },
    async goldOf({ id, character }) {
      const [row] = await kit.store.read("entities", [character ? `player:${character}` : `entity:${id}`]);
      return row && JSON.parse(row.value).state.gold;
    },
  };
}

const isDecision = ({ op, table }) => op === "delete" && table.startsWith("staged:");

test("a save that goes ahead in a full store is not undone by the staged write before it", async () => {
  const { kit, world, chests, purse, save, restart, goldOf } = await stockedWorld();
  kit.shards[0].refuseWrites(60_000, 10);
  save(...chests);
  purse.state.gold += chests[0].state.gold;
  world.despawn(chests[0]);
  save(purse, chests[0]);
  await kit.advance(1500);
  kit.shards[0].refuseWrites(0);
  await restart();
  expect([await goldOf(purse), await goldOf(chests[0])]).toEqual([10, undefined]);
});

test("a staged write that goes ahead in a full store splits no earlier save", async () => {
  const { kit, world, chests, purse, save, restart, goldOf } = await stockedWorld();
  kit.shards[0].refuseWrites(60_000, 10);
  purse.state.gold--;
  chests[199].state.gold++;
  save(purse, chests[199]);
  world.despawn(chests[0]);
  save(...chests);
  await kit.advance(1500);
  kit.shards[0].refuseWrites(0);
  await restart();
  expect([await goldOf(purse), await goldOf(chests[199])]).toEqual([4, 6]);
});

test("mail that is sent once is stored with the decision of the staged transact that pays for it", async () => {
  const { kit, world, chests, crashAt, restart, goldOf } = await stockedWorld();
  const ada = await kit.join("ada");
  await kit.settle(ada.close());
  crashAt(isDecision);
  const paying = world.transact([chests[0]], () => {
    for (const { state } of chests) state.gold--;
    void world.send("guest:ada", "gift", { amount: 200 }, { keep: true, once: "tax" }).catch(() => {});
  });
  paying.catch(() => {});
  await kit.advance(1000);
  await restart();
  expect([await goldOf(chests[199]), (await kit.store.scan("mail:guest:ada")).size]).toEqual([4, 1]);
});

test("a logout from a full store takes along the rest of a save that was turned away", async () => {
  const { kit, world, purse, save, restart, goldOf } = await stockedWorld();
  const ada = await kit.join("ada");
  const player = world.get(ada.me.id, "player");
  kit.shards[0].refuseWrites(60_000, 10);
  await kit.advance(4000);
  player.state.gold += purse.state.gold;
  world.despawn(purse);
  save(player, purse);
  await kit.settle(ada.close());
  kit.shards[0].refuseWrites(0);
  await restart();
  expect([await goldOf(player), await goldOf(purse)]).toEqual([10, undefined]);
});

test("a damaged page is logged and kept, and its records come back as they were before it", async () => {
  const { kit, chests, save, crashAt, restart, goldOf } = await stockedWorld({ allowErrors: true });
  const [dead] = (await kit.store.leases()).keys();
  const table = `staged:${dead}`;
  crashAt(isDecision);
  for (const { state } of chests) state.gold++;
  save(...chests);
  await kit.advance(1000);
  const key = [...(await kit.store.scan(table)).keys()].sort().at(-1);
  await kit.store.join("editor");
  const damage = { op: "put", table, key, owner: "", value: "[{" } as const;
  await kit.store.write("editor", 1, [[damage, { op: "revoke", shard: "editor", sequence: 1 }]]);
  await restart();
  expect([await goldOf(chests[0]), await goldOf(chests[199])]).toEqual([6, 5]);
  expect(chests.filter(({ id }) => kit.shards[1].world().get(id))).toHaveLength(200);
  expect([...(await kit.store.scan(table)).keys()]).toEqual([key]);
  expect(kit.log.find(({ level }) => level === "error").fields).toEqual({ table, key });
});
