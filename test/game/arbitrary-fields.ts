import fc from "fast-check";
import { type Field, t } from "../../src/game/fields.js";

interface Typed {
  field: Field;
  value: fc.Arbitrary<unknown>;
}

const whole = (field: Field, min: number, max: number): Typed => ({ field, value: fc.integer({ min, max }) });
const f32 = fc.float({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
const f64 = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
const text = fc.oneof(fc.string({ unit: "binary", maxLength: 20 }), fc.constantFrom("", "__proto__", "7", "\ufeffa"));
const plain = (parts: Record<string, fc.Arbitrary<unknown>>) => fc.record(parts, { noNullPrototype: true });

const leaf = fc.constantFrom<Typed>(
  whole(t.u8(), 0, 255),
  whole(t.u16(), 0, 65_535),
  whole(t.u32(), 0, 2 ** 32 - 1),
  whole(t.i8(), -128, 127),
  whole(t.i16(), -32_768, 32_767),
  whole(t.i32(), -(2 ** 31), 2 ** 31 - 1),
  { field: t.f32(), value: f32 },
  { field: t.f64(), value: f64 },
  { field: t.bool(), value: fc.boolean() },
  { field: t.string(), value: text },
  { field: t.enum(["elf", "orc"]), value: fc.constantFrom("elf", "orc") },
  { field: t.ref(), value: fc.maxSafeNat() },
  { field: t.vector(), value: plain({ x: f64, y: f64, z: f64 }) },
  { field: t.quaternion(), value: plain({ x: f32, y: f32, z: f32, w: f32 }) },
  { field: t.bytes({ max: 300 }), value: fc.uint8Array({ maxLength: 300, size: "max" }) },
);

function typed(depth: number): fc.Arbitrary<Typed> {
  if (depth === 0) return leaf;
  const inner = typed(depth - 1);
  return fc.oneof(
    leaf,
    inner.map(({ field, value }) => ({ field: t.optional(field), value: fc.option(value, { freq: 2 }) })),
    inner.map(({ field, value }) => ({ field: t.list(field, { max: 4 }), value: fc.array(value, { maxLength: 4 }) })),
    inner.map(({ field, value }) => ({
      field: t.map(field, { max: 4 }),
      value: fc.array(fc.tuple(text, value), { maxLength: 4 }).map((pairs) => new Map(pairs)),
    })),
    fc
      .tuple(inner, inner)
      .map(([a, b]) => ({ field: t.struct({ a: a.field, b: b.field }), value: plain({ a: a.value, b: b.value }) })),
  );
}

/** A field of any type, nested up to three deep, with a value that fits it. */
export const fieldAndValue = typed(3).chain(({ field, value }) => fc.tuple(fc.constant(field), value));
