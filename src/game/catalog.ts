import { BUILT_IN_COMMANDS, BUILT_IN_EVENTS, BUILT_IN_RECORDS } from "./built-ins.js";
import { describe, invalid } from "./check.js";
import type { AnyGame, CommandDeclaration } from "./define-game.js";
import type { Fields } from "./fields.js";
import type { Step } from "./motion.js";
import { Shape } from "./shape.js";
import { validateGame } from "./validate.js";

export interface Named {
  readonly name: string;
  /** Its place in its list, which names it on the wire. */
  readonly index: number;
}

interface PayloadEntry extends Named {
  readonly shape: Shape;
}

interface EntityEntry extends PayloadEntry {
  readonly persist: boolean;
  readonly sleeps: boolean;
}

interface CommandEntry extends Named {
  readonly args: Shape;
  readonly reply: Shape;
  readonly errors: readonly string[];
  readonly perSecond: number | undefined;
}

export interface CallEntry extends CommandEntry {
  readonly from: "backend" | "account";
}

/** A game compiled for run time. Built-ins start with "$" and follow the game's own. */
export interface Catalog {
  readonly entities: Index<EntityEntry>;
  readonly commands: Index<CommandEntry>;
  readonly events: Index<PayloadEntry>;
  readonly messages: Index<PayloadEntry>;
  readonly records: Index<PayloadEntry>;
  readonly calls: Index<CallEntry>;
  readonly animations: readonly string[];
  readonly input: Shape;
  readonly step: Step | undefined;
  readonly customStep: boolean;
}

export class Index<T extends Named> {
  readonly list: readonly T[];
  readonly #noun: string;
  readonly #byName: Map<string, T>;

  constructor(noun: string, list: readonly T[]) {
    this.list = list;
    this.#noun = noun;
    this.#byName = new Map(list.map((entry) => [entry.name, entry]));
  }

  find(name: string): T | undefined {
    return this.#byName.get(name);
  }

  get(name: string): T {
    const entry = this.#byName.get(name);
    if (entry) return entry;
    const choices = [...this.#byName.keys()].filter((choice) => !choice.startsWith("$"));
    throw invalid(`The game has no ${this.#noun} ${describe(name)}. It declares: ${choices.join(", ") || "none"}.`);
  }
}

export function catalogOf(game: AnyGame): Catalog {
  validateGame(game);
  const entities = Object.entries(game.entities).map(([name, { fields, options }], index) => ({
    name,
    index,
    shape: new Shape(name, fields),
    persist: name === "player" || options.persist === true,
    sleeps: options.sleeps === true,
  }));
  const commands = Object.entries<CommandDeclaration>({ ...game.commands, ...BUILT_IN_COMMANDS });
  const calls = Object.entries(game.calls ?? {}).map(([name, call], index) => ({
    ...commandEntry(name, index, call),
    from: call.from,
  }));
  return {
    entities: new Index("entity type", entities),
    commands: new Index(
      "command",
      commands.map(([name, command], index) => commandEntry(name, index, command)),
    ),
    events: payloads("event", { ...game.events, ...BUILT_IN_EVENTS }),
    messages: payloads("message", { ...game.messages }),
    records: payloads("record", { ...game.records, ...BUILT_IN_RECORDS }),
    calls: new Index("call", calls),
    animations: ["idle", "move", ...(game.animations ?? [])],
    input: new Shape("input", game.movement?.input ?? {}),
    step: game.movement?.step,
    customStep: game.movement?.step !== undefined,
  };
}

function commandEntry(name: string, index: number, command: CommandDeclaration): CommandEntry {
  const { args = {}, reply = {}, errors = [], perSecond } = command;
  return { name, index, args: new Shape(name, args), reply: new Shape(`${name}.reply`, reply), errors, perSecond };
}

function payloads(noun: string, declared: Record<string, Fields>): Index<PayloadEntry> {
  const list = Object.entries(declared).map(([name, fields = {}], index) => ({
    name,
    index,
    shape: new Shape(name, fields),
  }));
  return new Index(noun, list);
}
