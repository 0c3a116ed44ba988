import type { ZoneEntity } from "../../zone/entities/entity.js";
import { asCluster } from "../../zone/entities/entity.js";
import { Sight } from "../../zone/entities/sight.js";
import { snapshotOf, storedState } from "../../zone/entities/snapshot.js";
import type { Zone } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";
import type { GhostNews, Motion } from "../peers/peer-messages.js";
import type { Peers } from "../peers/peers.js";
import type { Interests } from "./interests.js";

/** Tells each peer, once a tick, about this shard's entities that its players can see or soon will. */
export class GhostSender {
  /** Peers whose every ghost must be looked at again, and whether those that they hold are out of date too. */
  private readonly reviews = new Map<Peer, { resend: boolean }>();

  constructor(
    private readonly peers: Pick<Peers, "all">,
    private readonly zone: Zone,
    private readonly interests: Interests,
  ) {}

  review(peer: Peer, resend = false): void {
    this.reviews.set(peer, { resend: resend || (this.reviews.get(peer)?.resend ?? false) });
  }

  forget(peer: Peer): void {
    this.reviews.delete(peer);
    for (const entity of this.zone.entities.values()) unshare(entity, peer);
  }

  run(): void {
    const { zone } = this;
    // Most entities are far from any border and stay in their chunk, so they are passed over once, not per peer.
    const candidates = zone.touched.filter(
      (entity) =>
        (entity.sharedWith !== undefined || entity.chunk !== entity.shownChunk || entity.traitsChanged) &&
        entity.chunk !== undefined &&
        !entity.isGhost,
    );
    for (const peer of this.peers.all()) this.sendTo(peer, candidates);
  }

  private sendTo(peer: Peer, candidates: ZoneEntity[]): void {
    const { zone, interests } = this;
    const news: GhostNews = { removed: [], whole: [], motions: [], states: [] };
    for (const entity of zone.removed)
      if (!entity.isGhost && unshare(entity, peer)) news.removed.push([entity.id, entity.hops]);

    const review = this.reviews.get(peer);
    if (peer.congested) {
      // Nothing is queued for a peer that is away. It gets everything afresh when it is back.
      this.review(peer, true);
    } else if (review) {
      this.reviews.delete(peer);
      for (const entity of zone.entities.values())
        if (!entity.isGhost) this.describe(entity, peer, news, true, review.resend);
      news.covers = interests.ofPeers.get(peer.id)?.version;
    } else {
      for (const entity of candidates) this.describe(entity, peer, news, entity.chunk !== entity.shownChunk, false);
    }
    const count = news.removed.length + news.whole.length + news.motions.length + news.states.length;
    if (count > 0 || news.covers !== undefined) peer.send("ghosts", { zone: zone.name, ...news });
  }

  private describe(entity: ZoneEntity, peer: Peer, news: GhostNews, reconsider: boolean, resend: boolean): void {
    const held = entity.sharedWith?.includes(peer.id) ?? false;
    const wanted = reconsider || entity.traitsChanged ? (this.wants(peer, entity) ?? held) : held;
    if (!wanted) {
      const { id, hops, chunk } = entity;
      if (unshare(entity, peer)) news.removed.push([id, hops, chunk && { x: chunk.x, z: chunk.z }]);
    } else if (!held || resend || entity.traitsChanged) {
      if (!held) asCluster(entity).sharedWith = [...(entity.sharedWith ?? []), peer.id];
      news.whole.push([{ ...snapshotOf(entity), timers: undefined, letterMarks: undefined }, motionOf(entity)]);
    } else {
      if (entity.motion.tick === entity.zone.tick || entity.chunk !== entity.shownChunk)
        news.motions.push(motionOf(entity));
      if (entity.dirtyFields) news.states.push([entity.id, changedState(entity, entity.dirtyFields)]);
    }
  }

  /** Undefined until the peer has said what it is interested in. */
  private wants(peer: Peer, entity: ZoneEntity): boolean | undefined {
    const interest = this.interests.ofPeers.get(peer.id);
    if (!interest || !entity.chunk) return undefined;
    return this.interests.inBand(interest.regions, entity.chunk) || Sight.reachesFar(entity);
  }
}

function unshare(entity: ZoneEntity, peer: Peer): boolean {
  if (!entity.sharedWith?.includes(peer.id)) return false;
  const others = entity.sharedWith.filter((shard) => shard !== peer.id);
  asCluster(entity).sharedWith = others.length > 0 ? others : undefined;
  return true;
}

function motionOf(entity: ZoneEntity): Motion {
  const {
    id,
    motion: { tick, x, y, z, velocity, yaw },
    teleports,
  } = entity;
  const chunk = entity.chunk ?? { x: 0, z: 0 };
  const motion: Motion = [id, tick, x, y, z, velocity, yaw, chunk.x, chunk.z, teleports];
  if (entity.pose !== 0) motion.push(entity.exposed.animation);
  return motion;
}

function changedState(entity: ZoneEntity, indices: number[]): Record<string, unknown> {
  const stored = storedState(entity);
  const names = indices.map((index) => entity.kind.shape.fields[index].name);
  return Object.fromEntries(names.map((name) => [name, stored[name]]));
}
