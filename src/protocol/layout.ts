import type { Builder } from "flatbuffers";
import type { Catalog } from "../game/catalog.js";
import { Field, type Fields, KINDS } from "../game/fields.js";
import type { Shape } from "../game/shape.js";
import { Declaration } from "./generated/ninegrid/wire/declaration.js";
import { FieldLayout } from "./generated/ninegrid/wire/field-layout.js";
import { Layout } from "./generated/ninegrid/wire/layout.js";
import { hasChildren } from "./layout-reader.js";

/** Writes what a client may know of a game: not even the name of a server-only field. */
export function writeLayout(builder: Builder, catalog: Catalog): number {
  const entities = catalog.entities.list.map(({ name, shape }) => writeDeclaration(builder, name, shape));
  const commands = catalog.commands.list.map(({ name, args, reply }) => writeDeclaration(builder, name, args, reply));
  const events = catalog.events.list.map(({ name, shape }) => writeDeclaration(builder, name, shape));
  return Layout.createLayout(
    builder,
    Layout.createEntitiesVector(builder, entities),
    Layout.createCommandsVector(builder, commands),
    Layout.createEventsVector(builder, events),
    Layout.createAnimationsVector(
      builder,
      catalog.animations.map((name) => builder.createString(name)),
    ),
    Layout.createInputVector(builder, writeFields(builder, catalog.input.byName)),
    catalog.customStep,
  );
}

function writeDeclaration(builder: Builder, name: string, shape: Shape, reply?: Shape): number {
  return Declaration.createDeclaration(
    builder,
    builder.createString(name),
    Declaration.createFieldsVector(builder, writeFields(builder, shape.byName)),
    reply ? Declaration.createReplyVector(builder, writeFields(builder, reply.byName)) : 0,
  );
}

function writeFields(builder: Builder, fields: Fields): number[] {
  const visible = Object.entries(fields).filter(([, field]) => field.scope !== "server");
  return visible.map(([name, declared]) => {
    const field = declared.optional ? asList(declared) : declared;
    return FieldLayout.createFieldLayout(
      builder,
      builder.createString(name),
      KINDS.indexOf(field.kind),
      field.scope === "owner",
      field.writable,
      field.max,
      field.kind === "enum"
        ? FieldLayout.createOptionsVector(
            builder,
            field.options.map((option) => builder.createString(option)),
          )
        : 0,
      hasChildren(field.kind) ? FieldLayout.createChildrenVector(builder, writeFields(builder, field.children)) : 0,
      declared.optional === true,
    );
  });
}

/** An optional value travels as a list of at most one, which a client that knows no better can still read. */
function asList(field: Field): Field {
  const item = new Field(field.kind, { max: field.max, options: field.options, children: field.children });
  return new Field("list", { scope: field.scope, writable: field.writable, max: 1, children: { item } });
}
