import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { withReplica } from "../replica.js";

const game = defineGame({ entities: { player: entity({ gold: t.u32() }) }, messages: { paid: { gold: t.u32() } } });
const logic = {
  messages: {
    paid(_, self, { gold }) {
      self.state.gold += gold;
    },
  },
};
const options = { logic, backend: { rttMs: 2, jitterMs: 4 } };
const alone = (world, once, to = "guest:ada") => world.send(to, "paid", { gold: 5 }, { keep: true, once });
const inTransact = async (world, once, to) => (await world.transact([], () => [alone(world, once, to)]))[0];

test.each([alone, inTransact])(
  "an order sent again, at once or later and from any shard, is paid once (%o)",
  async (send) => {
    const kit = await testWorld(game, { ...options, shards: 3 });
    const ada = await kit.join("ada");
    const all = () =>
      kit.settle(Promise.all(kit.shards.flatMap((shard) => [1, 2].map(() => send(shard.world(), "order 1")))));
    expect([...(await all()), ...(await all())]).toEqual(new Array(12).fill(true));
    await kit.advance(100_000);
    await all();
    await kit.settle(send(kit.world, "order 2"));
    await kit.step(2);
    expect(ada.me.state.gold).toBe(10);
  },
);

test.each([alone, inTransact])("a key is not used up by a send that reaches no one (%o)", async (send) => {
  const kit = await testWorld(game, options);
  expect(await kit.settle(send(kit.world, "order"))).toBe(false);
  const ada = await kit.join("ada");
  expect(await kit.settle(send(kit.world, "order"))).toBe(true);
  await kit.step(2);
  expect(ada.me.state.gold).toBe(5);
  await expect(send(kit.world, "")).rejects.toMatchObject({ code: "invalid_value" });
});

test("whenever the sender crashes, the retry pays exactly once", async () => {
  for (let ms = 0; ms <= 44; ms += 4) {
    const kit = await testWorld(game, { logic, backend: { rttMs: 10 } });
    await (await kit.join("ada")).close();
    void alone(kit.world, "order").catch(() => {});
    await kit.advance(ms);
    kit.shards[0].crash();
    await kit.addShard();
    await kit.settle(alone(kit.world, "order"));
    const ada = await kit.join("ada");
    await kit.step(2);
    expect(ada.me.state.gold).toBe(5);
  }
});

test("a retry just after a failover has lost a delivered order pays nothing more", async () => {
  const kit = await testWorld(game, { ...options, shards: 0 });
  const failOver = await withReplica(kit);
  const [first, second] = await Promise.all([kit.addShard(), kit.addShard()]);
  const ada = await kit.join("ada");
  await kit.advance(3000);
  await kit.settle(alone(first.world(), "order"));
  await kit.advance(100);
  failOver(200);
  await kit.settle(alone(second.world(), "order"));
  await kit.advance(12_000);
  expect(ada.me.state.gold).toBe(5);
});

test.each([
  [29, 5],
  [31, 10],
])("%i days later, the same key leaves the player with %i", async (days, gold) => {
  const kit = await testWorld(game, options);
  const before = await kit.join("ada");
  await kit.settle(alone(kit.world, "order"));
  await kit.step(2);
  await before.close();
  await kit.shards[0].drain();
  await kit.advance(days * 86_400_000);
  await kit.addShard();
  const ada = await kit.join("ada");
  await kit.settle(alone(kit.world, "order"));
  await kit.step(2);
  expect(ada.me.state.gold).toBe(gold);
});
