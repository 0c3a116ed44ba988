import { NinegridError } from "ninegrid";
import { serve } from "ninegrid/server";
import { expect, test } from "vitest";
import { scratchFolder } from "../../support/cli.js";
import { at, coded, game, scene } from "../scene.js";

test("a command gets checked arguments with their defaults, and its state is in place before its reply", async () => {
  const { enter } = await scene({
    logic: {
      commands: {
        act(_, me, { text, n }) {
          me.state.emote = text;
          return { n: n + 1 };
        },
      },
    },
  });
  const ada = await enter("ada");
  expect(await ada.call("act", { text: "hi" } as never)).toEqual({ n: 8 });
  expect(ada.me.state.emote).toBe("hi");
  for (const args of [{ n: 256 }, { text: "much too long" }, { other: 1 }])
    await expect(ada.call("act", args as never)).rejects.toMatchObject(coded("invalid_value"));
  await expect(ada.call("wave")).rejects.toMatchObject(coded("unknown_command"));
});

test("a declared error reaches the caller, and any other stays in the log", async () => {
  const { enter, log } = await scene({
    allowErrors: true,
    logic: {
      commands: {
        async act(_, __, { text }) {
          if (text === "far") throw new NinegridError("too_far", "Come closer.");
          if (text === "misfit") return { n: 999 };
          throw text === "stray" ? new NinegridError("undeclared") : new Error("the password is hunter2");
        },
      },
    },
  });
  const ada = await enter("ada");
  await expect(ada.call("act", { text: "far", n: 0 })).rejects.toMatchObject({
    code: "too_far",
    message: "Come closer.",
  });
  expect(log.filter(({ level }) => level === "error")).toEqual([]);
  for (const text of ["bug", "misfit", "stray"]) {
    const error = await ada.call("act", { text, n: 0 }).catch((failure) => failure);
    expect(error).toMatchObject({ code: "hook_failed", message: expect.not.stringContaining("hunter2") });
  }
  expect(log.some(({ message }) => message === "The commands.act hook failed")).toBe(true);
  expect(ada.connected).toBe(true);
});

test("a rate limit is per command and per player, and recovers", async () => {
  let waves = 0;
  const { enter, advance } = await scene({ logic: { commands: { wave: () => void waves++, act: () => ({ n: 0 }) } } });
  const [ada, bob] = [await enter("ada"), await enter("bob")];
  const calls = [1, 2, 3, 4].map(() => ada.call("wave"));
  const outcomes = await Promise.allSettled([...calls, ada.call("act", { text: "", n: 0 }), bob.call("wave")]);
  expect(outcomes.map((outcome) => ("reason" in outcome ? outcome.reason.code : "ok")).join(" ")).toBe(
    "ok ok rate_limited rate_limited ok ok",
  );
  await advance(1000);
  await ada.call("wave");
  expect(waves).toBe(4);
});

test("a ref that the caller cannot see is refused before the handler runs, however deep it lies", async () => {
  const targets: number[] = [];
  const { enter, world } = await scene({
    logic: { commands: { attack: (_, __, { target }) => void targets.push(target) } },
  });
  const [close, far] = [world.spawn("wolf", at(12)), world.spawn("wolf", at(900))];
  const veiled = world.spawn("wolf", { ...at(12), visibility: "ruled" });
  const ada = await enter("ada");
  for (const target of [far.id, veiled.id, 123_456]) {
    await expect(ada.call("attack", { target, also: [] })).rejects.toMatchObject(coded("not_visible"));
    await expect(ada.call("attack", { target: 0, also: [{ target }] })).rejects.toMatchObject(coded("not_visible"));
  }
  for (const target of [close.id, ada.me.id, 0]) await ada.call("attack", { target, also: [] });
  expect(targets).toEqual([close.id, ada.me.id, 0]);
});

test("one player's async commands run in turn, and hold up nobody else", async () => {
  const steps: string[] = [];
  const { enter } = await scene({
    backend: { rttMs: 100 },
    logic: {
      commands: {
        async act(world, _, { text }) {
          steps.push(`${text} starts`);
          if (text === "slow") await world.records.update("guild", "owls", (guild) => guild.gold++);
          steps.push(`${text} ends`);
          return { n: 0 };
        },
      },
    },
  });
  const [ada, bob] = [await enter("ada"), await enter("bob")];
  const act = (client: typeof ada, text: string) => client.call("act", { text, n: 0 });
  await Promise.all([act(ada, "slow"), act(ada, "next"), act(bob, "other")]);
  expect(steps).toEqual(["slow starts", "other starts", "other ends", "slow ends", "next starts", "next ends"]);
});

test("a misspelt hook or command stops the start, and a tick hook that throws stops no tick", async () => {
  for (const logic of [{ onJoin() {} }, { commands: { atack() {} } }])
    await expect(
      serve(game, { config: { port: 0, dataDir: scratchFolder() }, logic: logic as never }),
    ).rejects.toMatchObject(coded("invalid_game"));
  const { enter, step, log } = await scene({ allowErrors: true, logic: { tick: () => JSON.parse("") } });
  const ada = await enter("ada");
  ada.move({ x: 1, z: 0 });
  await step(10);
  expect(ada.me.position.x).toBeGreaterThan(19);
  expect(log.filter(({ level }) => level === "error").length).toBe(3);
});

test("a kicked player is told why, and the leave hook's change is stored", async () => {
  const { enter, until, world } = await scene({ logic: { leave: (_, player) => void player.state.gold++ } });
  const ada = await enter("ada");
  const reasons: Error[] = [];
  ada.on("close", (reason) => reasons.push(reason));
  world.kick(ada.me, "Be nice.");
  await until(() => reasons.length);
  expect(reasons).toMatchObject([{ code: "kicked", message: "Be nice." }]);
  expect((await enter("ada")).me.state.gold).toBe(1);
});
