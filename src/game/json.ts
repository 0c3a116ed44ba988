// The JSON form of values, which calls use: a map is an object, bytes are base64, and the rest are themselves.
import { isRecord, misfit } from "./check.js";
import type { Field } from "./fields.js";
import { fromBase64, toBase64 } from "./stored.js";

export function toJson(values: unknown): string {
  return JSON.stringify(values, function (this: Record<string, unknown>, key, value) {
    // A Buffer has turned itself into an object by now.
    const given = this[key];
    if (given instanceof Uint8Array) return toBase64(given);
    if (given instanceof Map) return Object.fromEntries(given);
    // NaN would become null, which fits an optional field.
    return typeof value === "number" && !Number.isFinite(value) ? `${value}` : value;
  });
}

/** Gives parsed JSON its maps and bytes back. What does not fit is left for `checkValue` to name. */
export function fromJson({ kind, children }: Pick<Field, "kind" | "children">, value: unknown, path: string): unknown {
  if (kind === "bytes" && value !== null) {
    try {
      if (typeof value === "string") return fromBase64(value);
    } catch {}
    throw misfit(path, "base64 text", value);
  }
  if (kind === "list" && Array.isArray(value)) {
    return value.map((item, at) => fromJson(children.item, item, `${path}[${at}]`));
  }
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([key, item]): [string, unknown] => {
    const field = kind === "map" ? children.item : Object.hasOwn(children, key) && children[key];
    return [key, field ? fromJson(field, item, `${path}.${key}`) : item];
  });
  return kind === "map" ? new Map(entries) : Object.fromEntries(entries);
}
