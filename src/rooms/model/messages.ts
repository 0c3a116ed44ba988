import type { ErrorCode } from "../../game/errors.js";
import type { RoomListing } from "../../game/room-types.js";
import type { JoinRequest } from "./requests.js";

/** A request for seats, as it goes from the player's shard to the matchmaker and on to a host. */
export interface Application extends JoinRequest {
  /** For a request that named no room, the name of the one that it may create. */
  name: string;
  token: string;
  /** World time after which nobody acts on it, so that a shard which wakes late does nothing. */
  until: number;
  /** Absent when the server asks. `state` is in its stored form. */
  applicant?: { id: number; name: string; character: string; state: Record<string, unknown>; room?: string };
  /** How many rooms of the type there may be before a create is refused. Absent when the server asks. */
  limit?: number;
}

export interface Admission {
  listing: RoomListing;
  host: string;
}

export interface DirectoryEntry {
  listing: RoomListing;
  visible: boolean;
}

export type RoomQuestion = "arrange" | "create" | "reserve";

/** What shards say to each other about rooms. */
export interface RoomMessages {
  /** Changes to the rooms that the sender hosts, and the types that it can host. */
  rooms: { types: string[]; entries: DirectoryEntry[]; removed: string[] };
  roomQuestion: { number: number; question: RoomQuestion; application: Application };
  /** With neither an admission nor an error, the asker is to look again. */
  roomAnswer: { number: number; admission?: Admission; error?: { code: ErrorCode; message: string } };
  /** Whoever has these players is to send them to the sender's room. */
  roomSummons: { room: string; characters: string[] };
  /** The player is not coming after all. */
  roomRelease: { room: string; character: string };
}

declare module "../../cluster/peers/peer-messages.js" {
  interface PeerMessages extends RoomMessages {}
}

export const charactersOf = ({ applicant, party }: Application): string[] => [
  ...new Set(applicant ? [applicant.character, ...party] : party),
];
