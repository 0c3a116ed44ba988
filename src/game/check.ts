import { NinegridError } from "./errors.js";
import { type Field, type Fields, MAP_KEY_BYTES } from "./fields.js";

const LONE_SURROGATE = /\p{Surrogate}/u;

/** Returns a deep copy of `value` as the field holds it, or throws `invalid_value` naming `path`. */
export function checkValue(field: Field, value: unknown, path: string): unknown {
  if (value === null && field.optional) return null;
  switch (field.kind) {
    case "u8":
      return checkInteger(value, 0, 0xff, path);
    case "u16":
      return checkInteger(value, 0, 0xffff, path);
    case "u32":
      return checkInteger(value, 0, 0xffffffff, path);
    case "i8":
      return checkInteger(value, -0x80, 0x7f, path);
    case "i16":
      return checkInteger(value, -0x8000, 0x7fff, path);
    case "i32":
      return checkInteger(value, -0x80000000, 0x7fffffff, path);
    case "f32":
      // Adding 0 turns -0 into 0, which is what the store would give back.
      if (typeof value === "number" && Number.isFinite(Math.fround(value))) return Math.fround(value) + 0;
      throw misfit(path, "a finite number within the range of a 32-bit float", value);
    case "f64":
      if (typeof value === "number" && Number.isFinite(value)) return value + 0;
      throw misfit(path, "a finite number", value);
    case "bool":
      if (typeof value === "boolean") return value;
      throw misfit(path, "true or false", value);
    case "string":
      return checkText(value, field.max, path);
    case "enum":
      if (typeof value === "string" && field.options.includes(value)) return value;
      throw misfit(path, `one of ${field.options.join(", ")}`, value);
    case "ref":
      if (typeof value === "number" && Number.isSafeInteger(value) && value >= 0) return value + 0;
      throw misfit(path, "an entity's id, or 0 for none", value);
    default:
      return checkComposite(field, value, path);
  }
}

function checkComposite(field: Field, value: unknown, path: string): unknown {
  const { kind, children } = field;
  if (kind === "bytes") {
    if (!(value instanceof Uint8Array)) throw misfit(path, "a Uint8Array", value);
    if (value.length > field.max) throw invalid(`${path} holds at most ${field.max} bytes, not ${value.length}.`);
    return new Uint8Array(value);
  }
  if (kind === "list") {
    if (!Array.isArray(value)) throw misfit(path, "an array", value);
    checkCount(field, value.length, path);
    return Array.from(value, (item, index) => checkValue(children.item, item, `${path}[${index}]`));
  }
  if (kind === "map") return checkMap(field, value, path);
  if (!isRecord(value)) throw misfit(path, `an object with ${Object.keys(children).join(", ")}`, value);
  // A vector may be an engine's own class, with more on it than its components, but it must have them all.
  if (kind === "struct") checkKeys(children, value, path);
  const copy: Record<string, unknown> = {};
  for (const name in children) {
    const given = value[name] === undefined && kind === "struct" ? children[name].initial : value[name];
    copy[name] = checkValue(children[name], given, `${path}.${name}`);
  }
  return copy;
}

function checkMap(field: Field, value: unknown, path: string): Map<string, unknown> {
  if (!(value instanceof Map) && !isRecord(value)) throw misfit(path, "a Map", value);
  const entries: Map<unknown, unknown> = value instanceof Map ? value : new Map(Object.entries(value));
  checkCount(field, entries.size, path);
  const copy = new Map<string, unknown>();
  for (const [key, item] of entries) {
    copy.set(checkMapKey(key, path), checkValue(field.children.item, item, `${path}[${describe(key)}]`));
  }
  return copy;
}

function checkInteger(value: unknown, min: number, max: number, path: string): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value + 0;
  throw misfit(path, `a whole number from ${min} to ${max}`, value);
}

export function checkText(value: unknown, maxBytes: number, path: string): string {
  if (typeof value !== "string") throw misfit(path, "a string", value);
  if (value.length > maxBytes || utf8Length(value) > maxBytes) {
    throw misfit(path, `at most ${maxBytes} bytes of UTF-8`, value);
  }
  if (LONE_SURROGATE.test(value)) throw misfit(path, "whole Unicode characters, with no lone surrogate", value);
  return value;
}

export function checkMapKey(key: unknown, path: string): string {
  return checkText(key, MAP_KEY_BYTES, `A key of ${path}`);
}

export function checkCount(field: Field, count: number, path: string): void {
  if (count > field.max) throw invalid(`${path} holds at most ${field.max} entries, not ${count}.`);
}

export function checkKeys(fields: Fields, value: object, path: string): void {
  for (const key of Object.keys(value)) if (!Object.hasOwn(fields, key)) throw unknownField(fields, key, path);
}

/** A misspelt option would otherwise be dropped without a word. */
export function checkOptions(method: string, options: object, known: readonly string[]): void {
  if (!isRecord(options)) {
    throw invalid(`${method} takes options such as { ${known[0]} }, not ${describe(options)}.`);
  }
  for (const key in options) {
    if (!known.includes(key)) throw invalid(`${method} has no option ${describe(key)}. It has ${known.join(", ")}.`);
  }
}

export function unknownField(fields: Fields, key: string | symbol, path: string): NinegridError {
  return invalid(`${path} has no field ${describe(key)}. Its fields are: ${Object.keys(fields).join(", ") || "none"}.`);
}

/** An object of named values: not an array, Map, Set, Date, Promise or the like. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** The bytes that TextEncoder would write, without writing them. */
export function utf8Length(text: string): number {
  let bytes = 0;
  for (let index = 0; index < text.length; index++) {
    const point = text.codePointAt(index) ?? 0;
    bytes += point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    if (point >= 0x10000) index++;
  }
  return bytes;
}

/** A value as an error message shows it: short, and with text quoted. */
export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}…` : value);
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return "an array";
  if (isRecord(value)) return "an object";
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  return `${/^[AEIO]/.test(kind) ? "an" : "a"} ${kind}`;
}

export function misfit(path: string, expected: string, value: unknown): NinegridError {
  return invalid(`${path} must be ${expected}, not ${describe(value)}.`);
}

export function invalid(message: string): NinegridError {
  return new NinegridError("invalid_value", message);
}
