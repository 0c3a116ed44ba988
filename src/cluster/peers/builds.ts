import { hashOf } from "../../base/hash.js";
import type { Fields } from "../../game/fields.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { Peer } from "./peer.js";
import type { Peers } from "./peers.js";
import { isFirstRelease, type ShardCard } from "./shard-card.js";

/** By a hash of the messages that a build declares, the boot at which such a build first ran. */
const TABLE = "builds";
/** A shard that has left may be on its way back, in a rolling update or after a crash. */
const EXPECTED_BACK_MS = 300_000;

/** What this shard knows of the other builds of its game, so that it keeps what only a newer one understands. */
export class Builds {
  /** Higher for a newer build. */
  own = 0;
  private newestStored = 0;
  private departed: { card: ShardCard; at: number }[] = [];

  constructor(
    private readonly runtime: Pick<Runtime, "boot" | "catalog" | "clock">,
    private readonly storage: Pick<ShardStorage, "store" | "journal">,
    private readonly peers: Pick<Peers, "all">,
  ) {}

  async start(): Promise<void> {
    const { catalog, boot } = this.runtime;
    if (catalog.messages.list.length === 0) return;
    const paths = catalog.messages.list.flatMap(({ name, shape }) => pathsOf(name, shape.byName));
    const key = String(hashOf(paths.sort().join()));
    await this.storage.journal.commit([
      { op: "expectStamp", table: TABLE, key, stamp: "" },
      { op: "put", table: TABLE, key, owner: "", value: String(boot) },
    ]);
    const rows = await this.storage.store.scan(TABLE);
    this.own = Number(rows.get(key)?.value ?? boot);
    for (const { value } of rows.values()) this.newestStored = Math.max(this.newestStored, Number(value) || 0);
  }

  /** If so, a field of a stored message that this build lacks is a newer build's. If not, the game has dropped it. */
  get superseded(): boolean {
    return this.newestStored > this.own || this.peers.all().some(({ card }) => (card.build ?? Infinity) > this.own);
  }

  /** A shard of the first release is running. It knows of no locks. */
  get firstReleaseRuns(): boolean {
    return this.peers.all().some(isFirstRelease);
  }

  /** One is running, or has been lately. */
  get besideFirstRelease(): boolean {
    return this.firstReleaseRuns || this.recentlyDeparted().some(isFirstRelease);
  }

  peerLeft({ card }: Peer): void {
    this.newestStored = Math.max(this.newestStored, card.build ?? 0);
    this.departed = [...this.recentlyDeparted(), { card, at: this.runtime.clock.now() }];
  }

  /** A peer that can take a player into a zone which this build lacks. */
  peerWith(zone: string): Peer | undefined {
    return this.peers.all().find((peer) => peer.welcoming && Object.hasOwn(peer.card.zones, zone));
  }

  /** Whether a zone that this build lacks is another's, and so not one that the game has dropped. */
  othersHave(zone: string): boolean {
    const younger = this.recentlyDeparted().filter(({ card }) => card.boot > this.runtime.boot);
    return [...this.peers.all(), ...younger].some(({ card }) => Object.hasOwn(card.zones, zone));
  }

  private recentlyDeparted(): { card: ShardCard; at: number }[] {
    return this.departed.filter(({ at }) => this.runtime.clock.now() - at < EXPECTED_BACK_MS);
  }
}

function pathsOf(path: string, fields: Fields): string[] {
  return [path, ...Object.entries(fields).flatMap(([name, { children }]) => pathsOf(`${path}.${name}`, children))];
}
