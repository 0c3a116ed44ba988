import type { Handoff } from "../../cluster/handoff/handoff.js";
import type { RoomArrivals } from "../../cluster/handoff/inbox.js";
import type { PackedEntity } from "../../cluster/handoff/packed-entity.js";
import type { Placement, RoomLocator } from "../../cluster/handoff/placement.js";
import type { Peer } from "../../cluster/peers/peer.js";
import type { Peers } from "../../cluster/peers/peers.js";
import type { Borders } from "../../cluster/regions/border.js";
import type { ErrorCode } from "../../game/errors.js";
import type { Session } from "../../session/play/session.js";
import type { Sessions } from "../../session/play/sessions.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { eventNotice } from "../../zone/contract/notices.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { asCluster } from "../../zone/entities/entity.js";
import { atReturnPoint } from "../../zone/entities/snapshot.js";
import { zoneOf } from "../../zone/zone.js";
import type { HostedRoom } from "../hosting/hosted-room.js";
import type { Hosting } from "../hosting/hosting.js";
import type { Directory } from "../lobby/directory.js";
import type { RoomMessages } from "../model/messages.js";
import { parseRoomId, type RoomRecord } from "../model/room-record.js";

/** Under the 20 s for which a client waits. */
const LONGEST_MS = 15_000;
/** A room is missing from the directory for a moment when it changes shard. For longer, it has ended. */
const MISSING_MS = 2000;

interface Move {
  room: string;
  /** Where the seat was given, for as long as the directory has not heard of the room. */
  host: string;
  startedAt: number;
  listedAt: number;
}

