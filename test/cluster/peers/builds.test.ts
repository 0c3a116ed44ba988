import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";

const gameWith = (messages) =>
  defineGame({ entities: { player: entity({ had: t.list(t.string(), { max: 9 }) }) }, messages });
const gift = { kind: t.enum(["wood"]), items: t.list(t.struct({ name: t.string() }), { max: 1 }) };
const older = gameWith({ gift });
const note = (_, self, args) => void self.state.had.push(JSON.stringify(args));
const buildOf = (game, name) => ({ game, logic: { messages: { gift: note, [name]: note } } });

const NOVELTIES = [
  ["message", "curse", { gift, curse: { power: t.u8() } }, { power: 3 }],
  ["field", "gift", { gift: { ...gift, gems: t.u8() } }, { kind: "wood", items: [], gems: 3 }],
  ["enum value", "gift", { gift: { ...gift, kind: t.enum(["wood", "gold"]) } }, { kind: "gold", items: [] }],
  [
    "nested field",
    "gift",
    { gift: { ...gift, items: t.list(t.struct({ name: t.string(), runes: t.u8() }), { max: 1 }) } },
    { kind: "wood", items: [{ name: "axe", runes: 2 }] },
  ],
];

test.each(NOVELTIES)(
  "an older build keeps mail and timers with a new %s for the newer",
  async (novelty, name, messages, args) => {
    const kit = await testWorld(older, buildOf(older, "gift"));
    const build = buildOf(gameWith(messages), name);
    const newer = await kit.addShard(build);
    const ada = await kit.join("ada");
    await kit.advance(2000);
    await newer.world().transact([ada.me.id], (me) => {
      me.after(10, name, args);
      me.after(11, "gift", { kind: "wood" }, "plain");
    });
    await ada.close();
    await kit.settle(newer.world().send("guest:ada", name, args, { keep: true }));
    await newer.drain();

    // The older build is restarted too, so that it has never met the newer.
    await kit.shards[0].drain();
    const restarted = await kit.addShard();
    const back = await kit.join("ada");
    await kit.advance(30_000);
    expect(back.me.state.had).not.toContain(JSON.stringify(args));
    expect(back.me.state.had).toHaveLength(novelty === "field" ? 0 : 1);

    await kit.addShard(build);
    await restarted.drain();
    await kit.advance(2000);
    expect(back.me.state.had.filter((had) => had === JSON.stringify(args))).toHaveLength(2);
    expect(back.me.state.had).toHaveLength(3);
  },
);

test("mail and timers with a field that the game has dropped still run", async () => {
  const first = gameWith({ gift: { ...gift, gems: t.u8() } });
  const kit = await testWorld(first, buildOf(first, "gift"));
  const ada = await kit.join("ada");
  kit.world.get(ada.me.id).after(5, "gift", { gems: 1 });
  await ada.close();
  await kit.settle(kit.world.send("guest:ada", "gift", { gems: 1 }, { keep: true }));
  await kit.addShard(buildOf(older, "gift"));
  await kit.shards[0].drain();
  const back = await kit.join("ada");
  await kit.advance(6000);
  expect(back.me.state.had).toHaveLength(2);
});

const arena = { instanced: true, openToClients: true };
const withIsland = { config: { zones: { island: {}, arena } } };
const where = ({ zone, me }) => `${zone} ${me.position.x},${me.position.z}`;

async function islander() {
  const kit = await testWorld(older, { config: { zones: { arena } } });
  const newer = await kit.addShard(withIsland);
  const ada = await kit.join("ada");
  await kit.advance(2000);
  await newer.world().transact([ada.me.id], (me) => newer.world().transfer(me, "island", { x: 50, z: 60 }));
  await kit.until(() => ada.zone === "island");
  return { kit, newer, ada };
}

test("a player in a new zone who logs in through an older shard is sent on", async () => {
  const { kit, ada } = await islander();
  await ada.close();
  expect(where(await kit.join("ada", { via: kit.shards[0] }))).toBe("island 50,60");
});

test.each(["drain", "crash"])("she waits while the only newer shard is replaced after a %s", async (how) => {
  const { kit, newer } = await islander();
  await newer[how]();
  await kit.advance(30_000);
  await expect(kit.join("ada")).rejects.toMatchObject({ code: "busy", retryable: true });
  await kit.addShard(withIsland);
  await kit.advance(1000);
  expect(where(await kit.join("ada", { via: kit.shards[0] }))).toBe("island 50,60");
});

test("she returns there from a room that an older shard hosts", async () => {
  const { kit, ada } = await islander();
  await ada.rooms.create({ zone: "arena" });
  expect(ada.shard).toBe(kit.shards[0].name);
  await ada.rooms.leave();
  await kit.step(2);
  expect(where(ada)).toBe("island 50,60");
});

test("once the zone has been dropped, she starts in the main one", async () => {
  const { kit, newer, ada } = await islander();
  await ada.close();
  await kit.addShard();
  await Promise.all([newer.drain(), kit.shards[0].drain()]);
  await kit.advance(1000);
  expect((await kit.join("ada")).zone).toBe("main");
});
