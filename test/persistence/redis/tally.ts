// A game that makes each kind of write that can be confirmed, and fills a store.
import { defineGame, entity, t } from "ninegrid";
import type { ConfigInput, Logic } from "ninegrid/server";

export const game = defineGame({
  entities: {
    player: entity({ save: t.u32(), transact: t.u32() }),
    chest: entity({ note: t.string("", { max: 1000 }) }, { persist: true }),
  },
  commands: { save: {}, transact: {}, record: {}, send: { args: { to: t.string() } }, forget: {}, build: {}, raze: {} },
  messages: { note: {} },
  records: { tally: { count: t.u32() } },
});

export const config = { terrain: { type: "flat" }, limits: { messagesPerSecond: 1000 } } satisfies ConfigInput;

export const logic: Logic<typeof game> = {
  commands: {
    async save(world, me) {
      me.state.save++;
      await world.save(me);
    },
    transact: (world, me) => world.transact([me], (self) => void self.state.transact++),
    record: async (world, me) => void (await world.records.update("tally", me.name, (tally) => void tally.count++)),
    send: async (world, _, { to }) => void (await world.send(to, "note", {}, { keep: true })),
    forget: (world, me) => world.records.delete("tally", me.name),
    build(world, { position }) {
      for (let count = 0; count < 500; count++) world.spawn("chest", { position, state: { note: "x".repeat(1000) } });
    },
    raze(world) {
      for (const chest of world.entities("chest")) world.despawn(chest);
    },
  },
};
