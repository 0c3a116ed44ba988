import type { Row, Step } from "../../persistence/contract/store.js";
import type { EntityRecord } from "../../persistence/records/entity-record.js";
import type { Shard } from "../../shard/shard.js";
import { atReturnPoint } from "../../zone/entities/snapshot.js";
import {
  decodeRoom,
  deleteSteps,
  hostedBy,
  parseRoomId,
  putSteps,
  ROOMS,
  type RoomRecord,
  unlistStep,
} from "../model/room-record.js";
import type { HostedRoom } from "./hosted-room.js";

const PAGE = 200;

/**
 * Brings back the rooms of a shard that has died or stopped. Each is taken by one heir, whose ordinary recovery then
 * finds the room's stored entities; only after that does it tick.
 */
export class RoomRecovery {
  /** Rows that this build cannot read. They stay untouched for one that can. */
  private readonly skipped = new Set<string>();
  private readonly taken = new Set<HostedRoom>();

  constructor(private readonly shard: Shard) {}

  /** Returns whether the shard had any rooms. */
  async run(dead: string): Promise<boolean> {
    const { store } = this.shard;
    const listed = [...(await store.scan(hostedBy(dead))).keys()];
    const names = listed.filter((name) => !this.skipped.has(name));
    for (let start = 0; start < names.length; start += PAGE) {
      const page = names.slice(start, start + PAGE);
      const rows = await store.read(ROOMS, page);
      await Promise.all(page.map((name, index) => this.seize(dead, name, rows[index])));
    }
    return listed.length > 0;
  }

  /** The stored entities of the rooms that were taken are all here. */
  finish(): void {
    const { shard } = this;
    for (const room of this.taken) {
      const { zone } = room;
      room.recovering = false;
      const until = shard.now() + zone.settings.rooms.seatSeconds * 1000;
      for (const seat of room.record.seats) if (!zone.entities.has(seat.id)) seat.until = until;
      shard.rooms.hosting.populate(room, false);
      room.tick(zone.viewers.size > 0);
    }
    this.taken.clear();
  }

  /**
   * A dead shard's entity, as this shard should see it: unchanged, or back home if its room has ended.
   * "elsewhere" leaves it to its room's host, and "ended" means that it was spawned in a room that is no more.
   */
  async place(record: EntityRecord): Promise<EntityRecord | "elsewhere" | "ended"> {
    const name = parseRoomId(record.zone)?.name;
    if (name === undefined || this.shard.zones.has(record.zone)) return record;
    const [row] = await this.shard.store.read(ROOMS, [name]);
    if (row && (this.decode(name, row)?.id ?? record.zone) === record.zone) return "elsewhere";
    return record.home || record.character ? atReturnPoint(record) : "ended";
  }

  private async seize(dead: string, name: string, row: Row | undefined): Promise<void> {
    const { id, journal, rooms, membership } = this.shard;
    const unchanged: Step[] = [
      { op: "expectStamp", table: ROOMS, key: name, stamp: row?.stamp ?? "" },
      { op: "expectLease", shard: dead, held: false },
    ];
    if (row?.owner !== dead) {
      await journal.commit([...unchanged, unlistStep(name, dead)]);
      return;
    }
    const record = this.decode(name, row);
    if (!record) return;
    const hosts = [...rooms.directory.hosts.values()];
    const typeIsGone = hosts.length > membership.peers.size && !hosts.some(({ types }) => types.includes(record.zone));
    if (record.phase === "new" || typeIsGone) {
      await journal.commit([...unchanged, ...deleteSteps(name, dead, false)]);
      return;
    }
    // Every shard works out the same heir, and the rooms are spread over all of them.
    const takers = rooms.directory.takers(record.zone).sort();
    if (takers[hash(name) % takers.length] !== id) return;
    if (!(await journal.commit([...unchanged, ...putSteps(record, id, false), unlistStep(name, dead)]))) return;
    const room = rooms.hosting.open(record);
    room.recovering = true;
    this.taken.add(room);
  }

  private decode(name: string, row: Row): RoomRecord | undefined {
    try {
      return decodeRoom(name, row.value);
    } catch (error) {
      if (!this.skipped.has(name)) this.shard.log.error({ err: error }, "A stored room was not restored");
      this.skipped.add(name);
      return undefined;
    }
  }
}

function hash(text: string): number {
  let sum = 0;
  for (const letter of text) sum = (Math.imul(sum, 31) + (letter.codePointAt(0) ?? 0)) >>> 0;
  return sum;
}
