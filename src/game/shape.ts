import { checkKeys, checkValue, isRecord, misfit } from "./check.js";
import type { Field, Fields } from "./fields.js";
import { copyValue, fromStoredValue, toStoredValue, undeclaredIn } from "./stored.js";

export interface ShapeField {
  readonly name: string;
  readonly index: number;
  readonly field: Field<unknown>;
  /** How errors name it, such as `player.hp`. */
  readonly path: string;
}

export interface Loaded {
  values: unknown[];
  /** Stored fields that the game does not declare, to be saved again beside the others. */
  unknown: Record<string, unknown> | undefined;
  /** Fields whose stored value no longer fits. `values` has their defaults. */
  misfits: string[];
}

/** An ordered list of fields. Server-only ones come last, so a field's index is the same on both sides. */
export class Shape {
  readonly label: string;
  readonly byName: Fields;
  readonly fields: readonly ShapeField[];
  readonly #withRefs: readonly ShapeField[];

  constructor(label: string, fields: Fields) {
    this.label = label;
    this.byName = fields;
    this.fields = Object.entries(fields)
      .sort(([, a], [, b]) => Number(a.scope === "server") - Number(b.scope === "server"))
      .map(([name, field], index) => ({ name, index, field, path: `${label}.${name}` }));
    this.#withRefs = this.fields.filter(({ field }) => hasRefs(field));
  }

  defaults(): unknown[] {
    return this.fields.map(({ field, path }) => checkValue(field, field.initial, path));
  }

  /** Checked deep copies of an object's values. What is missing gets its default. */
  check(input: unknown): unknown[] {
    if (input === undefined) return this.defaults();
    if (!isRecord(input)) throw misfit(this.label, "an object of fields", input);
    checkKeys(this.byName, input, this.label);
    return this.fields.map(({ name, field, path }) => {
      const given = input[name];
      return checkValue(field, given === undefined ? field.initial : given, path);
    });
  }

  /** A snapshot. Nested writes change values in place, so `slice()` is not one. */
  copy(values: readonly unknown[]): unknown[] {
    return this.fields.map(({ field, index }) => copyValue(field, values[index]));
  }

  /** Names the values, without copying them. */
  toObject(values: readonly unknown[]): Record<string, unknown> {
    const object: Record<string, unknown> = {};
    for (const { name, index } of this.fields) object[name] = values[index];
    return object;
  }

  /** Every non-zero ref, at any depth. */
  refs(values: readonly unknown[]): number[] {
    const found: number[] = [];
    for (const { field, index } of this.#withRefs) collectRefs(field, values[index], found);
    return found;
  }

  toStored(values: readonly unknown[]): Record<string, unknown> {
    const stored: Record<string, unknown> = {};
    for (const { name, index, field } of this.fields) stored[name] = toStoredValue(field, values[index]);
    return stored;
  }

  /** Whether `values`, which were loaded from `stored`, show the game less than that held, at any depth. */
  dropsAny(stored: Record<string, unknown>, values: readonly unknown[]): boolean {
    const lacks = (whole: unknown, shown: unknown): boolean =>
      typeof whole === "object" &&
      Object.entries(whole ?? {}).some(
        ([key, part]) => !Object.hasOwn(shown ?? {}, key) || lacks(part, Reflect.get(Object(shown), key)),
      );
    return lacks(stored, this.toStored(this.check(this.toObject(values))));
  }

  fromStored(stored: Record<string, unknown>): Loaded {
    const values = this.defaults();
    const misfits: string[] = [];
    for (const { name, index, field, path } of this.fields) {
      if (stored[name] === undefined) continue;
      try {
        values[index] = fromStoredValue(field, stored[name], path);
      } catch {
        misfits.push(name);
      }
    }
    return { values, unknown: undeclaredIn(this.byName, stored), misfits };
  }
}

function hasRefs(field: Field): boolean {
  return field.kind === "ref" || Object.values(field.children).some(hasRefs);
}

function collectRefs({ kind, children }: Field, value: unknown, found: number[]): void {
  if (kind === "ref") {
    if (value !== 0) found.push(value as number);
  } else if (kind === "struct") {
    for (const name in children) collectRefs(children[name], (value as Record<string, unknown>)[name], found);
  } else if (kind === "list" || kind === "map") {
    for (const item of (value as unknown[] | Map<string, unknown>).values()) collectRefs(children.item, item, found);
  }
}
