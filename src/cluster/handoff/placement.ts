import type { Shard } from "../../shard/shard.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { zoneOf } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";

/** Where each entity that this shard runs should be. */
export class Placement {
  constructor(private readonly shard: Shard) {}

  /** A cheap test that is true for every entity which `peerFor` or `canRezoneHere` could move. */
  mayBelongElsewhere(entity: ZoneEntity): boolean {
    const { chunk, zone } = entity;
    if (!chunk || entity.isGhost) return false;
    if (entity.destination || this.shard.transactions.summonerOf(entity)) return true;
    const border = this.shard.borders.get(zone.name);
    if (!border) return false;
    return (!entity.isPlayer && entity.ownerId !== 0) || !border.hosting.has(border.grid.ofChunk(chunk));
  }

  /** The peer that should run the entity and is ready to, or undefined if it stays for now. */
  peerFor(entity: ZoneEntity): Peer | undefined {
    const peer = this.shard.transactions.isPinned(entity) ? undefined : this.wantedBy(entity);
    return peer?.welcoming && peer.card.entityTypes.includes(entity.type) ? peer : undefined;
  }

  /** It is changing zone, and no other shard is ready to take it there. */
  canRezoneHere(entity: ZoneEntity): boolean {
    const { destination } = entity;
    if (!destination || this.shard.transactions.isPinned(entity) || this.shard.journal.stalled) return false;
    return this.shard.zones.has(destination.zone) && this.peerFor(entity) === undefined;
  }

  /** Whether an owned entity can leave along with its owner. */
  canFollow(entity: ZoneEntity, to: Peer | undefined): boolean {
    if (entity.isGhost || this.shard.transactions.isPinned(entity)) return false;
    return to === undefined || to.card.entityTypes.includes(entity.type);
  }

  private wantedBy(entity: ZoneEntity): Peer | undefined {
    const { borders, membership, transactions } = this.shard;
    const { destination, chunk } = entity;
    const zone = zoneOf(entity);
    if (destination) {
      const border = borders.get(destination.zone);
      return border
        ? border.peerFor(border.grid.ofPoint(destination.position))
        : this.shard.rooms.journeys.hostFor(entity);
    }
    const summoner = transactions.summonerOf(entity);
    if (summoner) return summoner;
    // What a player owns is run beside that player, who may be steering it.
    const owner = entity.isPlayer ? undefined : zone.entities.get(entity.ownerId);
    if (owner?.isPlayer) return membership.peers.get(owner.ghostOf ?? "");
    const border = borders.get(zone.name);
    return chunk && border?.peerFor(border.grid.ofChunk(chunk));
  }
}
