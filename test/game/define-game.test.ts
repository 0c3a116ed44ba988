import { createJiti } from "jiti";
import { expect, test } from "vitest";
import { BUILT_IN_COMMANDS } from "../../src/game/built-ins.js";
import { catalogOf } from "../../src/game/catalog.js";
import { refsOf } from "../../src/game/refs.js";
import { defineGame, entity, t } from "../../src/index.js";

const withField = (hp: unknown) => ({ entities: { player: entity({ hp } as never) } });
const withPart = (part: object) => ({ entities: { player: entity({}) }, ...part });

test.each<[unknown, string]>([
  [{ entities: { wolf: entity({}) } }, "must have a player"],
  [{ entities: { player: { hp: t.u8() } } }, "entities.player must be made by entity("],
  [{ entities: { player: entity({}, { persist: false }) } }, "always persists"],
  [withField(100), "entities.player.hp must be a field type"],
  [withField(t.u8), "Call it"],
  [withField(t.u8(300)), "The default of entities.player.hp must be a whole number from 0 to 255"],
  [withField(t.list(t.u8(), undefined as never)), "needs { max }"],
  [withField(t.enum([])), "at least one option"],
  [withField(t.enum(["a", "a"])), '"a" twice'],
  [withField(t.struct({})), "at least one field"],
  [withField(t.struct({ pin: t.u8().serverOnly() })), "top-level"],
  [withField(t.u8().serverOnly().ownerWritable()), "both"],
  [withPart({ comands: {} }), 'unknown key "comands"'],
  [withPart({ commands: { attack: { target: t.ref() } } }), 'commands.attack has the unknown key "target"'],
  [withPart({ commands: { attack: { args: t.ref() } } }), "not one field type"],
  [withPart({ commands: { attack: { perSecond: 0 } } }), "perSecond"],
  [withPart({ commands: { $attack: {} } }), "reserved"],
  [withPart({ commands: { constructor: {} } }), "reserved"],
  [withPart({ events: { howl: { __proto__: t.u8() } } }), "reserved"],
  [withPart({ events: { howl: { secret: t.u8().serverOnly() } } }), "events.howl.secret"],
  [withPart({ animations: [..."abcdefghijklmno"] }), "at most 14"],
  [withPart({ animations: ["idle"] }), "built in"],
  [withPart({ movement: { step: 1 } }), "movement.step"],
])("a wrong declaration is refused (%#)", (game, text) => {
  expect(() => defineGame(game as never)).toThrow(
    expect.objectContaining({ code: "invalid_game", message: expect.stringContaining(text) }),
  );
});

test("a catalog puts server-only fields and built-ins last", () => {
  const catalog = catalogOf(
    defineGame({
      entities: { player: entity({ pin: t.u8().serverOnly(), hp: t.u8() }), wolf: entity({}, { sleeps: true }) },
      commands: {
        trade: { args: { with: t.ref(), lots: t.list(t.struct({ item: t.ref(), n: t.u8() }), { max: 3 }) } },
      },
      animations: ["bite"],
    }),
  );
  expect(catalog.entities.get("player").shape.fields.map(({ name }) => name)).toEqual(["hp", "pin"]);
  expect(catalog.entities.list).toMatchObject([
    { persist: true, sleeps: false },
    { persist: false, sleeps: true },
  ]);
  expect(catalog.commands.list.map(({ name }) => name)).toEqual(["trade", ...Object.keys(BUILT_IN_COMMANDS)]);
  expect(catalog.animations).toEqual(["idle", "move", "bite"]);
  expect(() => catalog.entities.get("bear")).toThrow('no entity type "bear". It declares: player, wolf.');
  const { args } = catalog.commands.get("trade");
  expect(refsOf(args, args.check({ with: 5, lots: [{ item: 0, n: 2 }, { item: 9 }] }))).toEqual([5, 9]);
});

test("a game made by a second copy of the package works", async () => {
  const other = await createJiti(import.meta.url).import<typeof import("../../src/index.js")>("../../src/index.ts");
  expect(other.t).not.toBe(t);
  const game = other.defineGame({ entities: { player: other.entity({ bag: other.t.map(t.u8(), { max: 1 }) }) } });
  expect(catalogOf(game).entities.get("player").shape.defaults()).toEqual([new Map()]);
});
