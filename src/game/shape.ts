import { BareShape } from "./bare-shape.js";
import { toStoredValue } from "./stored.js";

/** Adds what only a server needs. A bundler keeps every method of a class, so this is apart from the client's. */
export class Shape extends BareShape {
  toStored(values: readonly unknown[]): Record<string, unknown> {
    const stored: Record<string, unknown> = {};
    for (const { name, index, field } of this.fields) stored[name] = toStoredValue(field, values[index]);
    return stored;
  }
}
