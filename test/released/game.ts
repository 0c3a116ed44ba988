// Released shards run this file too, so it may use only the released API.
import { defineGame, entity, NinegridError, t } from "ninegrid";
import type { ConfigInput, Logic } from "ninegrid/server";

export const game = defineGame({
  entities: {
    player: entity({ gold: t.u32(1000), gifts: t.u32(), bag: t.list(t.string(), { max: 8 }).ownerOnly() }),
    chest: entity({ gold: t.u32() }, { persist: true }),
  },
  commands: {
    pack: { args: { item: t.string() }, reply: { count: t.u8() }, errors: ["cursed"] },
    shout: { args: { text: t.string() } },
    pay: { args: { to: t.ref() }, reply: { crossed: t.bool() } },
    mail: { args: { to: t.string() }, reply: { sent: t.bool() } },
  },
  messages: { gift: {} },
  events: { heard: { text: t.string() } },
});

/** Four regions, which meet at the origin. */
export const config = {
  tickMs: 50,
  terrain: { type: "flat" },
  world: { min: { x: -128, z: -128 }, max: { x: 128, z: 128 } },
  cluster: { regionChunks: 2, leaseSeconds: 10 },
  zones: { arena: { instanced: true, openToClients: true, tickMs: 50, terrain: { type: "flat" } } },
} satisfies ConfigInput;

export const logic: Logic<typeof game> = {
  populate(world, { min, max }, { isNew }) {
    const position = { x: (min.x + max.x) / 8, z: (min.z + max.z) / 8 };
    if (isNew) world.spawn("chest", { position });
  },
  join(_, player, { isNew, params }) {
    if (isNew) player.teleport({ x: Number(params.x ?? 0), z: Number(params.z ?? 0) });
  },
  commands: {
    pack(_, me, { item }) {
      if (item === "skull") throw new NinegridError("cursed");
      return { count: me.state.bag.push(item) };
    },
    shout(world, me, { text }) {
      world.emit("heard", { text }, { near: me.position, radius: 50 });
    },
    async pay(world, me, { to }) {
      const crossed = world.get(to)?.isGhost;
      await world.transact([me, to], (payer, payee) => {
        payer.state.gold--;
        payee.state.gold++;
      });
      return { crossed: crossed === true };
    },
    mail: async (world, _, { to }) => ({ sent: await world.send(to, "gift", {}, { keep: true }) }),
  },
  messages: {
    gift(_, self) {
      if (self.type === "player") self.state.gifts++;
    },
  },
  zones: { arena: { room: { events: { heard: true } } } },
};
