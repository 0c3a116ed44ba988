import type { BareShape } from "../game/bare-shape.js";
import { type Field, MAP_KEY_BYTES } from "../game/fields.js";
import { type ByteReader, type ByteWriter, malformed } from "./bytes.js";

/** Writes a value that is already checked. docs/fields.md specifies the bytes. */
export function writeValue(out: ByteWriter, field: Field, value: unknown): void {
  if (field.optional) {
    out.u8(value === null ? 0 : 1);
    if (value === null) return;
  }
  const { children } = field;
  switch (field.kind) {
    case "u8":
    case "i8":
      out.u8(value as number);
      break;
    case "u16":
    case "u32":
    case "ref":
      out.varint(value as number);
      break;
    case "i16":
    case "i32":
      out.zigzag(value as number);
      break;
    case "f32":
      out.f32(value as number);
      break;
    case "f64":
      out.f64(value as number);
      break;
    case "bool":
      out.u8(value ? 1 : 0);
      break;
    case "string":
      out.string(value as string);
      break;
    case "enum":
      out.varint(field.options.indexOf(value as string));
      break;
    case "vector":
    case "quaternion":
    case "struct":
      for (const name in children) writeValue(out, children[name], (value as Record<string, unknown>)[name]);
      break;
    case "list":
      out.varint((value as unknown[]).length);
      for (const item of value as unknown[]) writeValue(out, children.item, item);
      break;
    case "map":
      out.varint((value as Map<string, unknown>).size);
      for (const [key, item] of value as Map<string, unknown>) {
        out.string(key);
        writeValue(out, children.item, item);
      }
      break;
    case "bytes":
      out.varint((value as Uint8Array).length);
      out.raw(value as Uint8Array);
      break;
  }
}

/** Returns a value that fits the field and shares nothing with the input, or throws `malformed_frame`. */
export function readValue(input: ByteReader, field: Field): unknown {
  if (field.optional && input.varint(1) === 0) return null;
  const { children } = field;
  switch (field.kind) {
    case "u8":
      return input.u8();
    case "i8":
      return input.i8();
    case "u16":
      return input.varint(0xffff);
    case "u32":
      return input.varint(0xffffffff);
    case "ref":
      return input.varint();
    case "i16":
      return input.zigzag(0xffff);
    case "i32":
      return input.zigzag(0xffffffff);
    case "f32":
      return finite(input.f32());
    case "f64":
      return finite(input.f64());
    case "bool": {
      const byte = input.u8();
      if (byte > 1) throw malformed(`a bool is ${byte}`);
      return byte === 1;
    }
    case "string":
      return input.string(field.max);
    case "enum":
      return field.options[input.varint(field.options.length - 1)];
    case "vector":
    case "quaternion":
    case "struct": {
      const struct: Record<string, unknown> = {};
      for (const name in children) struct[name] = readValue(input, children[name]);
      return struct;
    }
    case "list": {
      // Every value takes at least a byte, so a false count runs out of input before it costs memory.
      const list: unknown[] = [];
      for (let left = input.varint(field.max); left > 0; left--) list.push(readValue(input, children.item));
      return list;
    }
    case "map": {
      const map = new Map<string, unknown>();
      for (let left = input.varint(field.max); left > 0; left--) {
        const key = input.string(MAP_KEY_BYTES);
        if (map.has(key)) throw malformed("a map has a key twice");
        map.set(key, readValue(input, children.item));
      }
      return map;
    }
    case "bytes":
      return new Uint8Array(input.raw(input.varint(field.max)));
  }
}

/** Every field of the shape in order, whatever its scope. */
export function writeValues(out: ByteWriter, shape: BareShape, values: readonly unknown[]): void {
  for (const { field, index } of shape.fields) writeValue(out, field, values[index]);
}

export function readValues(input: ByteReader, shape: BareShape): unknown[] {
  return shape.fields.map(({ field }) => readValue(input, field));
}

function finite(value: number): number {
  if (!Number.isFinite(value)) throw malformed(`a number is ${value}`);
  return value + 0;
}
