import { hashOf } from "../../base/hash.js";
import type { Peers } from "../../cluster/peers/peers.js";
import { ListedRows } from "../../cluster/recovery/listed-rows.js";
import type { RoomRecoveries } from "../../cluster/recovery/recovery.js";
import type { Row, Step } from "../../persistence/contract/store.js";
import type { EntityRecord } from "../../persistence/records/entity-record.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { atReturnPoint } from "../../zone/entities/snapshot.js";
import type { Directory } from "../lobby/directory.js";
import {
  decodeRoom,
  deleteSteps,
  hostedBy,
  parseRoomId,
  putSteps,
  ROOMS,
  type RoomRecord,
  unlistRoomStep,
} from "../model/room-record.js";
import type { HostedRoom } from "./hosted-room.js";
import type { Hosting } from "./hosting.js";

const PAGE = 200;

/**
 * Brings back the rooms of a shard that has died or stopped. Each is taken by one heir, whose ordinary recovery then
 * finds the room's stored entities; only after that does it tick.
 */
export class RoomRecovery implements RoomRecoveries {
  private readonly listed: ListedRows;
  private readonly taken = new Set<HostedRoom>();

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "log" | "now">,
    private readonly storage: Pick<ShardStorage, "store" | "journal">,
    private readonly peers: Pick<Peers, "size">,
    private readonly directory: Pick<Directory, "hosts" | "takers">,
    private readonly hosting: Pick<Hosting, "byId" | "open" | "populate">,
  ) {
    this.listed = new ListedRows(storage.store, ROOMS, PAGE);
  }

  run(dead: string): Promise<boolean> {
    return this.listed.visit(hostedBy(dead), (names, rows) =>
      Promise.all(names.map((name, index) => this.seize(dead, name, rows[index]))),
    );
  }

  finish(): void {
    for (const room of this.taken) {
      const { zone } = room;
      room.recovering = false;
      const until = this.runtime.now() + zone.settings.rooms.seatSeconds * 1000;
      for (const seat of room.record.seats) if (!zone.entities.has(seat.id)) seat.until = until;
      this.hosting.populate(room, false);
      room.tick(zone.viewers.size > 0);
    }
    this.taken.clear();
  }

  async place(record: EntityRecord): Promise<EntityRecord | "elsewhere" | "ended"> {
    const name = parseRoomId(record.zone)?.name;
    if (name === undefined || this.hosting.byId(record.zone)) return record;
    const [row] = await this.storage.store.read(ROOMS, [name]);
    if (row && (this.decode(name, row)?.id ?? record.zone) === record.zone) return "elsewhere";
    return record.home || record.character ? atReturnPoint(record) : "ended";
  }

  private async seize(dead: string, name: string, row: Row | undefined): Promise<void> {
    const { id } = this.runtime;
    const { journal } = this.storage;
    const unchanged: Step[] = [
      { op: "expectStamp", table: ROOMS, key: name, stamp: row?.stamp ?? "" },
      { op: "expectLease", shard: dead, held: false },
    ];
    if (row?.owner !== dead) {
      await journal.commit([...unchanged, unlistRoomStep(name, dead)]);
      return;
    }
    const record = this.decode(name, row);
    if (!record) return;
    const hosts = [...this.directory.hosts.values()];
    const typeIsGone = hosts.length > this.peers.size && !hosts.some(({ types }) => types.includes(record.zone));
    if (record.phase === "new" || typeIsGone) {
      await journal.commit([...unchanged, ...deleteSteps(name, dead, false)]);
      return;
    }
    // Every shard works out the same heir, and the rooms are spread over all of them.
    const takers = this.directory.takers(record.zone).sort();
    if (takers[hashOf(name) % takers.length] !== id) return;
    if (!(await journal.commit([...unchanged, ...putSteps(record, id, false), unlistRoomStep(name, dead)]))) return;
    const room = this.hosting.open(record);
    room.recovering = true;
    this.taken.add(room);
  }

  private decode(name: string, row: Row): RoomRecord | undefined {
    try {
      return decodeRoom(name, row.value);
    } catch (error) {
      if (!this.listed.skipped.has(name)) this.runtime.log.error({ err: error }, "A stored room was not restored");
      this.listed.skipped.add(name);
      return undefined;
    }
  }
}
