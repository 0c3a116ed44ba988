import { utf8Length } from "../game/check.js";
import { NinegridError } from "../game/errors.js";

const encoder = new TextEncoder();
// A leading U+FEFF is part of the text, and must not be dropped.
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
/** Floats pass through here, so that a reader need not make a DataView of its own. */
const scratch = new DataView(new ArrayBuffer(8));

export function malformed(reason: string): NinegridError {
  return new NinegridError("malformed_frame", `The message is malformed: ${reason}.`);
}

export function decodeText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw malformed("a string is not UTF-8");
  }
}

/** A growing little-endian buffer. It does not check ranges: values are checked when they are assigned. */
export class ByteWriter {
  /** Bytes written. Lower it to take writes back. */
  length = 0;
  #bytes: Uint8Array;
  #data: DataView;

  constructor(capacity = 256) {
    this.#bytes = new Uint8Array(capacity);
    this.#data = new DataView(this.#bytes.buffer);
  }

  reset(): void {
    this.length = 0;
  }

  u8(value: number): void {
    const at = this.#claim(1);
    this.#bytes[at] = value;
  }

  i8(value: number): void {
    this.u8(value);
  }

  u16(value: number): void {
    const at = this.#claim(2);
    this.#data.setUint16(at, value, true);
  }

  i16(value: number): void {
    this.u16(value);
  }

  u32(value: number): void {
    const at = this.#claim(4);
    this.#data.setUint32(at, value, true);
  }

  i32(value: number): void {
    this.u32(value);
  }

  f32(value: number): void {
    const at = this.#claim(4);
    this.#data.setFloat32(at, value, true);
  }

  f64(value: number): void {
    const at = this.#claim(8);
    this.#data.setFloat64(at, value, true);
  }

  /** Unsigned LEB128, for any safe integer from 0. */
  varint(value: number): void {
    let rest = value;
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.u8((rest & 0x7f) | 0x80);
    this.u8(rest);
  }

  /** A varint of 0, -1, 1, -2, … numbered from 0. */
  zigzag(value: number): void {
    this.varint(value < 0 ? -2 * value - 1 : 2 * value);
  }

  /** A varint count of bytes, then UTF-8. */
  string(text: string): void {
    const size = utf8Length(text);
    this.varint(size);
    const at = this.#claim(size);
    encoder.encodeInto(text, this.#bytes.subarray(at, at + size));
  }

  raw(bytes: Uint8Array): void {
    const at = this.#claim(bytes.length);
    this.#bytes.set(bytes, at);
  }

  /** Valid until the next write. */
  view(): Uint8Array {
    return this.#bytes.subarray(0, this.length);
  }

  copy(): Uint8Array {
    return this.#bytes.slice(0, this.length);
  }

  /** May replace the buffer, so call it before reading `#bytes` or `#data`. */
  #claim(size: number): number {
    const at = this.length;
    this.length = at + size;
    if (this.length > this.#bytes.length) {
      const grown = new Uint8Array(Math.max(this.length, this.#bytes.length * 2));
      grown.set(this.#bytes);
      this.#bytes = grown;
      this.#data = new DataView(grown.buffer);
    }
    return at;
  }
}

/** Reads what a ByteWriter wrote, at any alignment. Throws `malformed_frame` rather than read past the end. */
export class ByteReader {
  readonly #bytes: Uint8Array;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get done(): boolean {
    return this.#at >= this.#bytes.length;
  }

  get remaining(): number {
    return this.#bytes.length - this.#at;
  }

  u8(): number {
    return this.#bytes[this.#take(1)];
  }

  i8(): number {
    return (this.u8() << 24) >> 24;
  }

  u16(): number {
    return this.u8() | (this.u8() << 8);
  }

  i16(): number {
    return (this.u16() << 16) >> 16;
  }

  u32(): number {
    return this.i32() >>> 0;
  }

  i32(): number {
    return this.u16() | (this.u16() << 16);
  }

  f32(): number {
    scratch.setInt32(0, this.i32(), true);
    return scratch.getFloat32(0, true);
  }

  f64(): number {
    scratch.setInt32(0, this.i32(), true);
    scratch.setInt32(4, this.i32(), true);
    return scratch.getFloat64(0, true);
  }

  varint(max = Number.MAX_SAFE_INTEGER): number {
    let value = 0;
    for (let scale = 1; scale <= 2 ** 49; scale *= 0x80) {
      const byte = this.u8();
      value += (byte & 0x7f) * scale;
      if (byte >= 0x80) continue;
      if (value > max) throw malformed(`${value} is more than the ${max} allowed`);
      return value;
    }
    throw malformed("a varint is longer than 8 bytes");
  }

  /** `max` bounds the encoded number: 0xffff allows exactly the range of an i16. */
  zigzag(max?: number): number {
    const coded = this.varint(max);
    return coded % 2 === 0 ? coded / 2 : -(coded + 1) / 2;
  }

  string(maxBytes?: number): string {
    return decodeText(this.raw(this.varint(maxBytes)));
  }

  /** A view of the source, not a copy. */
  raw(size: number): Uint8Array {
    const at = this.#take(size);
    return this.#bytes.subarray(at, at + size);
  }

  #take(size: number): number {
    const at = this.#at;
    if (size > this.#bytes.length - at) throw malformed("it ends in the middle of a value");
    this.#at = at + size;
    return at;
  }
}
