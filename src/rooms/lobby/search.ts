import pLimit from "p-limit";
import { type Clock, sleep } from "../../base/clock.js";
import type { Peers } from "../../cluster/peers/peers.js";
import { NinegridError } from "../../game/errors.js";
import type { LobbyStats, RoomListing, RoomPage, RoomQuery, RoomSearch } from "../../game/room-types.js";
import type { Sessions } from "../../session/play/sessions.js";
import { compileFilter } from "../model/filter.js";
import type { Directory } from "./directory.js";

/** After looking at this many rooms, searches pause, so that no number of rooms or searches holds up a tick. */
const ROOMS_PER_SLICE = 2000;
const PAUSE_MS = 1;
const MOST_WAITING = 2000;
const USUAL_PAGE = 20;
const MOST_LOBBIES = 100;

export const hasSeats = ({ open, players, maxPlayers }: RoomListing, seats: number): boolean =>
  open && players + seats <= maxPlayers;

/** Looks through the directory's visible rooms. Searches take turns. */
export class Search {
  private readonly inTurn = pLimit(1);
  private looked = 0;

  constructor(
    private readonly clock: Clock,
    private readonly peers: Pick<Peers, "all">,
    private readonly sessions: Pick<Sessions, "byId">,
    private readonly directory: Pick<Directory, "hosts">,
  ) {}

  async page(query: RoomQuery): Promise<RoomPage> {
    const { after, joinable, limit = USUAL_PAGE } = query;
    const first: RoomListing[] = [];
    let total = 0;
    await this.matches(query, (listing) => {
      if (joinable && !hasSeats(listing, 1)) return;
      total++;
      const { name } = listing;
      if ((after !== undefined && name <= after) || (first.length > limit && name >= first[limit].name)) return;
      const before = first.findLastIndex((other) => other.name <= name);
      // A room that is changing shard may be listed by both for a moment.
      if (first[before]?.name === name) total--;
      else first.splice(before + 1, 0, listing);
      first.length = Math.min(first.length, limit + 1);
    });
    return { rooms: first.slice(0, limit), total, next: first.length > limit ? first[limit - 1].name : undefined };
  }

  /** The match with the highest score. A room scored undefined is passed over. */
  async best(
    search: RoomSearch,
    score: (listing: RoomListing) => number | undefined,
  ): Promise<RoomListing | undefined> {
    let best: RoomListing | undefined;
    let highest = Number.NEGATIVE_INFINITY;
    await this.matches(search, (listing) => {
      const points = score(listing);
      if (points === undefined || points <= highest) return;
      best = listing;
      highest = points;
    });
    return best;
  }

  async stats(): Promise<LobbyStats> {
    const lobbies = new Map<string, { name: string; rooms: number; players: number }>();
    await this.scan(({ lobby: name, players }) => {
      const lobby = lobbies.get(name) ?? { name, rooms: 0, players: 0 };
      lobbies.set(name, lobby);
      lobby.rooms++;
      lobby.players += players;
    });
    return {
      players: this.peers.all().reduce((sum, { card }) => sum + card.players, this.sessions.byId.size),
      rooms: [...this.directory.hosts.values()].reduce((sum, host) => sum + host.rooms.size, 0),
      lobbies: [...lobbies.values()].sort((a, b) => b.players - a.players || b.rooms - a.rooms).slice(0, MOST_LOBBIES),
    };
  }

  private matches({ lobby = "", zone, filter }: RoomSearch, visit: (listing: RoomListing) => void): Promise<void> {
    const passes = compileFilter(filter);
    return this.scan((listing) => {
      if (listing.lobby === lobby && (zone ?? listing.zone) === listing.zone && passes(listing.properties))
        visit(listing);
    });
  }

  private async scan(visit: (listing: RoomListing) => void): Promise<void> {
    if (this.inTurn.pendingCount >= MOST_WAITING)
      throw new NinegridError("busy", "Too many searches for rooms are waiting.");
    return this.inTurn(() => this.visitAll(visit));
  }

  private async visitAll(visit: (listing: RoomListing) => void): Promise<void> {
    for (const { rooms } of this.directory.hosts.values()) {
      for (const { listing, visible } of rooms.values()) {
        if (visible) visit(listing);
        if (++this.looked % ROOMS_PER_SLICE === 0) await sleep(this.clock, PAUSE_MS);
      }
    }
  }
}
