import { SetMap } from "../../base/set-map.js";
import type { Journal } from "../../persistence/journal/journal.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { Zone } from "../../zone/zone.js";
import { zoneOf } from "../../zone/zone.js";
import type { Pins } from "../game/pins.js";
import type { Builds } from "../peers/builds.js";
import type { Peer } from "../peers/peer.js";
import type { Peers } from "../peers/peers.js";
import type { Borders } from "../regions/border.js";

export interface RoomLocator {
  /** The peer that hosts the room which the player is on their way into. */
  hostFor(player: ZoneEntity): Peer | undefined;
}

/** Where each entity that this shard runs should be. */
export class Placement {
  /** Those that may belong on another shard or in another zone. */
  readonly strays = new SetMap<Zone, ZoneEntity>();

  constructor(
    private readonly journal: Pick<Journal, "stalled">,
    private readonly peers: Pick<Peers, "get">,
    private readonly builds: Pick<Builds, "peerWith" | "othersHave">,
    private readonly borders: Borders,
    private readonly zones: Pick<LocalZones, "has">,
    private readonly pins: Pins,
    private readonly rooms: RoomLocator,
  ) {}

  review(entity: ZoneEntity): void {
    if (this.mayBelongElsewhere(entity)) this.strays.add(zoneOf(entity), entity);
  }

  /** A portal or a trade is being waited for, so it does not queue behind a region's move. */
  isAwaited(entity: ZoneEntity): boolean {
    return entity.destination !== undefined || this.pins.summonerOf(entity.id) !== undefined;
  }

  /** A cheap test that is true for every entity which `peerFor` or `canRezoneHere` could move. */
  mayBelongElsewhere(entity: ZoneEntity): boolean {
    const { chunk, zone } = entity;
    if (!chunk || entity.isGhost) return false;
    if (this.isAwaited(entity)) return true;
    const border = this.borders.get(zone.name);
    if (!border) return false;
    return (!entity.isPlayer && entity.ownerId !== 0) || !border.hosting.has(border.grid.ofChunk(chunk));
  }

  /** The peer that should run the entity and is ready to, or undefined if it stays for now. */
  peerFor(entity: ZoneEntity): Peer | undefined {
    const peer = this.journal.stalled || this.pins.isPinned(entity.id) ? undefined : this.wantedBy(entity);
    return peer?.welcoming && peer.card.entityTypes.includes(entity.type) ? peer : undefined;
  }

  /** It is changing zone, and no other shard is ready to take it there. */
  canRezoneHere(entity: ZoneEntity): boolean {
    const { destination } = entity;
    if (!destination || this.pins.isPinned(entity.id) || this.journal.stalled) return false;
    // With a zone that no build has any more, it arrives in the main one.
    const isDropped = (): boolean => destination.kind !== "room" && !this.builds.othersHave(destination.zone);
    return (this.zones.has(destination.zone) || isDropped()) && this.peerFor(entity) === undefined;
  }

  /** Whether an owned entity can leave along with its owner. */
  canFollow(entity: ZoneEntity, to: Peer | undefined): boolean {
    if (entity.isGhost || this.pins.isPinned(entity.id)) return false;
    return to === undefined || to.card.entityTypes.includes(entity.type);
  }

  private wantedBy(entity: ZoneEntity): Peer | undefined {
    const { borders } = this;
    const { destination, chunk } = entity;
    const zone = zoneOf(entity);
    if (destination) {
      const border = borders.get(destination.zone);
      if (border) return border.peerFor(border.grid.ofPoint(destination.position));
      return destination.kind === "room" ? this.rooms.hostFor(entity) : this.builds.peerWith(destination.zone);
    }
    const summoner = this.pins.summonerOf(entity.id);
    if (summoner) return summoner;
    // What a player owns is run beside that player, who may be steering it.
    const owner = entity.isPlayer ? undefined : zone.entities.get(entity.ownerId);
    if (owner?.isPlayer) return this.peers.get(owner.ghostOf);
    const border = borders.get(zone.name);
    return chunk && border?.peerFor(border.grid.ofChunk(chunk));
  }
}
