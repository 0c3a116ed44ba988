import { NinegridError } from "../../game/errors.js";
import type { Shard } from "../../shard/shard.js";
import type { ZoneMap } from "../../zone/zone.js";
import { parseRoomId, type RoomRecord } from "../model/room-record.js";
import { HostedRoom } from "./hosted-room.js";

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
export class Hosting {
  readonly hosted = new Map<string, HostedRoom>();

  constructor(private readonly shard: Shard) {}

  typeOf(zone: string): ZoneMap {
    const { maps } = this.shard;
    const map = maps.get(zone);
    if (map?.settings.instanced) return map;
    const types = [...maps.values()].filter(({ settings }) => settings.instanced).map(({ name }) => name);
    const known = `The zones that are instanced: ${types.join(", ") || "none"}.`;
    throw new NinegridError("not_found", `There is no room type ${JSON.stringify(zone)}. ${known}`);
  }

  byId(id: string): HostedRoom | undefined {
    const room = this.hosted.get(parseRoomId(id)?.name ?? "");
    return room?.record.id === id ? room : undefined;
  }

  open(record: RoomRecord): HostedRoom {
    const room = new HostedRoom(this.shard, record, this.typeOf(record.zone));
    this.hosted.set(record.name, room);
    this.shard.zones.set(record.id, room.zone);
    this.shard.rooms.directory.publish(room);
    return room;
  }

  populate({ zone }: HostedRoom, isNew: boolean): void {
    const { min, max } = zone.settings.world;
    zone.hooks.run("populate", (logic, world) =>
      logic.populate?.(world, { min: { ...min }, max: { ...max } }, { isNew }),
    );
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
    this.shard.clock.after(0, () => this.empty(room));
  }

  /** The store says that another shard hosts it, as can happen after a failover. */
  lost(room: HostedRoom): void {
    if (room.gone || room.record.phase === "closing") return;
    this.shard.log.error({ room: room.name }, "Another shard owns this room's row, so the room here is disposed of");
    this.close(room);
  }

  /** Takes the room off this shard, without a word to the store. */
  remove(room: HostedRoom): void {
    room.tick(false);
    room.gone = true;
    this.hosted.delete(room.name);
    this.shard.post.zoneStopped(room.zone);
    this.shard.handoffs.forget(room.zone);
    this.shard.zones.delete(room.record.id);
    this.shard.rooms.directory.publish(room);
  }

  beat(): void {
    const { shard } = this;
    const now = shard.now();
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
      if (record.seats.length > 0) shard.rooms.journeys.summon(room);
      else {
        room.emptySince ??= now;
        const expired = now - room.emptySince >= zone.settings.rooms.emptySeconds * 1000;
        if (expired && !shard.journal.stalled && disposals++ < DISPOSALS_PER_BEAT) this.close(room);
      }
    }
  }

  private empty(room: HostedRoom): void {
    if (room.gone || room.recovering || this.shard.ended) return;
    const guests = [...room.zone.entities.values()].filter(
      (each) => each.isPlayer || each.returnPoint || each.destination,
    );
    for (const guest of guests) if (!guest.destination) this.shard.rooms.journeys.sendHome(guest);
    if (guests.length > 0) room.tick(true);
    else this.delete(room, true);
  }

  private delete(room: HostedRoom, lived: boolean): void {
    const { shard } = this;
    const { zone, record } = room;
    if (lived) room.run("dispose", (logic, world, handle) => logic.dispose?.(world, handle));
    const entities = [...zone.entities.values()];
    for (const entity of entities) shard.zoneHost.despawn(entity);
    this.remove(room);
    void shard.attempt(async () => {
      const deleted = await shard.rooms.rows.delete(room, shard.holdings.stepsFor(entities));
      if (deleted && lived) shard.report({ type: "room_disposed", data: { room: record.name, zone: record.zone } });
    });
  }
}
