import { expect, test } from "vitest";
import { borderland } from "../borderland.js";

const authenticate = ({ name }) => ({ account: `${name}'s account`, character: `${name}'s elf` });
const ACCOUNT = "ada's account";

test("a player's account is known from the join hook on: on ghosts, in other zones, and after a crash", async () => {
  const seen = [];
  const note = (hook) => (_, entity) => void (entity.type === "player" && seen.push([hook, entity.account]));
  const kit = await borderland({
    authenticate,
    config: { zones: { cave: { terrain: { type: "flat" } } } },
    logic: { join: note("join"), restored: note("restored"), transferred: note("transferred") },
  });
  const ada = await kit.join("ada");
  const { id } = ada.me;
  for (const x of [-10, 10]) {
    kit.player(ada).teleport({ x, z: 10 });
    await kit.step(8);
    expect(kit.shards.map((shard) => shard.world().get(id).account)).toEqual(Array(4).fill(ACCOUNT));
  }

  kit.hostOf(id).crash();
  await kit.until(() => kit.hostsOf(id).length === 1 && ada.connected);
  kit.worldOf(id).transfer(id, "cave", { x: 500, z: 500 });
  await kit.until(() => ada.zone === "cave");
  expect(seen).toEqual(["join", "restored", "transferred"].map((hook) => [hook, ACCOUNT]));
  expect(kit.wolf(await kit.place("wolf", 1, 1)).account).toBe("");
});

test("a character that two accounts share has the account of whoever plays it now", async () => {
  const kit = await borderland({ authenticate: ({ name }) => ({ account: name, character: "shared" }) });
  await (await kit.enter("ada", 5, 5)).close();
  const bob = await kit.enter("bob", 5, 5);
  expect(kit.shards.map((shard) => shard.world().get(bob.me.id).account)).toEqual(Array(4).fill("bob"));
});
