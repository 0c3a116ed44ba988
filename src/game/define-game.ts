import type { Fields, Scope, Values } from "./fields.js";
import type { Body, MoveInput, PhysicsView } from "./motion.js";
import { validateGame } from "./validate.js";

export interface EntityOptions {
  /** Stored, and back after a restart. Players always are. */
  persist?: boolean;
  /** Costs nothing while no one can see it. */
  sleeps?: boolean;
}

export interface EntityDeclaration<F extends Fields = Fields> {
  readonly fields: F;
  readonly options: EntityOptions;
}

export interface CommandDeclaration {
  readonly args?: Fields;
  readonly reply?: Fields;
  /** Codes that the handler may fail with, by throwing `new NinegridError(code)`. */
  readonly errors?: readonly string[];
  /** The most calls that one player may make in a second. */
  readonly perSecond?: number;
}

interface CallDeclaration extends CommandDeclaration {
  /** Who may call: a program that has `admin.token`, or anyone who could log in. */
  readonly from: "backend" | "account";
}

type Entities = Record<string, EntityDeclaration>;
type Commands = Record<string, CommandDeclaration>;
type Calls = Record<string, CallDeclaration>;
type Payloads = Record<string, Fields>;
type None = Record<never, never>;

export interface Movement<I extends Fields> {
  /** Fields sent with each input. */
  readonly input: I;
  /** Replaces the built-in step on both sides, so it must depend on nothing but its arguments. */
  step?(body: Body, input: MoveInput<Values<I>>, dt: number, physics: PhysicsView): void;
}

export interface Game<
  E extends Entities,
  C extends Commands,
  M extends Payloads,
  V extends Payloads,
  R extends Payloads,
  A extends string,
  I extends Fields,
  K extends Calls = None,
> {
  readonly entities: E;
  readonly commands: C;
  readonly messages: M;
  readonly events: V;
  readonly records: R;
  readonly calls?: K;
  readonly animations: readonly A[];
  readonly movement: Movement<I>;
}

/** Every game is one. Looked up in it, names are strings and values are `Record<string, unknown>`. */
export interface AnyGame {
  readonly entities: Entities;
  readonly commands: Commands;
  readonly messages: Payloads;
  readonly events: Payloads;
  readonly records: Payloads;
  readonly calls?: Calls;
  readonly animations: readonly string[];
  readonly movement: {
    readonly input: Fields;
    step?(body: Body, input: MoveInput<unknown>, dt: number, physics: PhysicsView): void;
  };
}

/** Declares a type of entity by its state. */
export function entity<F extends Fields>(fields: F, options: EntityOptions = {}): EntityDeclaration<F> {
  return { fields, options };
}

/** Declares all that a server and its clients share. Throws `invalid_game`, naming what is wrong. */
export function defineGame<
  E extends Entities & { player: EntityDeclaration },
  const C extends Commands = None,
  M extends Payloads = None,
  V extends Payloads = None,
  R extends Payloads = None,
  const A extends string = never,
  I extends Fields = None,
  const K extends Calls = None,
>(declarations: {
  entities: E;
  /** Client to server, with a reply. */
  commands?: C;
  /** Entity to entity, across shards. */
  messages?: M;
  /** Server to clients. */
  events?: V;
  /** Stored things with no position. */
  records?: R;
  /** Over HTTP, with a reply, from a backend or from an account that needs no avatar. */
  calls?: K;
  /** Up to 14, beside "idle" and "move". */
  animations?: readonly A[];
  movement?: Partial<Movement<I>>;
}): NoInfer<Game<E, C, M, V, R, A, I, K>> {
  validateGame(declarations);
  const { entities, commands = {}, messages = {}, events = {}, records = {}, animations = [], movement } = declarations;
  const game = {
    ...declarations,
    entities,
    commands,
    messages,
    events,
    records,
    animations,
    movement: { ...movement, input: movement?.input ?? {} },
  };
  return game as Game<E, C, M, V, R, A, I, K>;
}

type Lookup<P extends Payloads, K> = K extends keyof P ? Values<P[K]> : never;
type FieldsOf<G extends AnyGame, T> = G["entities"][T & keyof G["entities"]]["fields"];
type Without<F extends Fields, S extends Scope> = {
  -readonly [K in keyof F as F[K]["scope"] extends S ? never : K]: F[K]["valueType"];
};
type Only<F extends Fields, S extends Scope> = {
  -readonly [K in keyof F as F[K]["scope"] extends S ? K : never]?: F[K]["valueType"];
};
type Flat<T> = { [K in keyof T]: T[K] } & {};
type PartOf<D, P extends "args" | "reply"> = D extends unknown
  ? P extends keyof D
    ? Values<Extract<D[P], Fields>>
    : Record<string, never>
  : never;
type ErrorsIn<D> = D extends unknown
  ? "errors" extends keyof D
    ? Extract<D["errors"], readonly string[]>[number]
    : never
  : never;

export type EntityType<G extends AnyGame> = (keyof G["entities"] & string) | "player";
/** State as the server sees it. */
export type StateOf<G extends AnyGame, T extends string = EntityType<G>> = T extends unknown
  ? Values<FieldsOf<G, T>>
  : never;
/** State as any client sees it: owner-only fields are there only for the owner. */
export type ClientStateOf<G extends AnyGame, T extends string = EntityType<G>> = T extends unknown
  ? Flat<Without<FieldsOf<G, T>, "owner" | "server"> & Only<FieldsOf<G, T>, "owner">>
  : never;
/** State as the owning client sees it. */
export type OwnStateOf<G extends AnyGame, T extends string = "player"> = T extends unknown
  ? Flat<Without<FieldsOf<G, T>, "server">>
  : never;
export type CommandName<G extends AnyGame> = keyof G["commands"] & string;
export type ArgsOf<G extends AnyGame, C extends keyof G["commands"]> = PartOf<G["commands"][C], "args">;
export type ReplyOf<G extends AnyGame, C extends keyof G["commands"]> = PartOf<G["commands"][C], "reply">;
export type ErrorOf<G extends AnyGame, C extends keyof G["commands"]> = ErrorsIn<G["commands"][C]>;
export type CallsOf<G extends AnyGame> = NonNullable<G["calls"]>;
export type CallName<G extends AnyGame> = keyof CallsOf<G> & string;
export type CallArgsOf<G extends AnyGame, K extends CallName<G>> = PartOf<CallsOf<G>[K], "args">;
export type CallReplyOf<G extends AnyGame, K extends CallName<G>> = PartOf<CallsOf<G>[K], "reply">;
export type MessageName<G extends AnyGame> = keyof G["messages"] & string;
export type MessageOf<G extends AnyGame, M extends keyof G["messages"]> = Lookup<G["messages"], M>;
export type EventName<G extends AnyGame> = keyof G["events"] & string;
export type EventOf<G extends AnyGame, E extends keyof G["events"]> = Lookup<G["events"], E>;
export type RecordName<G extends AnyGame> = keyof G["records"] & string;
export type RecordOf<G extends AnyGame, R extends keyof G["records"]> = Lookup<G["records"], R>;
export type AnimationOf<G extends AnyGame> = "idle" | "move" | G["animations"][number];
export type InputOf<G extends AnyGame> = Values<G["movement"]["input"]>;
