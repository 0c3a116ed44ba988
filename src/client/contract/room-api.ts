import type { AnyGame, EventName, EventOf } from "../../game/define-game.js";
import type {
  Friend,
  LobbyStats,
  PropertyChanges,
  RandomJoin,
  RoomOptions,
  RoomPage,
  RoomPlayer,
  RoomQuery,
  RoomSettings,
  RoomState,
} from "../../game/room-types.js";

export interface JoinOptions {
  /** Other characters, for whom seats are reserved together with the player's own. They then join by name. */
  party?: readonly string[];
  /** Passed to the room's `create` and `mayJoin` hooks. */
  params?: Record<string, string>;
}

interface RaiseOptions {
  /** By default everyone, the sender included. */
  to?: "all" | "others" | "master" | readonly number[];
  /** Only those of them who have chosen this interest group with `setGroups`. */
  group?: string;
  /** Keeps the event for late joiners. */
  cache?: boolean;
}

export interface RoomEvents {
  /** The player is in a room, by their own request or the server's. */
  enter(room: RoomState): void;
  exit(room: RoomState): void;
  /** Someone else has come or gone. */
  join(player: RoomPlayer): void;
  leave(player: RoomPlayer): void;
  /** Anything about the room or its players differs. */
  change(room: RoomState, previous: RoomState): void;
  master(id: number): void;
  /** Also on entering a room that has a scene. */
  scene(scene: string): void;
  /** Also on entering a room whose match has started. */
  start(): void;
}

/** The four ways in resolve once the player is in the room and its first view has arrived. */
export interface Rooms<G extends AnyGame = AnyGame> {
  /** A new object after every change. */
  readonly current: RoomState | undefined;

  create(options: RoomOptions & JoinOptions & { name?: string }): Promise<RoomState>;
  join(name: string, options?: JoinOptions): Promise<RoomState>;
  joinOrCreate(name: string, options: RoomOptions & JoinOptions): Promise<RoomState>;
  joinRandom(options?: RandomJoin & JoinOptions): Promise<RoomState>;
  /** Resolves once the player is back where they left the open world. */
  leave(): Promise<void>;

  /** Rejects with `conflict`, and changes nothing, unless every `expected` key has that value. */
  setProperties(changes: PropertyChanges, expected?: PropertyChanges): Promise<void>;
  /** The player's own. */
  setPlayerProperties(changes: PropertyChanges, expected?: PropertyChanges): Promise<void>;
  /** For the master: `{ started: true }` starts the match. */
  update(settings: Partial<RoomSettings>): Promise<void>;
  /** Replaces the player's interest groups. */
  setGroups(groups: readonly string[]): Promise<void>;
  /** Sends one of the game's events to players of the room, whose `onEvent` listeners learn the sender. */
  raise<E extends EventName<G>>(event: E, args: Partial<EventOf<G, E>>, options?: RaiseOptions): Promise<void>;

  list(query?: RoomQuery): Promise<RoomPage>;
  /** Calls `listener` with the page, and again whenever it differs. Resolves to a function that stops. */
  watch(query: RoomQuery, listener: (page: RoomPage) => void): Promise<() => void>;
  stats(): Promise<LobbyStats>;
  findFriends(characters: readonly string[]): Promise<Friend[]>;

  /** Returns a function that stops listening. */
  on<Name extends keyof RoomEvents>(name: Name, listener: RoomEvents[Name]): () => void;
}
