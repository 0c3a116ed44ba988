import type { Vec3 } from "./geometry.js";

/** In the order of `Kind` in schemas/layout.fbs. */
export const KINDS = [
  "u8",
  "u16",
  "u32",
  "i8",
  "i16",
  "i32",
  "f32",
  "f64",
  "bool",
  "string",
  "enum",
  "ref",
  "vector",
  "quaternion",
  "struct",
  "list",
  "map",
  "bytes",
] as const;

export type FieldKind = (typeof KINDS)[number];
export type Scope = "public" | "owner" | "server";

export interface Quaternion extends Vec3 {
  w: number;
}

export interface FieldParts<S extends Scope = Scope> {
  scope?: S;
  writable?: boolean;
  optional?: boolean;
  max?: number;
  options?: readonly string[];
  children?: Fields;
  initial?: unknown;
}

const DEFAULT_STRING_BYTES = 256;
export const MAP_KEY_BYTES = 256;

/** The type of one value. It is read as plain data, so one made by another copy of the package works too. */
export class Field<T = unknown, S extends Scope = Scope> {
  /** Carries the value's type; absent at run time. */
  declare readonly valueType: T;
  readonly kind: FieldKind;
  readonly scope: S;
  readonly writable: boolean;
  /** Whether null fits too. */
  readonly optional?: boolean;
  /** Most UTF-8 bytes of a string, bytes of a blob, or entries of a list or map; otherwise 0. */
  readonly max: number;
  readonly options: readonly string[];
  /** A struct's fields, the components of a vector or quaternion, or the `item` of a list or map. */
  readonly children: Fields;
  /** The default as declared, not yet checked or copied. */
  readonly initial: unknown;

  constructor(kind: FieldKind, parts: FieldParts<S> = {}) {
    this.kind = kind;
    this.scope = parts.scope ?? ("public" as S);
    this.writable = parts.writable ?? false;
    this.optional = parts.optional;
    this.max = parts.max ?? 0;
    this.options = parts.options ?? [];
    this.children = parts.children ?? componentsOf(kind);
    this.initial = parts.initial === undefined ? zeroOf(kind, this.options) : parts.initial;
  }

  /** Sent only to the client that owns the entity. */
  ownerOnly(): Field<T, "owner"> {
    return new Field<T, "owner">(this.kind, { ...this, scope: "owner" });
  }

  /** Stored and shared between shards, but never sent to a client. */
  serverOnly(): Field<T, "server"> {
    return new Field<T, "server">(this.kind, { ...this, scope: "server" });
  }

  /** The owning client may set it to any value that fits. */
  ownerWritable(): Field<T, S> {
    return new Field<T, S>(this.kind, { ...this, writable: true });
  }
}

export type Fields = Record<string, Field<unknown>>;

/** The plain object that a set of fields describes. */
export type Values<F extends Fields> = { -readonly [K in keyof F]: F[K]["valueType"] } & {};

function componentsOf(kind: FieldKind): Fields {
  if (kind === "vector") return { x: new Field("f64"), y: new Field("f64"), z: new Field("f64") };
  if (kind !== "quaternion") return {};
  return { x: new Field("f32"), y: new Field("f32"), z: new Field("f32"), w: new Field("f32") };
}

function zeroOf(kind: FieldKind, options: readonly string[]): unknown {
  switch (kind) {
    case "bool":
      return false;
    case "string":
      return "";
    case "enum":
      return options[0];
    case "vector":
      return { x: 0, y: 0, z: 0 };
    case "quaternion":
      return { x: 0, y: 0, z: 0, w: 1 };
    case "struct":
    case "map":
      return {};
    case "list":
      return [];
    case "bytes":
      return new Uint8Array(0);
    default:
      return 0;
  }
}

type Public<T> = Field<T, "public">;

function simple<T>(kind: FieldKind): (initial?: T) => Public<T> {
  return (initial) => new Field(kind, { initial });
}

/** Field types. They are checked by `defineGame`, which can name the field that is wrong. */
export const t = {
  u8: simple<number>("u8"),
  u16: simple<number>("u16"),
  u32: simple<number>("u32"),
  i8: simple<number>("i8"),
  i16: simple<number>("i16"),
  i32: simple<number>("i32"),
  f32: simple<number>("f32"),
  f64: simple<number>("f64"),
  bool: simple<boolean>("bool"),
  vector: simple<Vec3>("vector"),
  quaternion: simple<Quaternion>("quaternion"),
  /** `max` counts UTF-8 bytes, and is 256 unless given. */
  string: (initial?: string, limit?: { max: number }): Public<string> =>
    new Field("string", { initial, max: limit?.max ?? DEFAULT_STRING_BYTES }),
  /** The default is the first option unless given. */
  enum: <const O extends string>(options: readonly O[], initial?: NoInfer<O>): Public<O> =>
    new Field("enum", { options, initial }),
  /** An entity's id; 0 is none. */
  ref: (): Public<number> => new Field("ref"),
  struct: <F extends Fields>(children: F): Public<Values<F>> => new Field("struct", { children }),
  list: <T>(item: Field<T>, limit: { max: number }): Public<T[]> =>
    new Field("list", { children: { item }, max: limit?.max }),
  /** Keys are strings of at most 256 UTF-8 bytes. */
  map: <T>(item: Field<T>, limit: { max: number }): Public<Map<string, T>> =>
    new Field("map", { children: { item }, max: limit?.max }),
  /** Reading gives a copy, so assign a whole array to change it. */
  bytes: (limit: { max: number }): Public<Readonly<Uint8Array>> => new Field("bytes", { max: limit?.max }),
  /** The value or null. The default is null unless given here. */
  optional: <T, S extends Scope>(type: Field<T, S>, initial: NoInfer<T> | null = null): Field<T | null, S> =>
    new Field(type?.kind, { ...type, optional: true, initial }),
};
