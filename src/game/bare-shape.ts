import { checkKeys, checkValue, isRecord, misfit } from "./check.js";
import type { Field, Fields } from "./fields.js";

export interface ShapeField {
  readonly name: string;
  readonly index: number;
  readonly field: Field<unknown>;
  /** How errors name it, such as `player.hp`. */
  readonly path: string;
}

/** An ordered list of fields. Server-only ones come last, so a field's index is the same on both sides. */
export class BareShape {
  readonly label: string;
  readonly byName: Fields;
  readonly fields: readonly ShapeField[];

  constructor(label: string, fields: Fields) {
    this.label = label;
    this.byName = fields;
    this.fields = Object.entries(fields)
      .sort(([, a], [, b]) => Number(a.scope === "server") - Number(b.scope === "server"))
      .map(([name, field], index) => ({ name, index, field, path: `${label}.${name}` }));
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

  /** Names the values, without copying them. */
  toObject(values: readonly unknown[]): Record<string, unknown> {
    const object: Record<string, unknown> = {};
    for (const { name, index } of this.fields) object[name] = values[index];
    return object;
  }
}
