import type { Traveller } from "../../cluster/handoff/packed-entity.js";
import type { Peer } from "../../cluster/peers/peer.js";
import type { ErrorCode } from "../../game/errors.js";
import type { Session } from "../../session/play/session.js";
import type { Shard } from "../../shard/shard.js";
import { eventNotice } from "../../zone/contract/notices.js";
import { asCluster, type ZoneEntity } from "../../zone/entities/entity.js";
import { atReturnPoint } from "../../zone/entities/snapshot.js";
import { zoneOf } from "../../zone/zone.js";
import type { HostedRoom } from "../hosting/hosted-room.js";
import type { RoomMessages } from "../model/messages.js";
import { parseRoomId } from "../model/room-record.js";

/** Under the 20 s for which a client waits. */
const LONGEST_MS = 15_000;
/** A room is missing from the directory for a moment when it changes shard. For longer, it has ended. */
const MISSING_MS = 2000;

interface Journey {
  room: string;
  /** Where the seat was given, for as long as the directory has not heard of the room. */
  host: string;
  startedAt: number;
  listedAt: number;
}

/** Players on their way into rooms and back. The moves themselves are ordinary handoffs. */
export class Journeys {
  private readonly underway = new Map<ZoneEntity, Journey>();
  /** What is to become of arrivals who were sent home because their room was not to be had. */
  private readonly turnedAway = new Map<number, { room: string; code: ErrorCode }>();

  constructor(private readonly shard: Shard) {
    shard.membership.on("roomSummons", (summons, peer) => this.hearSummons(summons, peer.id));
    shard.membership.on("roomRelease", (release) => this.hearRelease(release));
  }

  start(player: ZoneEntity, room: string, host: string): void {
    const { shard } = this;
    if (this.underway.get(player)?.room === room) return;
    this.cancel(player);
    if (player.zone.name === room) {
      if (shard.rooms.hosting.byId(room)?.record.phase === "live") asCluster(player).destination = undefined;
      return;
    }
    const { min, max } = shard.rooms.hosting.typeOf(parseRoomId(room)?.zone ?? "").settings.world;
    const now = shard.clock.now();
    this.underway.set(player, { room, host, startedAt: now, listedAt: now });
    asCluster(player).destination = { zone: room, position: { x: (min.x + max.x) / 2, z: (min.z + max.z) / 2 } };
    shard.handoffs.review(player);
  }

  /** Also calls off a move into a room. */
  sendHome(entity: ZoneEntity): void {
    const { borders, handoffs } = this.shard;
    this.cancel(entity, "room_closed");
    if (!zoneOf(entity).room) return;
    const { returnPoint: home } = entity;
    const [x, y, z] = home?.position ?? [0, 0, 0];
    const aloft = home?.airborne || borders.get(home?.zone ?? "")?.zone.settings.movement.gravity;
    asCluster(entity).destination =
      home && borders.has(home.zone)
        ? { zone: home.zone, position: aloft ? { x, y, z } : { x, z }, areas: home.areas }
        : { zone: "main", position: { x, z } };
    handoffs.review(entity);
  }

  hostFor(player: ZoneEntity): Peer | undefined {
    const journey = this.underway.get(player);
    return journey && this.shard.membership.peers.get(this.listedHost(journey.room) ?? journey.host);
  }

  /** Repeated on every beat until they come, since a player may be between two shards. */
  summon({ record }: HostedRoom): void {
    const { id, membership } = this.shard;
    const characters = record.seats.flatMap((seat) => (seat.summoned ? seat.character : []));
    if (characters.length === 0) return;
    const summons = { room: record.id, characters };
    this.hearSummons(summons, id);
    for (const peer of membership.peers.values()) if (!peer.congested) peer.send("roomSummons", summons);
  }

  /** The last check on seats. Whoever finds no room here, or no seat in it, arrives where they left the open world. */
  route(travellers: Traveller[]): Traveller[] {
    const { id, zone, character } = travellers[0].snapshot;
    if (!parseRoomId(zone)) return travellers;
    const room = this.shard.rooms.hosting.byId(zone);
    const stays = room && (!character || room.seatOf(character)?.id === id);
    const code = room ? (stays ? undefined : room.refusal([character ?? ""])?.code) : "room_closed";
    if (!code) return travellers;
    if (character) this.turnedAway.set(id, { room: zone, code });
    const { home } = travellers[0].snapshot;
    return travellers.map((traveller) => ({
      ...traveller,
      snapshot: atReturnPoint({ ...traveller.snapshot, home: traveller.snapshot.home ?? home }),
      from: traveller.from === home?.zone ? undefined : traveller.from,
    }));
  }

  arrived({ entity }: Session): void {
    const { hosting } = this.shard.rooms;
    if (zoneOf(entity).room) hosting.byId(entity.zone.name)?.enter(entity);
    const refusal = this.turnedAway.get(entity.id);
    if (!refusal) return;
    this.turnedAway.delete(entity.id);
    const host = this.listedHost(refusal.room);
    if (host && host !== this.shard.id) this.start(entity, refusal.room, host);
    else this.tellFailure(entity, refusal.code);
  }

  beat(): void {
    const now = this.shard.clock.now();
    for (const [player, journey] of this.underway) {
      if (this.listedHost(journey.room)) journey.listedAt = now;
      if (player.gone) this.underway.delete(player);
      else if (player.destination?.zone !== journey.room) this.cancel(player, "busy");
      else if (now - journey.listedAt > MISSING_MS) this.cancel(player, "room_closed");
      else if (now - journey.startedAt > LONGEST_MS) this.cancel(player, "busy");
    }
  }

  /** Gives the seat back. With a code, the client is told. */
  cancel(player: ZoneEntity, code?: ErrorCode): void {
    const journey = this.underway.get(player);
    if (!journey) return;
    const release = { room: journey.room, character: player.character };
    this.hostFor(player)?.send("roomRelease", release);
    this.hearRelease(release);
    this.underway.delete(player);
    if (player.destination?.zone === journey.room) asCluster(player).destination = undefined;
    if (code) this.tellFailure(player, code);
  }

  private listedHost(room: string): string | undefined {
    const entry = this.shard.rooms.directory.find(parseRoomId(room)?.name ?? "");
    return entry?.listing.id === room ? entry.host : undefined;
  }

  private tellFailure({ viewer }: ZoneEntity, code: ErrorCode): void {
    viewer?.notify(eventNotice(this.shard.catalog, "$joinFailed", { code }));
  }

  private hearSummons({ room, characters }: RoomMessages["roomSummons"], host: string): void {
    for (const character of characters) {
      const session = this.shard.sessions.byCharacter.get(character);
      if (session?.state === "playing" && session.entity.zone.name !== room) this.start(session.entity, room, host);
    }
  }

  private hearRelease({ room: id, character }: RoomMessages["roomRelease"]): void {
    const room = this.shard.rooms.hosting.byId(id);
    const seat = room?.seatOf(character);
    if (seat?.id === 0) room?.free(seat);
  }
}
