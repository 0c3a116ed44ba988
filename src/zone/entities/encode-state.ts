import type { Shape } from "../../game/shape.js";
import { ByteWriter } from "../../protocol/bytes.js";
import { END_KEY, FIRST_FIELD_KEY, OWNER_KEY } from "../../protocol/tags.js";
import { writeValue } from "../../protocol/values.js";

interface Stateful {
  readonly kind: { readonly shape: Shape };
  readonly name: string;
  readonly handle: number;
  readonly values: readonly unknown[];
  readonly dirtyFields: readonly number[] | undefined;
  readonly ownerId: number;
  readonly ownerChanged: boolean;
}

const out = new ByteWriter();

export function encodeShow(entity: Stateful): Uint8Array {
  out.reset();
  out.string(entity.name);
  out.varint(entity.ownerId);
  for (const { index, field } of entity.kind.shape.fields) {
    if (field.scope === "public") writeValue(out, field, entity.values[index]);
  }
  return out.copy();
}

/** The entity's entry in a frame's `changes`, for those of `fields` that have one scope. */
export function encodeChanges(
  entity: Stateful,
  scope: "public" | "owner",
  fields: readonly number[] | "all" | undefined = entity.dirtyFields,
): Uint8Array | undefined {
  out.reset();
  out.varint(entity.handle);
  const empty = out.length;
  if (scope === "public" && entity.ownerChanged) {
    out.varint(OWNER_KEY);
    out.varint(entity.ownerId);
  }
  for (const { index, field } of entity.kind.shape.fields) {
    if (field.scope !== scope || !(fields === "all" || fields?.includes(index))) continue;
    out.varint(FIRST_FIELD_KEY + index);
    writeValue(out, field, entity.values[index]);
  }
  if (out.length === empty) return undefined;
  out.varint(END_KEY);
  return out.copy();
}