/** Players on their way into rooms and back. The moves themselves are ordinary handoffs. */
export class RoomMoves implements RoomLocator, RoomArrivals {
  private readonly underway = new Map<ZoneEntity, Move>();
  /** What is to become of arrivals who were sent home because their room was not to be had. */
  private readonly turnedAway = new Map<number, { room: string; code: ErrorCode }>();

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "clock" | "catalog">,
    private readonly peers: Pick<Peers, "get" | "all" | "on">,
    private readonly borders: Borders,
    private readonly sessions: Pick<Sessions, "byCharacter">,
    private readonly placement: Pick<Placement, "review">,
    private readonly directory: Pick<Directory, "find">,
    private readonly hosting: Pick<Hosting, "byId" | "typeOf" | "open">,
  ) {
    peers.on("roomSummons", (summons, peer) => this.hearRoomSummons(summons, peer.id));
    peers.on("roomRelease", (release) => this.hearRelease(release));
  }

  start(player: ZoneEntity, room: string, host: string): void {
    if (this.underway.get(player)?.room === room || player.destination?.kind === "transfer") return;
    this.cancel(player);
    if (player.zone.name === room) {
      if (this.hosting.byId(room)?.record.phase === "live") asCluster(player).destination = undefined;
      return;
    }
    const { min, max } = this.hosting.typeOf(parseRoomId(room)?.zone ?? "").settings.world;
    const now = this.runtime.clock.now();
    this.underway.set(player, { room, host, startedAt: now, listedAt: now });
    asCluster(player).destination = {
      zone: room,
      position: { x: (min.x + max.x) / 2, z: (min.z + max.z) / 2 },
      kind: "room",
    };
    this.placement.review(player);
  }

  /** Also calls off a move into a room. */
  sendHome(entity: ZoneEntity): void {
    const { borders } = this;
    this.cancel(entity, "room_closed");
    if (!zoneOf(entity).room || entity.destination?.kind === "transfer") return;
    const { returnPoint: home } = entity;
    const [x, y, z] = home?.position ?? [0, 0, 0];
    const physics = borders.get(home?.zone ?? "")?.zone.physics;
    const body = { ...entity.body, x, y, z, grounded: !home?.airborne };
    physics?.restore(body);
    const position = physics ? { x: body.x, y: body.y, z: body.z } : { x, z };
    asCluster(entity).destination = { zone: home?.zone ?? "main", position, areas: home?.areas, kind: "return" };
    this.placement.review(entity);
  }

  hostFor(player: ZoneEntity): Peer | undefined {
    const move = this.underway.get(player);
    return move && this.peers.get(this.listedHost(move.room) ?? move.host);
  }

  /** Repeated on every beat until they come, since a player may be between two shards. */
  summonToRoom({ record }: HostedRoom): void {
    const characters = record.seats.flatMap((seat) => (seat.summoned ? seat.character : []));
    if (characters.length === 0) return;
    const summons = { room: record.id, characters };
    this.hearRoomSummons(summons, this.runtime.id);
    for (const peer of this.peers.all()) if (!peer.congested) peer.send("roomSummons", summons);
  }

  receive({ room, travellers }: Handoff): PackedEntity[] {
    if (!room) return this.route(travellers);
    // Only a room's own shard sends this, from its live record.
    const record = room as RoomRecord;
    if (!this.hosting.byId(record.id)) this.hosting.open(record);
    return travellers;
  }

  /** The last check on seats. Whoever finds no room here, or no seat in it, arrives where they left the open world. */
  private route(arrivals: PackedEntity[]): PackedEntity[] {
    const { id, zone, character } = arrivals[0].snapshot;
    if (!parseRoomId(zone)) return arrivals;
    const room = this.hosting.byId(zone);
    const stays = room && (!character || room.seatOf(character)?.id === id);
    const code = room ? (stays ? undefined : room.refusal([character ?? ""])?.code) : "room_closed";
    if (!code) return arrivals;
    if (character) this.turnedAway.set(id, { room: zone, code });
    const { home } = arrivals[0].snapshot;
    return arrivals.map((packed) => ({
      ...packed,
      snapshot: atReturnPoint({ ...packed.snapshot, home: packed.snapshot.home ?? home }),
      from: packed.from === home?.zone ? undefined : packed.from,
    }));
  }

  arrived({ entity }: Session): void {
    const { hosting } = this;
    if (zoneOf(entity).room) hosting.byId(entity.zone.name)?.enter(entity);
    const refusal = this.turnedAway.get(entity.id);
    if (!refusal) return;
    this.turnedAway.delete(entity.id);
    const host = this.listedHost(refusal.room);
    if (host && host !== this.runtime.id) this.start(entity, refusal.room, host);
    else this.tellFailure(entity, refusal.code);
  }

  beat(): void {
    const now = this.runtime.clock.now();
    for (const [player, move] of this.underway) {
      if (this.listedHost(move.room)) move.listedAt = now;
      if (player.gone) this.underway.delete(player);
      else if (player.destination?.zone !== move.room) this.cancel(player, "busy");
      else if (now - move.listedAt > MISSING_MS) this.cancel(player, "room_closed");
      else if (now - move.startedAt > LONGEST_MS) this.cancel(player, "busy");
    }
  }

  /** Gives the seat back. With a code, the client is told. */
  cancel(player: ZoneEntity, code?: ErrorCode): void {
    const move = this.underway.get(player);
    if (!move) return;
    const release = { room: move.room, character: player.character };
    this.hostFor(player)?.send("roomRelease", release);
    this.hearRelease(release);
    this.underway.delete(player);
    if (player.destination?.zone === move.room) asCluster(player).destination = undefined;
    if (code) this.tellFailure(player, code);
  }

  private listedHost(room: string): string | undefined {
    const entry = this.directory.find(parseRoomId(room)?.name ?? "");
    return entry?.listing.id === room ? entry.host : undefined;
  }

  private tellFailure({ viewer }: ZoneEntity, code: ErrorCode): void {
    viewer?.notify(eventNotice(this.runtime.catalog, "$joinFailed", { code }));
  }

  private hearRoomSummons({ room, characters }: RoomMessages["roomSummons"], host: string): void {
    for (const character of characters) {
      const session = this.sessions.byCharacter.get(character);
      if (session?.state === "playing" && session.entity.zone.name !== room) this.start(session.entity, room, host);
    }
  }

  private hearRelease({ room: id, character }: RoomMessages["roomRelease"]): void {
    const room = this.hosting.byId(id);
    const seat = room?.seatOf(character);
    if (seat?.id === 0) room?.free(seat);
  }
}
