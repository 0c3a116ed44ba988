import { hashOf } from "../../base/hash.js";
import { runsOf } from "../../base/runs.js";
import type { Peers } from "../../cluster/peers/peers.js";
import type { Remains, RoomRecoveries } from "../../cluster/recovery/recovery.js";
import type { RoomPlaces } from "../../cluster/recovery/restorer.js";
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
export class RoomRecovery implements RoomRecoveries, RoomPlaces {
  /** By name, the stamps of rows that this build cannot read. They stay untouched for one that can. */
  private readonly unreadable = new Map<string, string>();
  private readonly taken = new Set<HostedRoom>();

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "log" | "now">,
    private readonly storage: Pick<ShardStorage, "store" | "journal">,
    private readonly peers: Pick<Peers, "size" | "has">,
    private readonly directory: Pick<Directory, "hosts" | "takers">,
    private readonly hosting: Pick<Hosting, "byId" | "open" | "populate">,
  ) {}

  async run(dead: string): Promise<Remains> {
    const { store } = this.storage;
    const listed = [...(await store.scan(hostedBy(dead))).keys()];
    let open = 0;
    for (const names of runsOf(listed, PAGE, () => 1)) {
      const rows = await store.read(ROOMS, names);
      await Promise.all(names.map((name, index) => this.seize(dead, name, rows[index])));
      open += names.filter((name) => !this.unreadable.has(name)).length;
    }
    return { listed: listed.length, open };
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

  async place(record: EntityRecord): ReturnType<RoomPlaces["place"]> {
    const name = parseRoomId(record.zone)?.name;
    if (name === undefined || this.hosting.byId(record.zone)) return record;
    const [row] = await this.storage.store.read(ROOMS, [name]);
    const room = row && this.decode(name, row);
    const isUnreadable = row !== undefined && room === undefined;
    if (isUnreadable ? this.peers.has(row.owner) : room?.id === record.zone) return "elsewhere";
    if (record.home || record.character) return atReturnPoint(record);
    return isUnreadable ? "unreadable" : "ended";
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
    if (this.unreadable.get(name) === row.stamp) return undefined;
    this.unreadable.delete(name);
    try {
      return decodeRoom(name, row.value);
    } catch (error) {
      this.runtime.log.error({ err: error }, "A stored room was not restored");
      this.unreadable.set(name, row.stamp);
      return undefined;
    }
  }
}
