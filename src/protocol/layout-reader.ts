import { BareShape } from "../game/bare-shape.js";
import { Index, type Named } from "../game/catalog.js";
import { Field, type Fields, KINDS } from "../game/fields.js";
import { MAX_DEPTH } from "../game/validate.js";
import { malformed } from "./bytes.js";
import type { TableReader } from "./table-reader.js";

/** Bounds the work that a damaged welcome can cause, since many entries may point at one long list. */
const MAX_PARTS = 1_000_000;

interface Payload extends Named {
  readonly shape: BareShape;
}

/** What a client knows of a game. */
export interface ClientCatalog {
  readonly entities: Index<Payload>;
  readonly commands: Index<Named & { readonly args: BareShape; readonly reply: BareShape }>;
  readonly events: Index<Payload>;
  readonly animations: readonly string[];
  readonly input: BareShape;
  readonly customStep: boolean;
}

export function hasChildren(kind: string): boolean {
  return kind === "struct" || kind === "list" || kind === "map";
}

/**
 * The wire has no defaults, so each field's is its zero, or an enum's first option.
 * Slots are the positions of the fields in schemas/layout.fbs.
 */
export function readLayout(layout: TableReader): ClientCatalog {
  let partsLeft = MAX_PARTS;
  const counted = <T>(parts: T[]): T[] => {
    partsLeft -= parts.length;
    return parts;
  };

  function readFields(parent: TableReader, slot: number, depth = 1): Fields {
    if (depth > MAX_DEPTH) throw malformed("the layout is nested too deep");
    const fields: Fields = {};
    for (const table of counted(parent.tables(slot, partsLeft))) {
      const name = table.string(0);
      if (name in fields) throw malformed("the layout has a repeated or reserved field name");
      fields[name] = readField(table, depth);
    }
    return fields;
  }

  function readField(table: TableReader, depth: number): Field {
    const kind = KINDS[table.u8(1)];
    if (!kind) throw malformed(`the layout has the unknown field kind ${table.u8(1)}`);
    const options = counted(table.strings(5, partsLeft));
    let children: Fields | undefined;
    if (hasChildren(kind)) {
      children = readFields(table, 6, depth + 1);
      const [item] = Object.values(children);
      if (!item) throw malformed(`the layout has an empty ${kind}`);
      if (kind !== "struct") children = { item };
    }
    const access = { scope: table.bool(2) ? "owner" : "public", writable: table.bool(3) } as const;
    const item = table.bool(7) && children?.item;
    if (item) return new Field(item.kind, { ...item, ...access, optional: true, initial: null });
    return new Field(kind, { ...access, max: table.u32(4), options, children });
  }

  const declarations = (slot: number): TableReader[] => counted(layout.tables(slot, partsLeft));
  const payload = (table: TableReader, index: number): Payload => {
    const name = table.string(0);
    return { name, index, shape: new BareShape(name, readFields(table, 1)) };
  };
  const commands = declarations(1).map((table, index) => {
    const { name, shape } = payload(table, index);
    return { name, index, args: shape, reply: new BareShape(`${name}.reply`, readFields(table, 2)) };
  });
  return {
    entities: new Index("entity type", declarations(0).map(payload)),
    commands: new Index("command", commands),
    events: new Index("event", declarations(2).map(payload)),
    animations: layout.strings(3, partsLeft),
    input: new BareShape("input", readFields(layout, 4)),
    customStep: layout.bool(5),
  };
}
