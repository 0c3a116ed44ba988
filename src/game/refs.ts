import type { ShapeField } from "./bare-shape.js";
import type { Field } from "./fields.js";
import type { Shape } from "./shape.js";

const fieldsWithRefs = new WeakMap<Shape, ShapeField[]>();

/** Every non-zero ref, at any depth. */
export function refsOf(shape: Shape, values: readonly unknown[]): number[] {
  let fields = fieldsWithRefs.get(shape);
  if (!fields) {
    fields = shape.fields.filter(({ field }) => hasRefs(field));
    fieldsWithRefs.set(shape, fields);
  }
  const found: number[] = [];
  for (const { field, index } of fields) collectRefs(field, values[index], found);
  return found;
}

function hasRefs(field: Field): boolean {
  return field.kind === "ref" || Object.values(field.children).some(hasRefs);
}

function collectRefs({ kind, children }: Field, value: unknown, found: number[]): void {
  if (value === null) return;
  if (kind === "ref") {
    if (value !== 0) found.push(value as number);
  } else if (kind === "struct") {
    for (const name in children) collectRefs(children[name], (value as Record<string, unknown>)[name], found);
  } else if (kind === "list" || kind === "map") {
    for (const item of (value as unknown[] | Map<string, unknown>).values()) collectRefs(children.item, item, found);
  }
}
