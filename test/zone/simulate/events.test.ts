import type { Audience } from "ninegrid/server";
import { expect, test } from "vitest";
import { at, coded, scene } from "../scene.js";

test("an event reaches one client, viewers, a radius, a group or the zone, with or without the sender", async () => {
  const { enter, step, world } = await scene();
  const clients = [await enter("ada"), await enter("bob", 15), await enter("cy", 100), await enter("dee", 900)];
  const [ada, bob, cy, dee] = clients.map(({ player }) => player);
  for (const member of [ada, dee]) member.joinGroup("guild");
  const hearers = async (audience?: Audience) => {
    world.emit("say", { text: "hi" }, audience);
    await step();
    return clients.flatMap((client) => client.news().flatMap((line) => (line === "say hi" ? client.me.name : [])));
  };
  const cases: [Audience, string[]][] = [
    [{ to: ada }, ["ada"]],
    [{ to: [ada.id, ada, dee, 123_456] }, ["ada", "dee"]],
    [{ viewersOf: ada }, ["ada", "bob", "cy"]],
    [{ near: ada.position, radius: 5 }, ["ada", "bob"]],
    [{ group: "guild" }, ["ada", "dee"]],
    [{}, ["ada", "bob", "cy", "dee"]],
  ];
  for (const [audience, names] of cases) {
    expect(await hearers(audience)).toEqual(names);
    expect(await hearers({ ...audience, except: ada })).toEqual(names.slice(1));
  }
  expect(await hearers()).toHaveLength(4);
  expect(await hearers({ group: "nobody's" })).toEqual([]);
  ada.setVisibleTo(cy, false);
  ada.setVisibleTo(dee, true);
  expect(await hearers({ viewersOf: ada, except: bob })).toEqual(["ada", "dee"]);
});

test.each([
  { to: undefined },
  { group: undefined },
  { near: undefined },
  { viewers: 1 },
  { to: 1, group: "a" },
  7,
  null,
])("the unusable audience %o is refused, and is no shout", async (audience) => {
  const { world } = await scene();
  expect(() => world.emit("say", {}, audience as never)).toThrow(expect.objectContaining(coded("invalid_value")));
});

test("an entity given in place of an audience is refused", async () => {
  const { enter, world } = await scene();
  const { player } = await enter("ada");
  expect(() => world.emit("say", {}, player as never)).toThrow(expect.objectContaining(coded("invalid_value")));
});

test("within a tick come shows, changes, events in the order sent, and then hides", async () => {
  const { enter, step, world } = await scene();
  const old = world.spawn("wolf", { ...at(12), name: "old" });
  const ada = await enter("ada");
  ada.news();
  const held: boolean[] = [];
  ada.onEvent("say", ({ by }) => held.push(ada.entities.has(by)));
  world.despawn(old);
  world.emit("say", { text: "farewell", by: old.id }, { viewersOf: old });
  const young = world.spawn("wolf", { ...at(12), name: "young" });
  world.emit("say", { text: "hello", by: young.id }, { viewersOf: young });
  world.emit("say", { text: "all", by: young.id });
  ada.player.state.hp = 1;
  await step();
  expect(ada.news()).toEqual(["show young", "ada.hp 1", "say farewell", "say hello", "say all", "hide old"]);
  expect(held).toEqual([true, true, true]);
});

test("the viewers of a despawned entity can be named by its id, as it is in a ref", async () => {
  const { enter, step, world } = await scene();
  const { id } = world.spawn("wolf", at(12));
  const ada = await enter("ada");
  world.despawn(id);
  world.emit("say", { text: "farewell" }, { viewersOf: id });
  await step();
  expect(ada.news()).toEqual(["show wolf", "say farewell", "hide wolf"]);
});

test("what the join hook sends, to the newcomer or everyone, reaches a listener added after connect", async () => {
  const { enter, step } = await scene({
    logic: {
      join(world, player) {
        player.joinGroup("guild");
        world.emit("say", { text: `welcome ${player.name}` }, { to: player });
        world.emit("say", { text: `${player.name} came` }, { except: player });
        world.tell(player, "hurt", { amount: 1 });
        player.after(0, "hurt", { amount: 2 });
      },
      messages: {
        hurt(_, self, { amount }) {
          if (self.type === "player") self.state.hp -= amount;
        },
      },
    },
  });
  const [ada, bob] = [await enter("ada"), await enter("bob")];
  await step(2);
  const said = (client: typeof ada) => client.news().filter((line) => line.startsWith("say"));
  expect([said(ada), said(bob)]).toEqual([["say welcome ada", "say bob came"], ["say welcome bob"]]);
  expect([ada.me.state.hp, bob.me.state.hp]).toEqual([97, 97]);
});

test("events sent while a client is away arrive, in order, when it resumes", async () => {
  const { enter, step, drop, until, world } = await scene();
  const ada = await enter("ada");
  drop(ada, { ms: 1000 });
  for (const text of ["one", "two"]) {
    await step();
    world.emit("say", { text });
  }
  await until(() => ada.connected);
  await step();
  expect(ada.news()).toEqual(["say one", "say two"]);
});
