import { Signal } from "../../base/signal.js";
import { NinegridError } from "../../game/errors.js";
import type { Journal } from "../../persistence/journal/journal.js";
import type { Sessions } from "../../session/play/sessions.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { Zone, ZoneHost, ZoneMap } from "../../zone/zone.js";
import type { Directory } from "../lobby/directory.js";
import { parseRoomId, type RoomRecord } from "../model/room-record.js";
import { HostedRoom, type HostedRooms, type Ticking } from "./hosted-room.js";
import type { RoomRows } from "./room-rows.js";

/** Spreads the end of many rooms over time, so that no tick waits for it. */
const DISPOSALS_PER_BEAT = 200;

/**
 * The rooms on this shard, and the life of each:
 *
 *   new      its name is taken in the store, and its `create` hook is running
 *   live     it is listed, gives seats, and ticks while anyone is in it
 *   closing  it stayed empty or was disposed of; whoever came from the open world is on their way back
 *   gone     one transaction deletes its row and what was spawned in it
 */
export class Hosting implements HostedRooms {
  readonly hosted = new Map<string, HostedRoom>();
  /** On every beat, for each live room that has seats taken or reserved. */
  readonly occupied = new Signal<[HostedRoom]>();
  /** The entity came from the open world, and its room is closing. */
  readonly turnedOut = new Signal<[ZoneEntity]>();
  readonly removed = new Signal<[Zone]>();

  constructor(
    private readonly runtime: Runtime,
    private readonly journal: Pick<Journal, "stalled">,
    private readonly zones: LocalZones,
    private readonly sessions: Pick<Sessions, "byId">,
    private readonly ticker: Ticking,
    private readonly zoneHost: ZoneHost,
    private readonly directory: Pick<Directory, "publish">,
    private readonly rows: RoomRows,
  ) {}

  typeOf(zone: string): ZoneMap {
    const map = this.zones.maps.get(zone);
    if (map?.settings.instanced) return map;
    const known = `The zones that are instanced: ${this.zones.roomTypes.join(", ") || "none"}.`;
    throw new NinegridError("not_found", `There is no room type ${JSON.stringify(zone)}. ${known}`);
  }

  byId(id: string): HostedRoom | undefined {
    const room = this.hosted.get(parseRoomId(id)?.name ?? "");
    return room?.record.id === id ? room : undefined;
  }

  open(record: RoomRecord): HostedRoom {
    const room = new HostedRoom(this.runtime, this, this.ticker, this.zoneHost, record, this.typeOf(record.zone));
    this.hosted.set(record.name, room);
    this.rows.opened(room);
    this.zones.set(record.id, room.zone);
    this.directory.publish(room);
    return room;
  }

  isConnected(player: number): boolean {
    return this.sessions.byId.get(player)?.socket !== undefined;
  }

  changed(room: HostedRoom, urgent: boolean): void {
    if (urgent) this.rows.saveNow(room);
    else this.rows.saveSoon(room);
    this.directory.publish(room);
  }

  populate({ zone, record }: HostedRoom, isNew: boolean): void {
    const { min, max } = zone.settings.world;
    const { spawners } = zone.spawners.populate({ min: { ...min }, max: { ...max } }, isNew);
    record.spawners = spawners.length > 0 ? spawners : undefined;
    zone.spawners.keep(spawners, true);
  }

  close(room: HostedRoom): void {
    const { record } = room;
    if (room.gone || record.phase === "closing") return;
    if (record.phase === "new") {
      this.delete(room, false);
      return;
    }
    record.phase = "closing";
    record.seats = room.members;
    room.changed(true);
    // Not at once, because the hook that disposed of the room may go on using it.
    this.runtime.clock.after(0, () => this.empty(room));
  }

  lost(room: HostedRoom): void {
    if (room.gone || room.record.phase === "closing") return;
    this.runtime.log.error({ room: room.name }, "Another shard owns this room's row, so the room here is disposed of");
    this.close(room);
  }

  /** Takes the room off this shard, without a word to the store. */
  remove(room: HostedRoom): void {
    room.tick(false);
    room.gone = true;
    this.hosted.delete(room.name);
    this.removed.emit(room.zone);
    this.zones.delete(room.record.id);
    this.directory.publish(room);
  }

  beat(): void {
    const now = this.runtime.now();
    let disposals = 0;
    for (const room of this.hosted.values()) {
      const { record, zone } = room;
      if (room.recovering) continue;
      for (const seat of record.seats) {
        if (seat.until === undefined ? !zone.entities.has(seat.id) : now > seat.until) room.free(seat);
      }
      if (record.phase === "closing") {
        this.empty(room);
        continue;
      }
      room.tick(zone.viewers.size > 0);
      if (record.seats.length > 0) this.occupied.emit(room);
      else {
        room.emptySince ??= now;
        const expired = now - room.emptySince >= zone.settings.rooms.emptySeconds * 1000;
        if (expired && !this.journal.stalled && disposals++ < DISPOSALS_PER_BEAT) this.close(room);
      }
    }
  }

  private empty(room: HostedRoom): void {
    if (room.gone || room.recovering || this.runtime.status.ended) return;
    const guests = [...room.zone.entities.values()].filter(
      (each) => each.isPlayer || each.returnPoint || each.destination,
    );
    for (const guest of guests) if (!guest.destination) this.turnedOut.emit(guest);
    if (guests.length > 0) room.tick(true);
    else this.delete(room, true);
  }

  private delete(room: HostedRoom, lived: boolean): void {
    const { runtime } = this;
    const { zone, record } = room;
    if (lived) room.run("dispose", (logic, world, exposed) => logic.dispose?.(world, exposed));
    const entities = [...zone.entities.values()];
    for (const entity of entities) this.zoneHost.effects.despawn(entity);
    this.remove(room);
    void runtime.attempt(async () => {
      const deleted = await this.rows.delete(room, entities);
      if (deleted && lived) runtime.report({ type: "room_disposed", data: { room: record.name, zone: record.zone } });
    });
  }
}
