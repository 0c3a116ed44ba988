import { checkText, checkValue, describe, isRecord } from "./check.js";
import { NinegridError } from "./errors.js";
import { type Field, KINDS } from "./fields.js";

export const MAX_DEPTH = 8;
export const MAX_BYTES = 2 ** 24;
export const MAX_ENTRIES = 65_535;
const MAX_NAMES = 255;
const MAX_NAME_BYTES = 64;
/** An animation is four bits of a movement record, and two values are built in. */
const MAX_ANIMATIONS = 14;
const COMMAND_KEYS = ["args", "reply", "errors", "perSecond"];

/** Throws `invalid_game` for the first thing wrong. Types do not guard a JavaScript game, so nothing is assumed. */
export function validateGame(input: unknown): void {
  const game = withKeys(
    input,
    ["entities", "commands", "messages", "events", "records", "calls", "animations", "movement"],
    "The game",
  );
  const entities = named(game.entities, "entities");
  if (!entities.some(([name]) => name === "player")) fail("entities must have a player. Add player: entity({}).");
  for (const [name, declaration] of entities) validateEntity(name, declaration);
  for (const [name, command] of named(game.commands, "commands")) validateCommand(command, `commands.${name}`);
  for (const [name, call] of named(game.calls, "calls")) validateCall(name, call);
  for (const group of ["messages", "events", "records"]) {
    for (const [name, fields] of named(game[group], group)) validateFields(fields, `${group}.${name}`);
  }
  const animations = nameList(game.animations, "animations", MAX_ANIMATIONS);
  if (animations.includes("idle") || animations.includes("move")) {
    fail('animations has "idle" and "move" built in. List only the others.');
  }
  const { input: fields, step } = withKeys(game.movement ?? {}, ["input", "step"], "movement");
  validateFields(fields, "movement.input");
  if (step !== undefined && typeof step !== "function")
    fail(`movement.step must be a function, not ${describe(step)}.`);
}

function validateEntity(name: string, declaration: unknown): void {
  const path = `entities.${name}`;
  if (!isRecord(declaration) || !isRecord(declaration.fields) || !isRecord(declaration.options)) {
    fail(`${path} must be made by entity({ ...fields }).`);
  }
  const options = withKeys(declaration.options, ["persist", "sleeps"], `${path}'s options`);
  for (const [key, value] of Object.entries(options)) {
    if (value !== undefined && typeof value !== "boolean")
      fail(`${path}: ${key} must be true or false, not ${describe(value)}.`);
  }
  if (name === "player" && (options.persist === false || options.sleeps)) {
    fail(`${path} always persists and never sleeps. Remove its options.`);
  }
  for (const [key, field] of named(declaration.fields, path)) validateField(field, `${path}.${key}`, 1, true);
}

function validateCall(name: string, call: unknown): void {
  const path = `calls.${name}`;
  const { from, ...rest } = withKeys(call, ["from", ...COMMAND_KEYS], path);
  if (from !== "backend" && from !== "account")
    fail(`${path}.from must be "backend" or "account", not ${describe(from)}.`);
  if (name === "." || name === "..") fail(`calls has the name "${name}", which a URL cannot hold.`);
  validateCommand(rest, path);
}

function validateCommand(command: unknown, path: string): void {
  const { args, reply, errors, perSecond } = withKeys(command, COMMAND_KEYS, path);
  validateFields(args, `${path}.args`);
  validateFields(reply, `${path}.reply`);
  nameList(errors, `${path}.errors`, MAX_NAMES);
  if (perSecond !== undefined && !(typeof perSecond === "number" && perSecond > 0 && perSecond < Infinity)) {
    fail(`${path}.perSecond must be a finite number above 0, not ${describe(perSecond)}.`);
  }
}

function validateFields(fields: unknown, path: string, depth = 1): void {
  for (const [name, field] of named(fields, path)) validateField(field, `${path}.${name}`, depth, false);
}

