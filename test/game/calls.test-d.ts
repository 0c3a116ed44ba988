import { type AnyGame, defineGame, entity, plainCopy, t } from "ninegrid";
import { callServer } from "ninegrid/client";
import { type AuthenticateHook, type Logic, type Player, serve } from "ninegrid/server";
import { testWorld } from "ninegrid/testing";
import { expectTypeOf, test } from "vitest";

const game = defineGame({
  entities: {
    player: entity({ bag: t.list(t.optional(t.string()), { max: 4 }), pin: t.optional(t.u8()).ownerOnly() }),
  },
  records: { hero: { level: t.u8() } },
  events: { news: {} },
  calls: {
    grant: { from: "backend", args: { order: t.string() }, reply: { sent: t.bool() } },
    heroes: { from: "account", reply: { levels: t.map(t.optional(t.u8()), { max: 8 }) } },
  },
});
type Game = typeof game;

test("a handler's arguments, caller and reply come from the declaration", () => {
  const logic: Logic<Game> = {
    calls: {
      grant(world, args, { account }) {
        expectTypeOf(args).toEqualTypeOf<{ order: string }>();
        expectTypeOf(account).toEqualTypeOf<undefined>();
        world.emit("news", {}, { everyone: true });
        return { sent: true };
      },
      async heroes(_world, _args, { account }) {
        expectTypeOf(account).toEqualTypeOf<string>();
        return { levels: new Map([["elf", null]]) };
      },
    },
  };
  // @ts-expect-error the reply has the wrong type
  logic.calls = { grant: () => ({ sent: 1 }) };
  // @ts-expect-error there is no such call
  logic.calls = { refund() {} };
  // @ts-expect-error a call says who may make it
  defineGame({ entities: game.entities, calls: { grant: {} } });
  expectTypeOf(game).toExtend<AnyGame>();
});

test("callServer is typed by the game, in the SDK and the kit, and takes anything without one", async () => {
  expectTypeOf(await callServer("", "grant", { order: "a" }, { game })).toEqualTypeOf<{ sent: boolean }>();
  expectTypeOf((await callServer("", "heroes", {}, { game })).levels).toEqualTypeOf<Map<string, number | null>>();
  // @ts-expect-error the argument has the wrong type
  await callServer("", "grant", { order: 1 }, { game });
  // @ts-expect-error there is no such call
  await callServer("", "refund", {}, { game });
  expectTypeOf((await callServer("", "refund", { order: 1 }, { token: "" })).sent).toBeUnknown();
  expectTypeOf(await (await testWorld(game)).callServer("grant", { order: "a" })).toEqualTypeOf<{ sent: boolean }>();
});

test("the authenticate hook has the game's records, and one written for any game still fits", () => {
  const typed: AuthenticateHook<Game> = async ({ records }) => {
    expectTypeOf(await records.get("hero", "elf")).toEqualTypeOf<{ level: number } | undefined>();
    return true;
  };
  const untyped: AuthenticateHook = ({ name }) => name !== "eve";
  serve(game, { authenticate: typed });
  testWorld(game, { authenticate: typed });
  serve(game, { authenticate: async ({ records }) => (await records.get("hero", "elf"))?.level.toFixed() === "1" });
  serve(game, { authenticate: untyped });
  testWorld(game, { authenticate: untyped });
  testWorld(game, { authenticate: async ({ name }) => ({ account: name, character: name, name }) });
});

test("an optional field may be null, in state and in its copy", () => {
  const player = {} as Player<Game>;
  expectTypeOf(plainCopy(player.state)).toEqualTypeOf<{ bag: (string | null)[]; pin: number | null }>();
  expectTypeOf(player.account).toEqualTypeOf<string>();
});
