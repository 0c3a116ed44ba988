import type { Parcel } from "../cluster/handoff/inbox.js";
import type { Traveller } from "../cluster/handoff/packed-entity.js";
import { roomCommands } from "../rooms/api/commands.js";
import { Hosting } from "../rooms/hosting/hosting.js";
import { Migration } from "../rooms/hosting/migration.js";
import { RoomRecovery } from "../rooms/hosting/recovery.js";
import { RoomRows } from "../rooms/hosting/room-rows.js";
import { Admissions } from "../rooms/joining/admissions.js";
import { Exchange } from "../rooms/joining/exchange.js";
import { Matchmaker } from "../rooms/joining/matchmaker.js";
import { Journeys } from "../rooms/joining/room-moves.js";
import { Directory } from "../rooms/lobby/directory.js";
import { Search } from "../rooms/lobby/search.js";
import { Watches } from "../rooms/lobby/watches.js";
import type { Shard } from "./shard.js";

/** One shard's part in rooms. It only wires the parts together and gives them their beat. */
export class Rooms {
  readonly directory: Directory;
  readonly search: Search;
  readonly watches: Watches;
  readonly exchange: Exchange;
  readonly matchmaker: Matchmaker;
  readonly admissions: Admissions;
  readonly journeys: Journeys;
  readonly hosting: Hosting;
  readonly rows: RoomRows;
  readonly migration: Migration;
  readonly recovery: RoomRecovery;

  constructor(shard: Shard) {
    this.directory = new Directory(shard);
    this.search = new Search(shard);
    this.watches = new Watches(shard);
    this.exchange = new Exchange(shard);
    this.matchmaker = new Matchmaker(shard);
    this.admissions = new Admissions(shard);
    this.journeys = new Journeys(shard);
    this.hosting = new Hosting(shard);
    this.rows = new RoomRows(shard);
    this.migration = new Migration(shard);
    this.recovery = new RoomRecovery(shard);
    for (const [name, command] of Object.entries(roomCommands(shard))) shard.builtInCommands.set(name, command);
  }

  beat(): void {
    this.exchange.tidy();
    this.directory.tidy();
    this.journeys.beat();
    this.hosting.beat();
    void this.watches.refresh();
  }

  /** Opens the room that a parcel holds, or else decides where its travellers arrive. */
  receive({ room, travellers }: Parcel): Traveller[] {
    if (!room) return this.journeys.route(travellers);
    if (!this.hosting.byId(room.id)) this.hosting.open(room);
    return travellers;
  }
}
