import type { Peer } from "../../cluster/peers/peer.js";
import type { Peers } from "../../cluster/peers/peers.js";
import type { Sessions } from "../../session/play/sessions.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { DirectoryEntry, RoomMessages } from "../model/messages.js";
import { listingOf, type RoomRecord } from "../model/room-record.js";

/** A new shard learns of many rooms a page at a time, so that neither side's tick is held up. */
const ENTRIES_PER_MESSAGE = 250;
const PAGE_GAP_MS = 10;

interface Host {
  types: readonly string[];
  rooms: Map<string, DirectoryEntry>;
}

/**
 * Every room of the deployment, in each shard's memory. Each host reports only its own, so reports never conflict.
 * It is a guide, a moment behind: the host decides who gets a seat, and the store decides who is the host.
 */
export class Directory {
  /** Rises with every change. */
  version = 0;
  readonly hosts = new Map<string, Host>();
  private readonly own: Host;
  private readonly counts = new Map<string, number>();
  private readonly unsent = new Map<Peer, Set<string>>();
  private sending = false;

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "status" | "clock">,
    private readonly peers: Pick<Peers, "get" | "on">,
    private readonly sessions: Pick<Sessions, "byId">,
    types: readonly string[],
  ) {
    this.own = { types, rooms: new Map() };
    this.hosts.set(runtime.id, this.own);
    peers.on("rooms", (message, peer) => this.hear(message, peer));
  }

  find(name: string): (DirectoryEntry & { host: string }) | undefined {
    for (const [host, { rooms }] of this.hosts) {
      const entry = rooms.get(name);
      if (entry) return { ...entry, host };
    }
    return undefined;
  }

  count(type: string): number {
    return this.counts.get(type) ?? 0;
  }

  /** The serving shards that can host rooms of a type, whether or not they answer just now. */
  takers(type: string): string[] {
    const { id, status } = this.runtime;
    const serves = (host: string): boolean =>
      (host === id ? status.state : this.peers.get(host)?.card.state) === "serving";
    return [...this.hosts].filter(([host, { types }]) => types.includes(type) && serves(host)).map(([host]) => host);
  }

  /** The taker with the fewest players and rooms. `coming` counts rooms that are on their way to each. */
  leastLoaded(type: string, coming: (host: string) => number): string | undefined {
    const { id } = this.runtime;
    const loadOf = (host: string): number =>
      (this.peers.get(host)?.card.players ?? this.sessions.byId.size) +
      (this.hosts.get(host)?.rooms.size ?? 0) +
      coming(host);
    const answering = this.takers(type).filter((host) => host === id || this.peers.get(host)?.responsive);
    return answering.sort((a, b) => loadOf(a) - loadOf(b))[0];
  }

  publish({ name, record, gone }: { name: string; record: RoomRecord; gone: boolean }): void {
    const listed = !gone && record.phase === "live";
    const entry = listed ? { listing: listingOf(record), visible: record.settings.visible } : undefined;
    if (JSON.stringify(entry) === JSON.stringify(this.own.rooms.get(name))) return;
    this.set(this.own, name, entry);
    for (const names of this.unsent.values()) names.add(name);
    this.sendSoon();
  }

  greet(peer: Peer): void {
    peer.send("rooms", { types: [...this.own.types], entries: [], removed: [] });
    this.unsent.set(peer, new Set(this.own.rooms.keys()));
    this.sendSoon();
  }

  forget(peer: Peer): void {
    const host = this.hosts.get(peer.id);
    if (host) for (const name of host.rooms.keys()) this.set(host, name, undefined);
    this.hosts.delete(peer.id);
    this.unsent.delete(peer);
  }

  private hear({ types, entries, removed }: RoomMessages["rooms"], peer: Peer): void {
    const host = this.hosts.get(peer.id) ?? { types, rooms: new Map() };
    this.hosts.set(peer.id, host);
    for (const entry of entries) this.set(host, entry.listing.name, entry);
    for (const name of removed) this.set(host, name, undefined);
  }

  private set({ rooms }: Host, name: string, entry: DirectoryEntry | undefined): void {
    const tally = (counted: DirectoryEntry | undefined, by: number): unknown =>
      counted && this.counts.set(counted.listing.zone, this.count(counted.listing.zone) + by);
    tally(rooms.get(name), -1);
    tally(entry, 1);
    if (entry) rooms.set(name, entry);
    else rooms.delete(name);
    this.version++;
  }

  private sendSoon(): void {
    if (this.sending || this.unsent.size === 0) return;
    this.sending = true;
    void Promise.resolve().then(() => this.send());
  }

  private send(): void {
    let more = false;
    for (const [peer, names] of this.unsent) {
      const message: RoomMessages["rooms"] = { types: [...this.own.types], entries: [], removed: [] };
      let taken = 0;
      for (const name of peer.congested ? [] : names) {
        const entry = this.own.rooms.get(name);
        if (entry) message.entries.push(entry);
        else message.removed.push(name);
        names.delete(name);
        if (++taken === ENTRIES_PER_MESSAGE) break;
      }
      if (taken > 0) peer.send("rooms", message);
      more ||= names.size > 0 && taken > 0;
    }
    this.sending = more && !this.runtime.status.ended;
    if (this.sending) this.runtime.clock.after(PAGE_GAP_MS, () => this.send());
  }

  /** What was held back from a congested peer goes once it has caught up. */
  tidy(): void {
    this.sendSoon();
  }
}
