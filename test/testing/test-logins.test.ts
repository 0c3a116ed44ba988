import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { mintToken } from "../../src/server/net/tokens.js";

const game = defineGame({ entities: { player: entity({}) }, records: { hero: { account: t.string() } } });
const secret = "a secret that is long enough for HS256";

/** Who a login turns out to be, or the code of its refusal. */
async function door(authenticate, config = {}) {
  const kit = await testWorld(game, { authenticate, config, allowErrors: true });
  const enter = async (name, options) => {
    const { account, character, name: shown } = kit.world.get((await kit.join(name, options)).me.id);
    return [account, character, shown];
  };
  return Object.assign((name, options) => enter(name, options).catch(({ code }) => code), { kit });
}

test.each([
  [true, ["guest:ada", "guest:ada", "ada"]],
  [{ character: "elf" }, ["guest:ada", "guest:elf", "ada"]],
  [{ account: "a", name: "Ada" }, ["a", "a", "Ada"]],
  [false, "unauthorized"],
  [undefined, "unauthorized"],
  [{ account: 7 }, "hook_failed"],
])("the hook's verdict %j means what it does on a server", async (verdict, outcome) => {
  expect(await (await door(() => verdict))("ada")).toEqual(outcome);
});

test.each([{ secret }, { jwksUrl: "https://login.invalid/keys" }])(
  "the hook gets a token's claims and the world's records, with %j",
  async (auth) => {
    const enter = await door(
      async ({ claims, params, records }) => {
        expect(records).toBe(enter.kit.world.records);
        const hero = claims && (await records.get("hero", params.hero));
        return hero !== undefined && hero.account === claims.sub && { character: params.hero, name: "Elf" };
      },
      { auth },
    );
    await enter.kit.settle(
      enter.kit.world.records.update("hero", "elf", (hero) => Object.assign(hero, { account: "ada" })),
    );
    const as = async (account) => ({ token: await mintToken(account, 60, { secret }), params: { hero: "elf" } });
    expect(await enter("", await as("ada"))).toEqual(["ada", "elf", "Elf"]);
    expect(await enter("", await as("bob"))).toBe("unauthorized");
    expect(await enter("ada", { params: { hero: "elf" } })).toBe("unauthorized");
  },
);

test("a token signed with another secret proves nothing", async () => {
  const token = await mintToken("ada", 60, { secret: "another" });
  expect(await (await door(() => true, { auth: { secret } }))("ada", { token })).toBe("unauthorized");
});

test("a hook that gives the whole identity is believed, whatever the config says of guests and tokens", async () => {
  const config = { host: "0.0.0.0", auth: { secret, guests: false } };
  const enter = await door(async ({ name, token }) => ({ account: token, character: "elf", name }), config);
  expect(await enter("", { token: "guest:made up" })).toEqual(["guest:made up", "elf", ""]);
  expect(await (await door(undefined, config))("ada", { token: "made up" })).toEqual(["guest:ada", "guest:ada", "ada"]);
});
