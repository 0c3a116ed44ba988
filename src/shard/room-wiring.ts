import type { Tells } from "../cluster/game/tells.js";
import type { HandoffOutbox } from "../cluster/handoff/outbox.js";
import type { Placement } from "../cluster/handoff/placement.js";
import { roomCommands } from "../rooms/api/commands.js";
import { findFriends } from "../rooms/api/friends.js";
import type { Ticking } from "../rooms/hosting/hosted-room.js";
import { Hosting } from "../rooms/hosting/hosting.js";
import { Migration } from "../rooms/hosting/migration.js";
import { RoomRecovery } from "../rooms/hosting/recovery.js";
import { RoomRows } from "../rooms/hosting/room-rows.js";
import { Admissions } from "../rooms/joining/admissions.js";
import { Exchange } from "../rooms/joining/exchange.js";
import { Matchmaker } from "../rooms/joining/matchmaker.js";
import { RoomMoves } from "../rooms/joining/room-moves.js";
import { Directory } from "../rooms/lobby/directory.js";
import { Search } from "../rooms/lobby/search.js";
import { Watches } from "../rooms/lobby/watches.js";
import type { ZoneHost } from "../zone/zone.js";
import type { Foundation } from "./foundation.js";

/** One shard's part in rooms. */
export interface RoomParts {
  directory: Directory;
  search: Search;
  watches: Watches;
  rows: RoomRows;
  hosting: Hosting;
  moves: RoomMoves;
  matchmaker: Matchmaker;
  migration: Migration;
  recovery: RoomRecovery;
}

export function wireRooms(
  { runtime, storage, commit, peers, zones, sessions, borders }: Foundation,
  zoneHost: ZoneHost,
  ticker: Ticking,
  tells: Pick<Tells, "zoneStopped">,
  placement: Placement,
  outbox: HandoffOutbox,
): RoomParts {
  const { journal } = storage;
  const directory = new Directory(runtime, peers, sessions, zones.roomTypes);
  const search = new Search(runtime.clock, peers, sessions, directory);
  const watches = new Watches(runtime.catalog, directory, search);

  const ticking: Ticking = {
    start: (zone) => ticker.start(zone),
    stop(zone) {
      ticker.stop(zone);
      tells.zoneStopped(zone);
    },
  };
  const rows = new RoomRows(runtime, storage);
  const hosting = new Hosting(runtime, journal, zones, sessions, ticking, zoneHost, directory, rows);
  const migration = new Migration(runtime, journal, peers, sessions, outbox, directory, hosting);
  const recovery = new RoomRecovery(runtime, storage, peers, directory, hosting);

  const moves = new RoomMoves(runtime, peers, borders, sessions, placement, directory, hosting);
  const admissions = new Admissions(runtime, journal, commit, hosting, moves);
  const exchange = new Exchange(runtime, peers, (question, application) =>
    question === "arrange" ? matchmaker.arrange(application) : admissions[question](application),
  );
  const matchmaker: Matchmaker = new Matchmaker(runtime, storage, peers, directory, search, hosting, exchange);

  const rooms = { directory, search, watches, rows, hosting, moves, matchmaker, migration, recovery };
  const commands = roomCommands(rooms, hosting, watches, findFriends.bind(undefined, storage, directory));
  for (const [name, command] of Object.entries(commands)) sessions.builtInCommands.set(name, command);
  return rooms;
}
