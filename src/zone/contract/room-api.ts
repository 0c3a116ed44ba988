import type { AnyGame, EventName, EventOf, StateOf } from "../../game/define-game.js";
import type {
  PropertyChanges,
  RandomJoin,
  RoomListing,
  RoomOptions,
  RoomPage,
  RoomQuery,
  RoomSettings,
  RoomState,
} from "../../game/room-types.js";
import type { Player, Target, World } from "./api.js";

/** A room as the shard that hosts it sees it. Writing to one that has gone throws `room_closed`. */
export interface Room extends RoomState {
  update(settings: Partial<RoomSettings>): void;
  /** Throws `conflict`, and changes nothing, unless every `expected` key has that value. */
  setProperties(changes: PropertyChanges, expected?: PropertyChanges): void;
  setPlayerProperties(player: Target, changes: PropertyChanges, expected?: PropertyChanges): void;
  /** Forgets the raised events that late joiners would be sent. */
  clearCache(): void;
  /** Sends everyone back to where they left the open world, and ends the room. */
  dispose(): void;
}

export interface PartyOptions {
  /** Players or characters, on any shard. All get a seat or none does, and each is then moved in. */
  party?: readonly (string | { readonly character: string })[];
  /** Passed to the `create` hook. */
  params?: Record<string, string>;
}

/** Each promise resolves once the seats are held; the party follows within a few ticks. `mayJoin` is not asked. */
export interface WorldRooms {
  create(options: RoomOptions & PartyOptions & { name?: string }): Promise<RoomListing>;
  join(name: string, options?: PartyOptions): Promise<RoomListing>;
  joinOrCreate(name: string, options: RoomOptions & PartyOptions): Promise<RoomListing>;
  joinRandom(options?: RandomJoin & PartyOptions): Promise<RoomListing>;
  /** Sends a player of this room back to where they left the open world. */
  leave(player: Target): void;
  list(query?: RoomQuery): Promise<RoomPage>;
}

/** A player who asks for a seat, and who may be on another shard. */
export interface Applicant<G extends AnyGame = AnyGame> {
  id: number;
  name: string;
  character: string;
  /** A copy. */
  state: StateOf<G, "player">;
  params: Record<string, string>;
  /** The other characters for whom seats are asked. Each is an applicant too when they come. */
  party: string[];
}

/** What a client asks to change. The last two are its own. */
export interface RoomChange extends Partial<RoomSettings> {
  properties?: PropertyChanges;
  playerProperties?: PropertyChanges;
  groups?: string[];
}

export interface RoomLogic<G extends AnyGame = AnyGame> {
  /** Once in a room's life, before `populate`. `creator` is a character, or "" for the server. Throwing refuses it. */
  create?(world: World<G>, room: Room, info: { creator: string; params: Record<string, string> }): void;
  mayJoin?(world: World<G>, room: Room, applicant: Applicant<G>): boolean | Promise<boolean>;
  /** Runs before anyone sees the player, who stands at the centre of the map. */
  join?(world: World<G>, room: Room, player: Player<G>): void;
  /** The player is leaving or logging out, and can still be changed. */
  leave?(world: World<G>, room: Room, player: Player<G>): void;
  mayChange?(world: World<G>, room: Room, player: Player<G>, change: RoomChange): boolean;
  /** After a client's change. */
  change?(world: World<G>, room: Room, player: Player<G>, change: RoomChange): void;
  /** Everyone has left, and what was spawned here is about to be deleted. */
  dispose?(world: World<G>, room: Room): void;
  /** The events that clients may raise: always, or when the function returns true. */
  events?: {
    [E in EventName<G>]?: true | ((world: World<G>, room: Room, player: Player<G>, args: EventOf<G, E>) => boolean);
  };
}
