import { NinegridError } from "../../game/errors.js";
import type { Shard } from "../../shard/shard.js";
import { channelOf, type Envelope, Peer } from "./peer.js";
import type { PeerMessages } from "./peer-messages.js";
import type { ShardCard } from "./shard-card.js";

export const SHARDS_TABLE = "shards";
const EVERYONE = "everyone";

type Handler<K extends keyof PeerMessages> = (message: PeerMessages[K], from: Peer) => void;

/** Which shards are alive, the revoking of those that are not, and the messages between the rest. */
export class Membership {
  readonly peers = new Map<string, Peer>();
  /** Shards whose lease is gone and whose records have not all been recovered. */
  dead: string[] = [];
  /** Leases that have not been seen to renew since this shard started. */
  unproven = 0;
  private readonly watched = new Map<string, { sequence: number; since: number; proven: boolean }>();
  private readonly buried = new Set<string>();
  private readonly handlers = new Map<string, (message: never, from: Peer) => void>();
  private readonly unsubscribes: (() => void)[] = [];
  private polledAt = Number.NEGATIVE_INFINITY;
  private outage = false;

  constructor(private readonly shard: Shard) {}

  get leaseMs(): number {
    return this.shard.settings.cluster.leaseSeconds * 1000;
  }

  on<K extends keyof PeerMessages>(kind: K, handler: Handler<K>): void {
    this.handlers.set(kind, handler);
  }

  isBuried(shard: string): boolean {
    return this.buried.has(shard);
  }

  /** `changed` is called when another shard says that the store has news. */
  async listen(changed: () => void): Promise<void> {
    const { bus, id } = this.shard;
    this.unsubscribes.push(await bus.subscribe(EVERYONE, (from) => from !== id && changed()));
    this.unsubscribes.push(await bus.subscribe(channelOf(id), (text) => this.receive(text, changed)));
  }

  stopListening(): void {
    for (const unsubscribe of this.unsubscribes.splice(0)) unsubscribe();
  }

  /** Saves the others from waiting for their next poll. */
  nudge(): void {
    this.shard.bus.publish(EVERYONE, this.shard.id);
  }

  /** The store has been away, so the other shards may not have been able to renew their leases. */
  interrupted(): void {
    this.outage = true;
  }

  announce(card: ShardCard): Promise<boolean> {
    const { journal, id } = this.shard;
    return journal.commit([{ op: "put", table: SHARDS_TABLE, key: id, owner: id, value: JSON.stringify(card) }]);
  }

  async poll(): Promise<void> {
    const { store, id } = this.shard;
    try {
      // In this order: a row is written after its lease, so a row with no lease afterwards is really a dead shard's.
      const rows = await store.scan(SHARDS_TABLE);
      const leases = await store.leases();
      if (!leases.has(id)) throw new NinegridError("store_unavailable", "This shard's own lease is missing.");
      for (const shard of this.peers.keys()) if (!leases.has(shard)) this.bury(shard);
      for (const [shard, { value }] of rows) if (shard !== id && leases.has(shard)) this.meet(shard, JSON.parse(value));
      this.dead = [...rows.keys()].filter((shard) => !leases.has(shard));
      this.watch(leases);
    } catch (error) {
      this.interrupted();
      throw error;
    }
  }

  private meet(id: string, card: ShardCard): void {
    const { shard } = this;
    if (this.buried.has(id)) return;
    const known = this.peers.get(id);
    const changed = known?.card.state !== card.state;
    const peer = known ?? new Peer(id, card, shard.id, shard.bus, shard.clock);
    peer.card = card;
    this.peers.set(id, peer);
    if (!known) for (const border of shard.borders.values()) border.greet(peer);
    if (!known) shard.rooms.directory.greet(peer);
    if (changed) shard.router.tellClientsOfPeers();
  }

  private bury(id: string): void {
    const peer = this.peers.get(id);
    this.buried.add(id);
    this.peers.delete(id);
    if (!peer) return;
    const { borders, post, rooms, router } = this.shard;
    for (const border of borders.values()) border.forget(peer);
    post.peerDied(peer);
    rooms.directory.forget(peer);
    router.tellClientsOfPeers();
  }

  /** A lease is revoked only after `leaseSeconds` of this shard's own unbroken contact, so an outage revokes nobody. */
  private watch(leases: Map<string, number>): void {
    const { clock, id } = this.shard;
    const now = clock.now();
    // A failover can be over between two polls, and then only a lease that has run backwards shows it.
    for (const [shard, sequence] of leases) if (sequence < (this.watched.get(shard)?.sequence ?? 0)) this.interrupted();
    const unbroken = !this.outage && now - this.polledAt < this.leaseMs * 0.75;
    // After an outage the others may need longer than this shard to get back in touch.
    const restartAt = this.outage ? now + this.leaseMs : now;
    this.polledAt = now;
    this.outage = false;
    this.unproven = 0;
    for (const shard of this.watched.keys()) if (!leases.has(shard)) this.watched.delete(shard);
    for (const [shard, sequence] of leases) {
      if (shard === id) continue;
      const watch = this.watched.get(shard) ?? { sequence, since: now, proven: false };
      this.watched.set(shard, watch);
      if (watch.sequence !== sequence) Object.assign(watch, { sequence, since: now, proven: true });
      if (!unbroken) watch.since = Math.max(watch.since, restartAt);
      if (!watch.proven) this.unproven++;
      // A failover can bring a revoked lease back, but this shard has already acted on its end.
      if (now - watch.since >= this.leaseMs || this.buried.has(shard)) this.revoke(shard, sequence);
    }
  }

  private revoke(id: string, sequence: number): void {
    const { journal, log } = this.shard;
    if (journal.stalled) return;
    journal.append([{ op: "revoke", shard: id, sequence }], (applied) => {
      if (!applied) return;
      log.warn({ shard: id }, "Revoked a shard that stopped renewing its lease");
      this.nudge();
      void this.shard.heartbeat.reconcile();
    });
  }

  private receive(text: string, unknownSender: () => void): void {
    if (this.shard.ended) return;
    try {
      const envelope: Envelope = JSON.parse(text);
      const peer = this.peers.get(envelope.from);
      if (!peer && !this.buried.has(envelope.from)) unknownSender();
      if (peer) for (const [kind, body] of peer.open(envelope)) this.dispatch(kind, body as never, peer);
    } catch (error) {
      this.shard.log.error({ err: error }, "Ignored an unreadable message from another shard");
    }
  }

  private dispatch(kind: string, body: never, peer: Peer): void {
    try {
      this.handlers.get(kind)?.(body, peer);
    } catch (error) {
      this.shard.log.error({ err: error, kind }, "A message from another shard could not be handled");
    }
  }
}
