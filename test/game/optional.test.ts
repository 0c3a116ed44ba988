import fc from "fast-check";
import { defineGame, entity, plainCopy, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { fromStored } from "../../src/game/from-stored.js";
import { fromJson, toJson } from "../../src/game/json.js";
import { Shape } from "../../src/game/shape.js";
import { createState } from "../../src/game/state.js";
import { fieldAndValue } from "./arbitrary-fields.js";

const slot = t.optional(t.struct({ item: t.string(), gems: t.list(t.optional(t.u8()), { max: 3 }) }));
const game = defineGame({
  entities: {
    player: entity({
      bag: t.list(slot, { max: 3 }),
      worn: t.map(slot, { max: 3 }),
      title: t.optional(t.string(), "novice").ownerWritable(),
      pin: t.optional(t.u16().ownerOnly()),
      aim: t.optional(t.f32()),
    }),
  },
  commands: { keep: { args: { slot, friend: t.optional(t.ref()) }, reply: { slot } } },
  messages: { given: { slot } },
  events: { shown: { slot } },
  records: { locker: { slot } },
  movement: {
    input: { aim: t.optional(t.f32()) },
    step: (body, { fields }) => Object.assign(body, { yaw: fields.aim ?? 1 }),
  },
});
const axe = { item: "axe", gems: [null, 0] };

test("null and a value both go through commands, records, messages, events and state, and are stored", async () => {
  const { join, step } = await testWorld(game, {
    logic: {
      commands: {
        async keep(world, me, { slot }) {
          await world.records.update("locker", "a", (locker) => Object.assign(locker, { slot }));
          const stored = await world.records.get("locker", "a");
          world.tell(me, "given", stored);
          return stored;
        },
      },
      messages: {
        given(world, self, { slot }) {
          self.state.bag.push(slot);
          self.state.worn.set(`${self.state.bag.length}`, slot);
          world.emit("shown", { slot });
        },
      },
    },
  });
  const [ada, bob] = [await join("ada"), await join("bob")];
  expect(ada.me.state).toEqual({ bag: [], worn: new Map(), title: "novice", pin: null, aim: null });
  expect(bob.entities.get(ada.me.id).state).not.toHaveProperty("pin");
  const shown = [];
  bob.onEvent("shown", ({ slot }) => shown.push(slot));
  const replies = [await ada.call("keep", { slot: axe }), await ada.call("keep", { slot: null, friend: null })];
  ada.set(ada.me, "title", null);
  await step(3);
  expect([replies.map(({ slot }) => slot), shown]).toEqual(Array(2).fill([axe, null]));
  await ada.close();
  const worn = new Map(Object.entries({ 1: axe, 2: null }));
  expect((await join("ada")).me.state).toMatchObject({ bag: [axe, null], worn, title: null });
});

test("an input's optional field tells 0 from null, and an optional ref must be in sight", async () => {
  const { join, step, world } = await testWorld(game, { logic: { commands: { keep() {} } } });
  const ada = await join("ada");
  const yaws = [];
  for (const aim of [0, null]) {
    ada.move({ x: 1, z: 0 }, { input: { aim } });
    await step(4);
    yaws.push(world.get(ada.me.id).yaw);
  }
  expect(yaws).toEqual([0, 1]);
  await expect(ada.call("keep", { friend: 999_999 })).rejects.toMatchObject({ code: "not_visible" });
});

test("a field that is made optional keeps its stored value, and a stored null needs an optional field", () => {
  fc.assert(
    fc.property(fieldAndValue, ([field, value]) => {
      const stored = JSON.parse(JSON.stringify(new Shape("old", { field }).toStored([value])));
      const loaded = fromStored(new Shape("new", { field: t.optional(field) }), stored);
      expect(loaded).toEqual({ values: [value], misfits: [] });
      expect(fromStored(new Shape("old", { field }), { field: null }).misfits).toEqual(field.optional ? [] : ["field"]);
    }),
    { seed: 1 },
  );
});

test("a slip with an optional field is named", () => {
  const declare = (field) => () => defineGame({ entities: { player: entity({ field }) } });
  expect(declare(t.optional(t.u8))).toThrow("entities.player.field must be a field type");
  expect(declare(t.optional(t.u8(), 256))).toThrow("The default of entities.player.field must be");
  const nested = (levels) => (levels === 0 ? t.u8() : t.optional(t.list(nested(levels - 1), { max: 1 })));
  expect(declare(t.list(nested(3), { max: 1 }))).not.toThrow();
  expect(declare(nested(4))).toThrow("nested more than 8 deep");
});

test("any value comes back from its JSON form", () => {
  fc.assert(
    fc.property(fieldAndValue, ([field, value]) => {
      expect(fromJson(field, JSON.parse(toJson(value)), "field")).toEqual(value);
    }),
    { seed: 1 },
  );
});

function partsOf(value) {
  if (typeof value !== "object" || value === null) return [];
  return [value, ...(value instanceof Map ? [...value.values()] : Object.values(value)).flatMap(partsOf)];
}

test("a plain copy of any state is equal, has no proxy in it, and shares nothing", () => {
  fc.assert(
    fc.property(fieldAndValue, ([field, value]) => {
      const holder = { values: [value], assertWritable() {}, willChange() {} };
      const state = createState(new Shape("wolf", { field }), holder);
      expect(structuredClone(plainCopy(state))).toEqual({ field: value });
      expect(structuredClone(plainCopy(state.field))).toEqual(value);
      const held = new Set(partsOf(value));
      expect(partsOf([plainCopy(state), plainCopy(value)]).filter((part) => held.has(part))).toEqual([]);
    }),
    { seed: 1 },
  );
});
