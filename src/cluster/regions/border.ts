import type { ChunkPosition } from "../../aoi/chunk-grid.js";
import type { Shard } from "../../shard/shard.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { Zone } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";
import type { PeerMessages } from "../peers/peer-messages.js";
import { shapeOf, type ZoneCard } from "../peers/shard-card.js";
import { CarriedViews } from "./carried-views.js";
import { GhostSender } from "./ghost-sender.js";
import { Ghosts } from "./ghosts.js";
import type { ZonePlan } from "./planner.js";
import { RegionGrid } from "./region-grid.js";

/** Ghosts around a region keep coming for this long after the last player of this shard has left it. */
const LINGER_MS = 3000;
/** An awake NPC costs about this much of what a player does. */
const NPC_LOAD = 0.1;

export interface Interest {
  version: number;
  hosting: ReadonlySet<number>;
  /** Hosted or watched. */
  regions: ReadonlySet<number>;
}

/** Opens each zone that is spread over shards, and has its border hear what peers say of it. */
export function openBorders(shard: Shard): void {
  const { membership, borders } = shard;
  for (const map of shard.maps.values()) {
    if (map.settings.instanced) continue;
    const zone = new Zone(map.name, map, shard.zoneHost);
    shard.zones.set(map.name, zone);
    borders.set(map.name, new Border(shard, zone));
  }
  membership.on("interest", (message, peer) => borders.get(message.zone)?.hearInterest(message, peer));
  membership.on("ghosts", (message, peer) => borders.get(message.zone)?.hearGhosts(message, peer));
  membership.on("moved", (message) => borders.get(message.zone)?.ghosts.moved(message));
  membership.on("resync", (_, peer) => {
    for (const border of borders.values()) border.sender.review(peer, true);
  });
}

/** Where this shard's part of one zone ends: its regions, its peers' regions, and the ghosts that cross between. */
export class Border {
  readonly grid: RegionGrid;
  readonly ghosts: Ghosts;
  readonly sender: GhostSender;
  readonly views: CarriedViews;
  readonly interests = new Map<string, Interest>();
  hosting = new Set<number>();
  private plan: ZonePlan | undefined;
  /** Other shards' regions that this one has players in, and until when each is wanted. */
  private readonly watching = new Map<number, number>();
  private version = 0;
  private readonly covered = new Map<string, number>();

  constructor(
    private readonly shard: Shard,
    readonly zone: Zone,
  ) {
    this.grid = new RegionGrid(zone.settings, shard.settings.cluster.regionChunks);
    this.ghosts = new Ghosts(shard, this);
    this.sender = new GhostSender(shard, this);
    this.views = new CarriedViews(shard, this);
  }

  allRegions(): number[] {
    return Array.from({ length: this.grid.columns * this.grid.rows }, (_, region) => region);
  }

  generationOf(region: number): number {
    return this.plan?.generations[region] ?? 0;
  }

  /** The peer that a region's entities should go to now. Both the plan and the peer itself must say so. */
  peerFor(region: number): Peer | undefined {
    const peer = this.shard.membership.peers.get(this.plan?.owners[region] ?? "");
    return peer?.welcoming && this.interests.get(peer.id)?.hosting.has(region) ? peer : undefined;
  }

  follow(plan: ZonePlan | undefined): void {
    const { grid, shard, zone } = this;
    if (plan?.columns !== grid.columns || plan.owners.length !== grid.columns * grid.rows) return;
    const before = this.hosting;
    this.plan = plan;
    this.hosting = new Set(this.allRegions().filter((region) => plan.owners[region] === shard.id));
    for (const region of before) if (!this.hosting.has(region)) this.watching.set(region, shard.now() + LINGER_MS);
    this.announce();
    for (const entity of zone.entities.values()) {
      if (entity.isGhost) continue;
      if (shard.regions.hasReplaced(entity)) zone.world.despawn(entity);
      else shard.handoffs.review(entity);
    }
  }

  greet(peer: Peer): void {
    const { zone, version } = this;
    peer.send("interest", {
      zone: zone.name,
      version,
      hosting: [...this.hosting],
      watching: [...this.watching.keys()],
    });
  }

  hearInterest({ version, hosting, watching }: PeerMessages["interest"], peer: Peer): void {
    this.interests.set(peer.id, { version, hosting: new Set(hosting), regions: new Set([...hosting, ...watching]) });
    this.sender.review(peer);
  }

  hearGhosts(news: PeerMessages["ghosts"], peer: Peer): void {
    this.ghosts.apply(news, peer);
    if (news.covers !== undefined) this.covered.set(peer.id, news.covers);
  }

  /** Whether a shard with these regions keeps ghosts of what is in the chunk. */
  inBand(regions: ReadonlySet<number>, chunk: ChunkPosition): boolean {
    return this.grid.touches(regions, chunk, this.zone.settings.aoi.radius + 1);
  }

  wantsGhostsIn(chunk: ChunkPosition): boolean {
    return this.inBand(this.hosting, chunk) || this.inBand(new Set(this.watching.keys()), chunk);
  }

  forget(peer: Peer): void {
    this.interests.delete(peer.id);
    this.covered.delete(peer.id);
    this.sender.forget(peer);
    this.ghosts.orphan(peer);
  }

  /** Once a tick, before viewers get their frames. */
  share(strays: Iterable<ZoneEntity>): void {
    const { peers } = this.shard.membership;
    this.zone.awaitingGhosts = false;
    this.views.run();
    if (peers.size === 0) return;
    this.watch(strays);
    this.sender.run();
    for (const peer of peers.values()) {
      const owes = this.interests.has(peer.id) && (this.covered.get(peer.id) ?? -1) < this.version;
      if (owes && peer.responsive) this.zone.awaitingGhosts = true;
    }
  }

  card(): ZoneCard {
    const { zone, grid, shard } = this;
    const loads: ZoneCard["loads"] = {};
    for (let type = 0; type < zone.roster.types; type++) {
      for (const { chunk, isPlayer } of zone.roster.of(type)) {
        const region = chunk ? grid.ofChunk(chunk) : 0;
        loads[region] = (loads[region] ?? 0) + (isPlayer ? 1 : NPC_LOAD);
      }
    }
    const shape = shapeOf(zone.settings, shard.settings.cluster.regionChunks);
    return { shape, columns: grid.columns, rows: grid.rows, loads };
  }

  /** Ghosts reach one chunk past any hosted region's view, so only a player deeper than that needs more. */
  private watch(strays: Iterable<ZoneEntity>): void {
    const { grid, watching } = this;
    const now = this.shard.now();
    const before = watching.size;
    for (const { isPlayer, chunk } of strays) {
      if (isPlayer && chunk && !grid.touches(this.hosting, chunk, 1))
        watching.set(grid.ofChunk(chunk), now + LINGER_MS);
    }
    let changed = watching.size > before;
    for (const [region, until] of watching) if (until < now) changed = watching.delete(region);
    if (changed) this.announce();
  }

  private announce(): void {
    this.version++;
    for (const peer of this.shard.membership.peers.values()) this.greet(peer);
  }
}