function validateField(field: unknown, path: string, level: number, isState: boolean): void {
  if (!isField(field)) {
    fail(
      `${path} must be a field type such as t.u16(), not ${describe(field)}.${typeof field === "function" ? " Call it." : ""}`,
    );
  }
  const { kind, max } = field;
  // On the wire, an optional value is inside a list.
  const depth = field.optional ? level + 1 : level;
  if (depth > MAX_DEPTH) fail(`${path} is nested more than ${MAX_DEPTH} deep.`);
  if (!isState && (field.scope !== "public" || field.writable)) {
    fail(`${path}: ownerOnly, serverOnly and ownerWritable apply only to an entity's top-level fields.`);
  }
  if (field.scope === "server" && field.writable) fail(`${path} cannot be both serverOnly and ownerWritable.`);
  const limit = kind === "list" || kind === "map" ? MAX_ENTRIES : kind === "string" || kind === "bytes" ? MAX_BYTES : 0;
  if (limit > 0 && !(Number.isInteger(max) && max >= 1 && max <= limit)) {
    fail(`${path} needs { max } as its last argument, a whole number from 1 to ${limit}.`);
  }
  if (kind === "enum" && textList(field.options, `${path}'s options`, MAX_ENTRIES).length === 0) {
    fail(`${path} needs at least one option.`);
  }
  if (kind === "list" || kind === "map") validateField(field.children.item, `${path}[]`, depth + 1, false);
  if (kind === "struct") {
    validateFields(field.children, path, depth + 1);
    if (Object.keys(field.children).length === 0) fail(`${path} needs at least one field.`);
  }
  asGameError(() => checkValue(field, field.initial, `The default of ${path}`));
}

function isField(value: unknown): value is Field {
  return isRecord(value) && KINDS.some((kind) => kind === value.kind) && typeof value.scope === "string";
}

function withKeys(value: unknown, keys: string[], path: string): Record<string, unknown> {
  if (!isRecord(value)) fail(`${path} must be an object, not ${describe(value)}.`);
  const stray = Object.keys(value).find((key) => !keys.includes(key));
  if (stray !== undefined) fail(`${path} has the unknown key ${describe(stray)}. Use ${keys.join(", ")}.`);
  return value;
}

function named(value: unknown, path: string): [string, unknown][] {
  if (value === undefined) return [];
  if (!isRecord(value)) fail(`${path} must be an object of names, not ${describe(value)}.`);
  // A literal's __proto__ key sets its prototype, and would otherwise vanish without a word.
  if (Object.getPrototypeOf(value) !== null && Object.keys(Object.getPrototypeOf(value)).length > 0) {
    fail(`${path} uses the reserved name "__proto__". Choose another.`);
  }
  if (isField(value)) fail(`${path} must be an object of names, not one field type.`);
  nameList(Object.keys(value), path, MAX_NAMES);
  return Object.entries(value);
}

function nameList(value: unknown, path: string, most: number): string[] {
  const names = textList(value ?? [], path, most);
  for (const name of names) {
    if (name === "") fail(`${path} has an empty name.`);
    if (name.startsWith("$") || name in Object.prototype)
      fail(`${path} uses the reserved name ${describe(name)}. Choose another.`);
  }
  return names;
}

function textList(value: unknown, path: string, most: number): string[] {
  if (!Array.isArray(value)) fail(`${path} must be an array of names, not ${describe(value)}.`);
  if (value.length > most) fail(`${path} may have at most ${most} names, not ${value.length}.`);
  const names = new Set<string>();
  for (const item of value) {
    const name = asGameError(() => checkText(item, MAX_NAME_BYTES, `A name in ${path}`));
    if (names.has(name)) fail(`${path} has ${describe(name)} twice.`);
    names.add(name);
  }
  return [...names];
}

function asGameError<T>(check: () => T): T {
  try {
    return check();
  } catch (error) {
    if (error instanceof NinegridError) fail(error.message);
    throw error;
  }
}

function fail(message: string): never {
  throw new NinegridError("invalid_game", message);
}
