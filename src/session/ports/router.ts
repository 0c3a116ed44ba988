import type { Clock } from "../../base/clock.js";
import type { Log } from "../../base/log.js";
import type { Catalog } from "../../game/catalog.js";
import type { Store } from "../../persistence/contract/store.js";
import type { Journal } from "../../persistence/journal/journal.js";
import type { Holdings } from "../../persistence/records/owned-records.js";
import type { Request } from "../../protocol/requests.js";
import type { Logic } from "../../zone/contract/logic.js";
import type { Snapshot } from "../../zone/entities/snapshot.js";
import type { Zone } from "../../zone/zone.js";
import type { Gate } from "../entry/client-socket.js";
import type { Session } from "../play/session.js";
import type { Sessions } from "../play/sessions.js";
import type { Authenticate } from "./connection.js";
import type { Fact } from "./webhook-events.js";

export type RequestOf<Kind extends Request["kind"]> = Extract<Request, { kind: Kind }>;

export interface SessionSettings {
  session: { resumeSeconds: number };
  limits: { messagesPerSecond: number; loginSeconds: number; nameLength: number; players: number };
}

/** The handler of a `$` command. */
export type BuiltInCommand = (session: Session, args: Record<string, unknown>) => unknown;

/** What logins and sessions need from their shard. */
export interface SessionHost {
  readonly id: string;
  readonly name: string;
  readonly settings: SessionSettings;
  readonly catalog: Catalog;
  readonly logic: Logic;
  readonly clock: Clock;
  readonly log: Log;
  readonly store: Store;
  readonly journal: Journal;
  readonly holdings: Holdings;
  readonly sessions: Sessions;
  readonly zones: ReadonlyMap<string, Zone>;
  readonly builtInCommands: ReadonlyMap<string, BuiltInCommand>;
  readonly authenticate: Authenticate;
  readonly router: Router;
  /** World time in milliseconds. */
  now(): number;
  mintId(): number;
  secret(): string;
  /** A player is in a zone of this shard: after a login, or on coming from elsewhere. */
  entered(session: Session): void;
  /** Returns at once and never throws, so it is safe inside a tick. */
  report(fact: Fact): void;
}

/** A login's questions about the other shards. */
export interface Router {
  /** Why this shard takes no new players just now, if it doesn't. */
  readonly closedBecause: "shutting_down" | "overloaded" | undefined;
  /** The addresses of other shards that take logins. */
  peerUrls(): string[];
  /** Undefined if that shard is dead or silent. */
  urlOf(shard: string): string | undefined;
  /** The address of the other shard that a stored player belongs on, if there is one. */
  homeOf(snapshot: Snapshot): string | undefined;
  /** Asks another shard to log out a character whose account is logging in here. */
  evict(shard: string, character: string): void;
  /** A client has come with a handoff ticket. */
  redeem(gate: Gate, hello: RequestOf<"hello">): void;
}
