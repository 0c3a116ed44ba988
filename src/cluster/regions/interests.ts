import type { ChunkPosition } from "../../aoi/chunk-grid.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { Zone } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";
import type { PeerMessages } from "../peers/peer-messages.js";
import type { Peers } from "../peers/peers.js";
import type { RegionGrid } from "./region-grid.js";

/** Ghosts around a region keep coming for this long after the last player of this shard has left it. */
const LINGER_MS = 3000;

interface Interest {
  version: number;
  hosting: ReadonlySet<number>;
  /** Hosted or watched. */
  regions: ReadonlySet<number>;
}

/** The regions of one zone around which this shard wants ghosts, and those around which each peer does. */
export class Interests {
  readonly ofPeers = new Map<string, Interest>();
  hosting: ReadonlySet<number> = new Set();
  version = 0;
  /** Other shards' regions that this one has players in, and until when each is wanted. */
  private readonly watching = new Map<number, number>();

  constructor(
    private readonly peers: Pick<Peers, "all">,
    private readonly zone: Pick<Zone, "name" | "settings">,
    private readonly grid: RegionGrid,
  ) {}

  setHosting(regions: ReadonlySet<number>, now: number): void {
    for (const region of this.hosting) if (!regions.has(region)) this.watching.set(region, now + LINGER_MS);
    this.hosting = regions;
    this.announce();
  }

  /** Ghosts reach one chunk past any hosted region's view, so only a player deeper than that needs more. */
  watch(strays: Iterable<ZoneEntity>, now: number): void {
    const { grid, watching } = this;
    const before = watching.size;
    for (const { isPlayer, chunk } of strays) {
      if (isPlayer && chunk && !grid.touches(this.hosting, chunk, 1))
        watching.set(grid.ofChunk(chunk), now + LINGER_MS);
    }
    let changed = watching.size > before;
    for (const [region, until] of watching) if (until < now) changed = watching.delete(region);
    if (changed) this.announce();
  }

  sendTo(peer: Peer): void {
    const { zone, version, hosting, watching } = this;
    peer.send("interest", { zone: zone.name, version, hosting: [...hosting], watching: [...watching.keys()] });
  }

  hear({ version, hosting, watching }: PeerMessages["interest"], peer: Peer): void {
    this.ofPeers.set(peer.id, { version, hosting: new Set(hosting), regions: new Set([...hosting, ...watching]) });
  }

  /** Whether a shard with these regions keeps ghosts of what is in the chunk. */
  inBand(regions: ReadonlySet<number>, chunk: ChunkPosition): boolean {
    return this.grid.touches(regions, chunk, this.zone.settings.aoi.radius + 1);
  }

  wantsGhostsIn(chunk: ChunkPosition): boolean {
    return this.inBand(this.hosting, chunk) || this.inBand(new Set(this.watching.keys()), chunk);
  }

  private announce(): void {
    this.version++;
    for (const peer of this.peers.all()) this.sendTo(peer);
  }
}
