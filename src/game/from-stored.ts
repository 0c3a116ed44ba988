import type { Shape } from "./shape.js";
import { fromStoredValue, undeclaredIn } from "./stored.js";

interface Loaded {
  values: unknown[];
  /** Stored fields that the game does not declare, to be saved again beside the others. */
  unknown: Record<string, unknown> | undefined;
  /** Fields whose stored value no longer fits. `values` has their defaults. */
  misfits: string[];
}

/** It is no method of `Shape`, so that clients are not made to carry it. */
export function fromStored(shape: Shape, stored: Record<string, unknown>): Loaded {
  const values = shape.defaults();
  const misfits: string[] = [];
  for (const { name, index, field, path } of shape.fields) {
    if (stored[name] === undefined) continue;
    try {
      values[index] = fromStoredValue(field, stored[name], path);
    } catch {
      misfits.push(name);
    }
  }
  return { values, unknown: undeclaredIn(shape.byName, stored), misfits };
}

/** Whether `values`, which were loaded from `stored`, show the game less than that held, at any depth. */
export function dropsAny(shape: Shape, stored: Record<string, unknown>, values: readonly unknown[]): boolean {
  const lacks = (whole: unknown, shown: unknown): boolean =>
    typeof whole === "object" &&
    Object.entries(whole ?? {}).some(
      ([key, part]) => !Object.hasOwn(shown ?? {}, key) || lacks(part, Reflect.get(Object(shown), key)),
    );
  return lacks(stored, shape.toStored(shape.check(shape.toObject(values))));
}
