import type { Snapshot } from "../../zone/entities/snapshot.js";
import type { ClientSocket, RequestOf } from "../ports/client-socket.js";

/** A login's questions about the other shards. */
export interface Router {
  /** Why this shard takes no new players just now, if it doesn't. */
  readonly closedBecause: "shutting_down" | "overloaded" | undefined;
  /** The addresses of other shards that take logins. */
  peerUrls(): string[];
  /** Undefined if that shard is dead or silent. */
  urlOf(shard: string): string | undefined;
  /** The address of the other shard that a stored player belongs on, if there is one. Throws if they must wait for it. */
  homeOf(snapshot: Snapshot): string | undefined;
  /** Asks another shard to log out a character whose account is logging in here. */
  evict(shard: string, character: string): void;
  /** A client has come with a handoff ticket. */
  redeem(socket: ClientSocket, hello: RequestOf<"hello">): void;
}
