import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { backends } from "../contract/backends.js";

const game = defineGame({
  entities: { player: entity({ gold: t.u32(100) }), dragon: entity({ due: t.f64() }, { persist: true }) },
  records: { guild: { bank: t.u32() } },
  messages: { paid: { gold: t.u32() } },
});
const logic = {
  messages: {
    paid(_, self, { gold }) {
      self.state.gold += gold;
    },
  },
  schedules: {
    boss: {
      everySeconds: 2,
      run: (world, { due }) => void world.spawn("dragon", { position: { x: 0, z: 0 }, state: { due } }),
    },
  },
};

describe.each(backends.filter(({ name }) => ["embedded", "Redis"].includes(name)))("$name", ({ skip, start }) => {
  test.skipIf(skip)("a deposit, an order and a schedule each count once, across a restart", async () => {
    const backend = await start();
    const { store, bus } = await backend.open("world");
    onTestFinished(async () => {
      await Promise.all([store.close(), bus.close()]);
      await backend.stop();
    });
    const kit = await testWorld(game, { logic, store });
    const play = async () => {
      const ada = await kit.join("ada");
      const { world } = kit;
      const order = (once) => world.send("guest:ada", "paid", { gold: 1 }, { keep: true, once });
      const deposit = (gold) =>
        world.transact([ada.me.id, world.records.ref("guild", "owls")], (me, guild) => {
          guild.state.bank += gold;
          void order(`thanks for ${gold}`);
          me.state.gold -= gold;
        });
      await kit.settle(deposit(30));
      await expect(kit.settle(deposit(500))).rejects.toMatchObject({ code: "invalid_value" });
      expect(await kit.settle(order("shop"))).toBe(true);
      await kit.advance(4000);
      const { bank } = await kit.settle(world.records.get("guild", "owls"));
      const { gold } = ada.me.state;
      await ada.close();
      return { gold, bank };
    };
    expect(await play()).toEqual({ gold: 72, bank: 30 });
    await kit.shards[0].drain();
    await kit.addShard();
    expect(await play()).toEqual({ gold: 42, bank: 60 });

    const dues = kit.world.entities("dragon").map(({ state }) => state.due);
    expect(dues.length).toBeGreaterThanOrEqual(4);
    expect(dues.sort((a, b) => a - b)).toEqual(dues.map((_, index) => dues[0] + 2 * index));
    expect((await store.scan("record-locks")).size).toBe(0);
  });
});
