import { expect, test } from "vitest";
import { codeOf, eventsOf, inView, marketWorld } from "../../support/market-world.js";

/** One account for each name, with the character that the params ask for. */
const heroes = async ({ name, params }) => ({ account: name, character: params.hero, name: params.hero });

test.each([1, 3])(
  "the newer login starts from the older one's state, which is told why (%i shards)",
  async (shards) => {
    const kit = await marketWorld({ shards });
    const older = await kit.join("ada", { via: kit.shards[0] });
    const heard = eventsOf(older);
    await older.call("earn", { amount: 5 });
    older.move({ x: 1, z: 0 });
    await kit.step(5);
    older.move({ x: 0, z: 0 });
    await kit.step(2);
    const newer = await kit.join("ada", { via: kit.shards.at(-1) });
    expect(heard).toEqual(["close replaced"]);
    expect(newer.me).toMatchObject({ id: older.me.id, state: { gold: 105, logins: 2 } });
    expect(newer.me.position.x).toBeGreaterThan(4);
    expect(newer.me.position.x).toBeCloseTo(older.me.position.x, 1);
  },
);

test.each([1, 2, 3, 4, 5, 6])("of logins that race on three shards, one stays (seed %i)", async (seed) => {
  const delays = { rttMs: 10, jitterMs: 15 };
  const kit = await marketWorld({ shards: 3, seed, authenticate: heroes, network: delays, backend: delays });
  const hero = (index: number) => (seed % 2 ? "elf" : `hero ${index % 3}`);
  const logins = [...kit.shards, ...kit.shards].map((via, index) =>
    kit.join("ada", { via, params: { hero: hero(index) } }).catch(({ code }) => void expect(code).toBe("replaced")),
  );
  const clients = await Promise.all(logins);
  await kit.advance(20_000);
  expect(clients.filter((client) => client?.connected)).toHaveLength(1);
  expect(kit.shards.flatMap((shard) => shard.world().entities("player"))).toHaveLength(1);
  const players = [...(await kit.store.scan("entities"))].filter(([key]) => key.startsWith("player:"));
  expect(players.filter(([, { owner }]) => owner !== "")).toHaveLength(1);
});

test("an account's characters are stored apart, and one pushes the other out", async () => {
  const { join } = await marketWorld({ shards: 2, authenticate: heroes });
  const elf = await join("ada", { params: { hero: "elf" } });
  const heard = eventsOf(elf);
  await elf.call("earn", { amount: 5 });
  const dwarf = await join("ada", { params: { hero: "dwarf" } });
  expect(heard).toEqual(["close replaced"]);
  expect(dwarf.me.state.gold).toBe(100);
  expect((await join("ada", { params: { hero: "elf" } })).me.state.gold).toBe(105);
});

test("a client that was away does not push out the login that replaced it", async () => {
  const { join, drop, advance } = await marketWorld();
  const older = await join("ada");
  const heard = eventsOf(older);
  drop(older, { ms: 3000 });
  const newer = await join("ada");
  await advance(6000);
  expect(heard).toEqual(["drop", "close replaced"]);
  expect(newer.connected).toBe(true);
});

test("a kicked player hears the reason, is stored, and does not come back", async () => {
  const { join, world, advance, stored } = await marketWorld();
  const [ada, bob] = [await join("ada"), await join("bob")];
  const reason = "説明 ".repeat(100);
  const closed = new Promise((resolve) => ada.on("close", resolve));
  await ada.call("earn", { amount: 1 });
  world.kick(ada.me.id, reason);
  await advance(5000);
  expect(await closed).toMatchObject({ code: "kicked", message: reason });
  expect(inView(bob)).not.toContain("ada");
  expect(await stored("ada")).toMatchObject({ heldBy: "", state: { gold: 101 } });
});

test("a kick in the join hook refuses the login before anyone sees the player", async () => {
  const { join, step } = await marketWorld({
    logic: { join: (world, player) => void (player.name === "eve" && world.kick(player, "Banned.")) },
  });
  const seen = eventsOf(await join("ada"));
  await expect(join("eve")).rejects.toMatchObject({ code: "kicked", message: "Banned." });
  await step(3);
  expect(seen).toEqual([]);
});

test("names in any script stay text, and each is its own player who can be sent mail", async () => {
  const { join, world, settle } = await marketWorld();
  const names = ["小明", "مريم", "𝒜".repeat(64), "<b>x</b>", '"}, {"', "a b", "{ninegrid}:*", "__proto__", "../a"];
  for (const [amount, name] of names.entries()) {
    await (await join(name)).close();
    expect(await settle(world.send(`guest:${name}`, "gift", { amount }, { keep: true }))).toBe(true);
  }
  for (const [amount, name] of names.entries()) {
    const client = await join(name);
    expect(await client.call("earn", { amount: 0 })).toEqual({ gold: 100 + amount });
    expect(client.me.name).toBe(name);
  }
});

test.each(["x".repeat(65), " ", "a\nb", "a\u0000"])("the name %j is refused", async (name) => {
  expect(await codeOf((await marketWorld()).join(name))).toBe("invalid_name");
});

test("what a token or hook calls a player is bounded too", async () => {
  const { join } = await marketWorld({
    authenticate: async ({ params: { account, character, name } }) => ({ account, character, name }),
  });
  const login = (params) => join("ada", { params: { account: "a", character: "c", name: "n", ...params } });
  await expect(login({ account: "x".repeat(1025) })).rejects.toThrow("An account must be text of at most 1024");
  await expect(login({ character: "x".repeat(1025) })).rejects.toThrow("A character must be text of at most 1024");
  expect((await login({ name: `a\n${"b".repeat(5000)}` })).me.name).toBe(`a ${"b".repeat(62)}`);
});

test("logins that arrive together cannot overfill a shard", async () => {
  const { join } = await marketWorld({ config: { limits: { players: 3 } }, backend: { rttMs: 20 } });
  const codes = await Promise.all(Array.from({ length: 8 }, (_, index) => codeOf(join(`bot ${index}`))));
  expect(codes.sort()).toEqual([...Array(3).fill("ok"), ...Array(5).fill("shard_full")]);
});
