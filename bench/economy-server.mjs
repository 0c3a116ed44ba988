// The game that economy.mjs measures: public API, default settings.
import { defineGame, entity, t } from "../dist/index.js";
import { serve } from "../dist/server/index.js";
import { announce, settings } from "./server-process.mjs";

const game = defineGame({
  entities: { player: entity({ gold: t.u32(100) }) },
  records: { guild: { bank: t.u32() }, lot: { price: t.u32() } },
  commands: { deposit: {}, buy: { reply: { won: t.bool() } } },
});
const name = `shard-${process.pid}`;
const server = await serve(game, {
  config: { port: 0, logLevel: "error", terrain: { type: "flat" }, name, ...settings() },
  logic: {
    join: (world, player) => player.teleport({ x: world.random() * 2000 - 1000, z: world.random() * 2000 - 1000 }),
    commands: {
      deposit: (world, me) =>
        world.transact([me, world.records.ref("guild", "owls")], (member, guild) => {
          member.state.gold--;
          guild.state.bank++;
        }),
      buy: (world, me) =>
        world.transact([me, world.records.ref("lot", "sword")], (buyer, lot) => {
          buyer.state.gold -= lot.state.price;
          lot.delete();
          return { won: !lot.isNew };
        }),
    },
  },
});

const { records } = server.world();
announce(
  { url: server.url, name },
  {
    bank: async () => (await records.get("guild", "owls")).bank,
    list: () => records.update("lot", "sword", (lot) => Object.assign(lot, { price: 10 })),
  },
);
