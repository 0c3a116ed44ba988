import fc from "fast-check";
import { Builder } from "flatbuffers";
import { expect, test } from "vitest";
import { catalogOf } from "../../src/game/catalog.js";
import { checkValue } from "../../src/game/check.js";
import { type Field, KINDS } from "../../src/game/fields.js";
import { type AnyGame, defineGame, entity, t } from "../../src/index.js";
import { ByteReader, ByteWriter } from "../../src/protocol/bytes.js";
import { Kind } from "../../src/protocol/generated/ninegrid/wire/kind.js";
import { writeLayout } from "../../src/protocol/layout.js";
import { readLayout } from "../../src/protocol/layout-reader.js";
import { TableReader } from "../../src/protocol/table-reader.js";
import { readValue, readValues, writeValue } from "../../src/protocol/values.js";
import { fieldAndValue } from "../game/arbitrary-fields.js";

const malformed = expect.objectContaining({ code: "malformed_frame" });

function encode(field: Field, value: unknown) {
  const out = new ByteWriter(1);
  writeValue(out, field, value);
  return out.copy();
}

function send(game: AnyGame) {
  const builder = new Builder();
  builder.finish(writeLayout(builder, catalogOf(game)));
  const bytes = builder.asUint8Array();
  return { bytes, catalog: readLayout(TableReader.root(bytes)) };
}

test.each<[Field, unknown, string]>([
  [t.i8(), -2, "fe"],
  [t.u16(), 300, "ac02"],
  [t.i32(), -3, "05"],
  [t.ref(), 2 ** 53 - 1, "ffffffffffffff0f"],
  [t.f32(), 1.5, "0000c03f"],
  [t.string(), "é", "02c3a9"],
  [t.enum(["elf", "orc"]), "orc", "01"],
  [t.list(t.bool(), { max: 4 }), [true, false], "020100"],
  [t.map(t.u8(), { max: 4 }), new Map([["a", 7]]), "01016107"],
])("the documented examples are the real bytes (%#)", (field, value, hex) => {
  expect(Buffer.from(encode(field, value)).toString("hex")).toBe(hex);
});

test("a client reads any value from the layout alone, at any offset, and refuses it cut short", () => {
  const check = fc.property(fieldAndValue, fc.nat(7), ([field, value], offset) => {
    const { shape } = send(defineGame({ entities: { player: entity({ field }) } })).catalog.entities.get("player");
    const bytes = Buffer.concat([Buffer.alloc(offset), encode(field, value)]).subarray(offset);
    expect(() => readValues(new ByteReader(bytes.subarray(0, -1)), shape)).toThrow(malformed);
    const input = new ByteReader(bytes);
    const values = readValues(input, shape);
    bytes.fill(0);
    expect([values, input.done]).toEqual([[value], true]);
  });
  fc.assert(check, { seed: 1, numRuns: 500 });
});

test("damaged bytes give a value that fits or a malformed_frame", () => {
  const check = fc.property(fieldAndValue, fc.nat(), fc.nat(255), ([field, value], at, byte) => {
    const bytes = encode(field, value);
    bytes[at % bytes.length] = byte;
    let read: unknown;
    try {
      read = readValue(new ByteReader(bytes), field);
    } catch (error) {
      expect(error).toEqual(malformed);
      return;
    }
    expect(checkValue(field, read, "value")).toEqual(read);
  });
  fc.assert(check, { seed: 1, numRuns: 1000 });
});

test.each<[string, Field, string]>([
  ["a u16 of 65,536", t.u16(), "808004"],
  ["an i16 of 32,768", t.i16(), "808004"],
  ["a ref of 2^53", t.ref(), "8080808080808010"],
  ["an endless varint", t.ref(), "808080808080808000"],
  ["NaN", t.f32(), "0000c07f"],
  ["a bool of 2", t.bool(), "02"],
  ["an option that does not exist", t.enum(["elf"]), "01"],
  ["an encoded surrogate", t.string(), "03eda080"],
  ["a long string", t.string("", { max: 1 }), "026161"],
  ["a long list", t.list(t.u8(), { max: 1 }), "020000"],
  ["a repeated key", t.map(t.u8(), { max: 2 }), "02016100016100"],
])("%s is refused", (_, field, hex) => {
  expect(() => readValue(new ByteReader(Buffer.from(hex, "hex")), field)).toThrow(malformed);
});

test("the layout has what a client needs and nothing of the server's", () => {
  const { bytes, catalog } = send(
    defineGame({
      entities: {
        player: entity({ secretPin: t.u8().serverOnly(), hp: t.u8(), gold: t.u8().ownerOnly().ownerWritable() }),
      },
      commands: { attack: { args: { target: t.ref() }, reply: { landed: t.bool() } } },
      messages: { secretNote: {} },
      animations: ["bite"],
      movement: { input: { sprint: t.bool() }, step() {} },
    }),
  );
  expect(Buffer.from(bytes).includes("secret")).toBe(false);
  expect(catalog.entities.get("player").shape.fields).toMatchObject([
    { name: "hp", field: { scope: "public", writable: false } },
    { name: "gold", field: { scope: "owner", writable: true } },
  ]);
  expect(catalog.commands.get("attack").reply.fields).toMatchObject([{ name: "landed" }]);
  expect(catalog.events.list.map(({ name }) => name)).toEqual([
    "$projectile",
    "$projectileEnd",
    "$room",
    "$lobby",
    "$joinFailed",
    "$raised",
    "$level",
  ]);
  expect(catalog).toMatchObject({
    animations: ["idle", "move", "bite"],
    customStep: true,
    input: { fields: [{ name: "sprint" }] },
  });
  expect(KINDS.map((_, index) => Kind[index].toLowerCase())).toEqual(KINDS);
});
