import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SignJWT } from "jose";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { ROOT, snippetsOf } from "./pages.js";

const RECIPES = snippetsOf("docs/recipes.md", "ts");
const SECRET = "a secret of at least thirty-two bytes";

async function cook(name: string, options = {}) {
  const folder = join(ROOT, ".tools/recipes");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), RECIPES.find(({ file }) => file === name).code);
  const recipe = await import(join(folder, name));
  const { game, logic, authenticate } = recipe;
  const kit = await testWorld(game, { logic, authenticate, shards: 2, ...options });
  const playerOf = (client) =>
    kit.shards
      .find((shard) => shard.name === client.shard)
      .world()
      .get(client.me.id);
  return Object.assign(kit, { recipe, playerOf });
}
const codeOf = (promise) =>
  promise.then(
    () => "ok",
    ({ code }) => code,
  );

test("there are six recipes, of at most 25 lines each", () => {
  expect(RECIPES.map(({ code }) => code.trim().split("\n").length <= 25)).toEqual(new Array(6).fill(true));
});

test("two accounts race for a name, and only its owner can play it", async () => {
  const kit = await cook("heroes.ts", { config: { auth: { secret: SECRET } } });
  const tokenOf = (sub) =>
    new SignJWT({ sub }).setProtectedHeader({ alg: "HS256" }).setExpirationTime("100y").sign(Buffer.from(SECRET));
  const tokens = [await tokenOf("ada"), await tokenOf("bob")];
  const create = (name, index) =>
    codeOf(kit.callServer("create", { name }, { token: tokens[index], via: kit.shards[index] }));
  const outcomes = await Promise.all(["Merlin", "MERLIN"].map(create));
  expect(outcomes.toSorted()).toEqual(["name_taken", "ok"]);
  const [owner, other] = outcomes[0] === "ok" ? tokens : tokens.toReversed();
  expect(await kit.callServer("heroes", {}, { token: owner })).toEqual({ names: ["merlin"] });
  expect(await kit.callServer("heroes", {}, { token: other })).toEqual({ names: [] });
  const params = { hero: "merlin" };
  expect((await kit.join("", { token: owner, params })).me.name).toBe("merlin");
  expect(await codeOf(kit.join("", { token: other, params }))).not.toBe("ok");
  expect(await codeOf(kit.callServer("create", { name: "Guest" }, { name: "guest" }))).not.toBe("ok");
});

test("one member deposits, and another withdraws no more than that", async () => {
  const kit = await cook("bank.ts");
  const [ada, bob] = [await kit.join("ada"), await kit.join("bob")];
  expect(await ada.call("deposit", { gold: 60 })).toEqual({ bank: 60 });
  expect(await codeOf(bob.call("deposit", { gold: -61 }))).toBe("too_poor");
  expect(await bob.call("deposit", { gold: -50 })).toEqual({ bank: 10 });
  expect([ada.me.state.gold, bob.me.state.gold]).toEqual([40, 150]);
});

test("a lot is found and bought once, and its seller is paid at the next login", async () => {
  const kit = await cook("auction.ts");
  const [ada, ...buyers] = await Promise.all(["ada", "bob", "cy"].map((name) => kit.join(name)));
  await kit.step(5);
  kit.playerOf(ada).state.bag.push("sword");
  await ada.call("sell", { slot: 0, price: 40 });
  await ada.close();
  const { rows } = await kit.settle(kit.world.records.query("lot", "byItem", { equals: ["sword"] }));
  const outcomes = await Promise.all(buyers.map((buyer) => codeOf(buyer.call("buy", { key: rows[0].key }))));
  const back = await kit.join("ada");
  await kit.step(2);
  expect(outcomes.toSorted()).toEqual(["ok", "sold"]);
  const wealth = [back, ...buyers].map(({ me }) => `${me.state.gold} ${me.state.bag}`);
  expect(wealth.toSorted()).toEqual(["100 ", "140 ", "60 sword"]);
});

test("the leaderboard gives the best and the asker's place", async () => {
  const kit = await cook("leaderboard.ts");
  const [ada, bob, cy] = await Promise.all(["ada", "bob", "cy"].map((name) => kit.join(name)));
  await kit.step(5);
  for (const [client, points] of [
    [ada, 9],
    [bob, 7],
    [bob, 3],
  ])
    await kit.settle(kit.recipe.award(kit.world, kit.playerOf(client), points));
  const best = [
    { name: "bob", points: 10 },
    { name: "ada", points: 9 },
  ];
  expect([await ada.call("top"), await cy.call("top")]).toEqual([
    { best, place: 2 },
    { best, place: null },
  ]);
});

test("an order that is retried is delivered once, when the bag has room", async () => {
  const kit = await cook("shop.ts", { allowErrors: true });
  const ada = await kit.join("ada");
  for (const order of ["1", "1", "2", "3", "2"])
    expect(await kit.callServer("grant", { character: "guest:ada", item: `hat ${order}`, order })).toEqual({
      sent: true,
    });
  await kit.step(5);
  expect(kit.playerOf(ada).state.bag.splice(0)).toEqual(["hat 1", "hat 2"]);
  await kit.advance(10_000);
  expect([...ada.me.state.bag]).toEqual(["hat 3"]);
});

test("the dragon wakes once, and everyone hears", async () => {
  const kit = await cook("boss.ts", { config: { tickMs: 1000 } });
  const news = [];
  (await kit.join("ada")).onEvent("news", ({ text }) => news.push(text));
  await kit.advance(610_000);
  expect([news, kit.shards.flatMap((shard) => shard.world().entities("dragon")).length]).toEqual([
    ["The dragon has woken."],
    1,
  ]);
});
