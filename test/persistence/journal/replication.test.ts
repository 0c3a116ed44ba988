import { expect, test } from "vitest";
import { withReplica } from "../../cluster/replica.js";
import { codeOf, marketWorld } from "../../support/market-world.js";

/** A world whose store has replicas, which get nothing while they are `down`. */
async function replicatedWorld() {
  const replicas = { down: false, asked: 0 };
  const wrapStore = (store) => ({
    ...store,
    async replicated(shard) {
      replicas.asked++;
      const sequence = (await store.leases()).get(shard);
      if (replicas.down) throw new Error("no replica");
      return sequence;
    },
  });
  const kit = await marketWorld({
    shards: 0,
    wrapStore,
    backend: { rttMs: 4 },
    config: { durability: { replicas: 1 } },
  });
  const failOver = await withReplica(kit);
  await kit.addShard();
  return { kit, replicas, failOver, ada: await kit.join("ada") };
}

test.each([
  ["save", (world, me) => world.save(me)],
  ["transact", (world, me) => world.transact([me], () => {})],
  ["records.update", (world) => world.records.update("guild", "owls", (guild) => void guild.bank++)],
  ["records.delete", (world) => world.records.delete("guild", "owls")],
  ["send", (world, me) => world.send(me.character, "gift", { amount: 1 }, { keep: true })],
])("%s waits for replicas, for 5 s at most", async (_, write) => {
  const { kit, replicas, ada } = await replicatedWorld();
  const attempt = () => codeOf(kit.settle(write(kit.world, kit.playerOf(ada))));
  expect(await attempt()).toBe("ok");
  replicas.down = true;
  const startedAt = kit.elapsed;
  expect(await attempt()).toBe("store_unavailable");
  expect(kit.elapsed - startedAt).toBeLessThan(5100);
  const patient = attempt();
  await kit.advance(2000);
  replicas.down = false;
  expect(await patient).toBe("ok");
  expect(kit.log.filter(({ message }) => message.includes("replicas")).map(({ level }) => level)).toEqual([
    "warn",
    "info",
  ]);
});

test("shards start and stop, and players come and go, without a question to the replicas", async () => {
  const { kit, replicas, ada } = await replicatedWorld();
  replicas.down = true;
  await kit.addShard();
  await kit.shards[0].drain();
  await (await kit.join("bob")).close();
  expect([ada.connected, replicas.asked]).toEqual([true, 0]);
});

test.each([0, 100, 200, 300, 400])("a write lost %i ms into its wait is not confirmed by later batches", async (ms) => {
  const { kit, replicas, failOver } = await replicatedWorld();
  await kit.advance(2000);
  replicas.down = true;
  const update = codeOf(kit.world.records.update("guild", "owls", (guild) => void guild.bank++));
  await kit.advance(20 + ms);
  failOver(21 + ms);
  replicas.down = false;
  expect(await kit.settle(update)).toBe("store_unavailable");
  expect((await kit.store.scan("records:guild")).size).toBe(0);
});
