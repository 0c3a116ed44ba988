import type { TestWorldOptions } from "ninegrid/testing";
import { expect, test } from "vitest";
import { at, coded, type Game, scene } from "../scene.js";

/** Notes each `hurt` as "name amount". */
async function withLedger({ logic, ...options }: TestWorldOptions<Game> = {}) {
  const ledger: string[] = [];
  const senders: number[] = [];
  const kit = await scene({
    ...options,
    logic: {
      ...logic,
      messages: {
        hurt(_, self, { amount }, { from }) {
          ledger.push(`${self.name || self.type} ${amount}`);
          senders.push(from);
        },
      },
    },
  });
  return Object.assign(kit, { ledger, senders });
}

test("tell runs on a later tick, in order, and names the sender", async () => {
  const { enter, step, ledger, senders, world } = await withLedger({
    logic: { commands: { attack: (world, _, { target }) => void world.tell(target, "hurt", { amount: 3 }) } },
  });
  const [wolf, doomed] = [world.spawn("wolf", at(12)), world.spawn("wolf", at(12))];
  const ada = await enter("ada");
  expect(world.tell(wolf, "hurt", { amount: 1 })).toBe(true);
  world.tell(wolf.id, "hurt", { amount: 2 }, doomed);
  world.tell(doomed, "hurt", { amount: 9 });
  world.despawn(doomed);
  expect([world.tell(doomed, "hurt", {}), world.tell(123_456, "hurt", {}), ledger]).toEqual([false, false, []]);
  await ada.call("attack", { target: wolf.id, also: [] });
  await step();
  expect(ledger).toEqual(["wolf 1", "wolf 2", "wolf 3"]);
  expect(senders).toEqual([0, doomed.id, ada.me.id]);
});

test("timers fire on time and in order, are replaced or cancelled by key, and end with their entity", async () => {
  const { step, ledger, world } = await withLedger();
  const [sloth, doomed] = [world.spawn("sloth", at(12)), world.spawn("wolf", at(12))];
  sloth.after(1, "hurt", { amount: 2 });
  sloth.after(0.9, "hurt", { amount: 1 });
  sloth.after(0.2, "hurt", { amount: 9 }, "poison");
  sloth.after(2, "hurt", { amount: 3 }, "poison");
  sloth.after(0.2, "hurt", { amount: 9 }, "burn");
  sloth.cancel("burn");
  doomed.after(0.2, "hurt", { amount: 9 });
  world.despawn(doomed);
  await step(4);
  expect(ledger).toEqual([]);
  await step();
  expect(ledger).toEqual(["sloth 1", "sloth 2"]);
  await step(20);
  expect(ledger).toEqual(["sloth 1", "sloth 2", "sloth 3"]);
});

test("timers and groups are stored with their entity, and travel with it to another zone", async () => {
  const { enter, advance, until, restart, shards, ledger, world } = await withLedger({
    config: { zones: { cave: {} } },
  });
  const ada = await enter("ada");
  ada.player.joinGroup("guild");
  ada.player.after(1, "hurt", { amount: 1 });
  ada.player.after(30, "hurt", { amount: 2 });
  world.spawn("chest", at(12)).after(10, "hurt", { amount: 3 });
  await ada.close();
  const restarted = await restart();
  await advance(12_000);
  expect(ledger).toEqual(["chest 3"]);
  const again = await enter("ada");
  expect(restarted.members("guild")).toEqual([again.player]);
  restarted.transfer(again.me, "cave", { x: 1, z: 1 });
  await until(() => ledger.length === 3);
  expect([again.zone, ledger]).toEqual(["cave", ["chest 3", "ada 1", "ada 2"]]);
  expect(shards[1].world("cave").get(ada.me.id)?.groups).toEqual(["guild"]);
  again.news();
  restarted.emit("say", { text: "to the guild" }, { group: "guild" });
  restarted.emit("say", { text: "to the zone" });
  await advance(1000);
  expect(again.news()).toEqual(["say to the guild"]);
});

test("send reaches a player by character, and waits for the next login only if kept", async () => {
  const { enter, step, settle, ledger, world } = await withLedger();
  const ada = await enter("ada");
  const { character } = ada.player;
  expect(await settle(world.send(character, "hurt", { amount: 1 }))).toBe(true);
  await step();
  await ada.close();
  expect(await settle(world.send(character, "hurt", { amount: 9 }))).toBe(false);
  expect(await settle(world.send("nobody", "hurt", { amount: 9 }, { keep: true }))).toBe(false);
  for (const amount of [2, 3]) await settle(world.send(character, "hurt", { amount }, { keep: true }));
  expect(ledger).toEqual(["ada 1"]);
  for (let login = 0; login < 2; login++) await (await enter("ada")).close();
  expect(ledger).toEqual(["ada 1", "ada 2", "ada 3"]);
});

test("records start from their defaults, lose no concurrent update, and outlive a restart", async () => {
  const { settle, restart, world } = await scene({ backend: { rttMs: 10, jitterMs: 10 } });
  const { records } = world;
  expect(await settle(records.get("guild", "owls"))).toBeUndefined();
  await settle(Promise.all(Array.from({ length: 20 }, () => records.update("guild", "owls", (g) => g.gold++))));
  const refused = [(guild) => (guild.gold = -1), async (guild) => (guild.gold = await 0)];
  await expect(settle(records.update("guild", "owls", refused[0]))).rejects.toMatchObject(coded("invalid_value"));
  await expect(settle(records.update("guild", "owls", refused[1]))).rejects.toMatchObject(coded("invalid_game"));
  const restarted = (await restart()).records;
  expect(await settle(restarted.get("guild", "owls"))).toEqual({ motto: "none", gold: 20 });
  await settle(restarted.delete("guild", "owls"));
  expect(await settle(restarted.get("guild", "owls"))).toBeUndefined();
});

test("two who loot one chest at once get it once, and a crash right after loses nothing", async () => {
  const { enter, shards, addShard, advance, world } = await scene({ backend: { rttMs: 20 } });
  const chest = world.spawn("chest", { ...at(12), state: { gold: 50 } });
  const [ada, bob] = [await enter("ada"), await enter("bob")];
  const loot = ({ player }: typeof ada) =>
    world.transact([player, chest], (looter, looted) => {
      looter.state.gold += looted.state.gold;
      world.despawn(looted);
      return looter.state.gold;
    });
  expect(await Promise.allSettled([loot(ada), loot(bob)])).toMatchObject([
    { value: 50 },
    { reason: coded("entity_gone") },
  ]);
  shards[0].crash();
  const next = await addShard();
  await advance(8000);
  const gold = [(await enter("ada")).me.state.gold, (await enter("bob")).me.state.gold];
  expect([next.world().get(chest.id), gold]).toEqual([undefined, [50, 0]]);
});

test("a trade that throws half way changes nothing that anyone sees", async () => {
  const { enter, step, world } = await scene();
  const chest = world.spawn("chest", at(12));
  const [ada, bob] = [await enter("ada"), await enter("bob")];
  for (const client of [ada, bob]) client.news();
  const trade = world.transact([ada.player, bob.player], (seller, buyer) => {
    seller.state.gold += 10;
    world.spawn("chest", at(12));
    world.despawn(chest);
    buyer.state.gold -= 10;
  });
  await expect(trade).rejects.toMatchObject(coded("invalid_value"));
  await step();
  expect([ada.player.state.gold, ada.news(), bob.news(), world.entities("chest")]).toEqual([0, [], [], [chest]]);
});
