// The part of the simulated game that sends mail, sails between zones, banks, auctions, keeps a schedule and throws
// inside transactions.
import { NinegridError, record, t } from "../../../src/index.js";

export const economy = {
  commands: {
    post: { args: { to: t.string() }, errors: ["mishap"] },
    sail: { args: { zone: t.string() }, errors: ["mishap"] },
    bank: { errors: ["mishap"] },
    sell: { errors: ["mishap"] },
    buy: { errors: ["mishap", "sold"] },
  },
  records: {
    tally: { count: t.u32() },
    guild: { items: t.list(t.string(), { max: 200 }) },
    lot: record({ items: t.list(t.string(), { max: 200 }), seller: t.string() }, { indexes: { bySeller: ["seller"] } }),
  },
  /** Only the newer build knows the second item of a parcel. */
  messages: (newer: boolean) => ({
    parcel: newer ? { item: t.string(), extra: t.string() } : { item: t.string() },
    leak: {},
  }),
};

export class Accounts {
  parcels = 0;
  bounced = 0;
  voyages = 0;
  mishaps = 0;
  deposits = 0;
  purchases = 0;
  dawns = 0;
  orders = 0;
  /** Updates of the tally that were asked for by transactions which did not throw. */
  tallied = 0;
}

export function economyLogic(diary, newer: boolean) {
  const { accounts } = diary;

  /** Runs `change` in a transaction, which now and then starts every kind of effect and then throws. */
  const risky = (world, me, change, ...refs) =>
    world.transact([me, ...refs], (mine, ...records) => {
      change(mine, ...records);
      mine.state.version++;
      void world.records.update("tally", "all", (tally) => tally.count++).catch(() => {});
      if (world.random() > 0.25) return void accounts.tallied++;
      accounts.mishaps++;
      world.spawn("bundle", { position: mine.position, state: { items: ["forged"] } });
      void world.send(mine.character, "parcel", { item: "forged" }, { keep: true });
      world.tell(mine, "leak", {});
      mine.after(0.2, "leak", {});
      world.emit("leak", {});
      throw new NinegridError("mishap", "It went wrong.");
    });

  /** Few keys, so that lots are fought over, deleted and made again. */
  const anyLot = (world) => world.records.ref("lot", `${Math.floor(world.random() * 2)}`);

  function unpack(world, self, { item, extra }) {
    self.state.items.push(...[item, extra].filter(Boolean));
    self.state.version++;
    if (diary.calm || world.random() > 0.2) return void accounts.parcels++;
    accounts.bounced++;
    throw new Error("The bag is full.");
  }

  return {
    commands: {
      post: (world, me, { to }) =>
        risky(world, me, (mine) => {
          const [item = "", extra = ""] = mine.state.items.splice(0, newer ? 2 : 1);
          void world.send(to, "parcel", newer ? { item, extra } : { item }, { keep: true });
        }),
      sail: (world, me, { zone }) =>
        risky(world, me, (mine) => {
          mine.state.bound = zone === "cave" && !newer ? "island" : zone;
          world.transfer(mine, mine.state.bound, { x: (world.random() - 0.5) * 20, z: (world.random() - 0.5) * 20 });
        }),
      async bank(world, me) {
        const change = (mine, guild) => {
          const [from, to] = world.random() < 0.5 ? [mine, guild] : [guild, mine];
          to.state.items.push(...from.state.items.splice(0, 1));
        };
        await risky(world, me, change, world.records.ref("guild", "all"));
        accounts.deposits++;
      },
      sell(world, me) {
        const change = (mine, lot) => {
          lot.state.seller = mine.character;
          lot.state.items.push(...mine.state.items.splice(0, 1));
        };
        return risky(world, me, change, anyLot(world));
      },
      /** The seller is paid with an item, by mail that is sent twice under one key. */
      async buy(world, me) {
        const change = (mine, lot, guild) => {
          if (lot.isNew) throw new NinegridError("sold", "It has been sold.");
          const [item = ""] = mine.state.items.splice(0, 1);
          const once = `order ${++accounts.orders}`;
          for (const _ of [1, 2]) void world.send(lot.state.seller, "parcel", { item }, { keep: true, once });
          guild.state.items.push(...lot.state.items.splice(1));
          mine.state.items.push(...lot.state.items);
          lot.delete();
        };
        await risky(world, me, change, anyLot(world), world.records.ref("guild", "all"));
        accounts.purchases++;
      },
    },
    schedules: {
      dawn: {
        everySeconds: 4,
        at: { x: 1, z: 1 },
        run(world, { due }) {
          accounts.dawns++;
          world.spawn("bundle", { position: { x: 1, z: 1 }, state: { items: [`gift ${due}`] } });
        },
      },
    },
    messages: {
      parcel: (world, self, args) =>
        world.random() < 0.5 ? unpack(world, self, args) : world.transact([self], () => unpack(world, self, args)),
      leak: () => void diary.faults.push("leak: a tell or timer outlived its transaction"),
    },
    transferred: () => void accounts.voyages++,
  };
}
