// The part of the simulated game that sends mail, sails between zones, keeps records and throws inside transactions.
import { NinegridError, t } from "../../../src/index.js";

export const economy = {
  commands: {
    post: { args: { to: t.string() }, errors: ["mishap"] },
    sail: { args: { zone: t.string() }, errors: ["mishap"] },
  },
  records: { tally: { count: t.u32() } },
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
  /** Updates of the tally that were asked for by transactions which did not throw. */
  tallied = 0;
}

export function economyLogic(diary, newer: boolean) {
  const { accounts } = diary;

  /** Runs `change` in a transaction, which now and then starts every kind of effect and then throws. */
  const risky = (world, me, change) =>
    world.transact([me], (mine) => {
      change(mine);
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
    },
    messages: {
      parcel: (world, self, args) =>
        world.random() < 0.5 ? unpack(world, self, args) : world.transact([self], () => unpack(world, self, args)),
      leak: () => void diary.faults.push("leak: a tell or timer outlived its transaction"),
    },
    transferred: () => void accounts.voyages++,
  };
}
