import { SingleFlight } from "../../base/single-flight.js";
import { NinegridError } from "../../game/errors.js";
import type { Step } from "../../persistence/contract/store.js";
import { encodeRecord, migrated, recordKey } from "../../persistence/records/entity-record.js";
import { releaseSteps } from "../../persistence/records/owner-steps.js";
import type { RoomRecord } from "../../rooms/model/room-record.js";
import type { Gate } from "../../session/entry/client-socket.js";
import type { RequestOf } from "../../session/ports/router.js";
import type { Shard } from "../../shard/shard.js";
import { type Zone, zoneOf } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";
import { mendStore } from "../recovery/failover.js";
import { type Traveller, unpack } from "./packed-entity.js";

export const inboxOf = (shard: string): string => `inbox:${shard}`;
/** A row here says that the shard is about to stop and takes no more parcels or regions. */
export const closedInbox = (shard: string): { table: string; key: string } => ({ table: "closed-inboxes", key: shard });

/** Makes a transaction that gives the shard something fail, unless it will still look for it. */
export const expectOpen = (shard: string): Step[] => [
  { op: "expectLease", shard, held: true },
  { op: "expectStamp", ...closedInbox(shard), stamp: "" },
];

/** The key of an opened parcel is kept for as long as a failover could bring the parcel back. */
const OPENED_MEMORY_MS = 60_000;
const ALWAYS_REMEMBERED = 10_000;
/** Ends the key of a parcel that is posted again after a failover. */
export const REPOSTED = " again";

/** Entities that change shard together. With a ticket, the first is the player whose client holds it. */
export interface Parcel {
  travellers: Traveller[];
  ticket?: string;
  /** The travellers are all that is in this room, which changes shard with them. */
  room?: RoomRecord;
}

/** The receiving side of a handoff: sockets that wait with a ticket, and the inbox in which entities arrive. */
export class Arrivals {
  private readonly waiting = new Map<string, Gate>();
  private readonly opened = new Map<string, number>();
  /** Stamps of rows that are opened but not yet deleted, by key. The next scan does not wait for that. */
  private readonly deleting = new Map<string, string>();
  private emptied = Promise.resolve();
  private readonly collector = new SingleFlight(() => this.shard.attempt(() => this.emptyInbox()));

  constructor(private readonly shard: Shard) {
    shard.membership.on("inbox", () => void this.collect());
    shard.membership.on("claimRefused", ({ ticket }) => this.take(ticket)?.close(new NinegridError("invalid_ticket")));
  }

  /** Only the shard that issued a ticket can judge it, so that it works once. */
  redeem(gate: Gate, { ticket, session }: RequestOf<"hello">): void {
    const issuer = this.issuerOf(ticket);
    if (this.shard.draining) throw new NinegridError("shutting_down");
    if (!issuer || issuer.congested || this.waiting.get(ticket)?.open) throw new NinegridError("invalid_ticket");
    this.waiting.set(ticket, gate);
    issuer.send("claim", { ticket, session });
  }

  /** The sender's word that something is there can be lost, so this also runs on every beat. */
  async collect(): Promise<void> {
    for (const [ticket, gate] of this.waiting) {
      // No answer will come from a dead issuer, and the client should be free to look for its player.
      if (!this.issuerOf(ticket)) gate.close(new NinegridError("invalid_ticket"));
      if (!gate.open) this.waiting.delete(ticket);
    }
    await this.collector.run();
    await this.emptied;
  }

  /** Resolves once no parcel or region can arrive any more, and this shard has all that did. */
  async close(): Promise<void> {
    const { journal, heartbeat, id } = this.shard;
    await this.shard.attempt(() => journal.commit([{ op: "put", ...closedInbox(id), owner: "", value: "" }]));
    await Promise.all([this.collect(), heartbeat.reconcile()]);
  }

  /** `thawed`: these were leaving and could not, so the store does not list what was never written. */
  admit(parcel: Parcel, gate = this.take(parcel.ticket ?? ""), thawed = false): void {
    const { shard } = this;
    const travellers = shard.rooms.receive(parcel);
    for (const traveller of travellers) {
      const { id, zone: name } = traveller.snapshot;
      if (shard.find(id) || !this.fit(traveller)) continue;
      const entity = unpack(shard, shard.zones.get(name) ?? (shard.zones.get("main") as Zone), traveller);
      const holding = shard.holdings.get(entity);
      if (holding && thawed) holding.indexed = false;
      if (shard.regions.hasReplaced(entity)) zoneOf(entity).world.despawn(entity);
    }
    const session = shard.sessions.byId.get(travellers[0]?.snapshot.id);
    if (gate && session) session.attach(gate, session.token);
    else gate?.close(new NinegridError("handed_off"));
    shard.transactions.proceed();
  }

  /**
   * Makes the state that another build sent fit this one's fields, as loading its record would. If it cannot, a
   * stored entity is not run here, so that its record stays as it is for a build that can read it.
   */
  private fit({ snapshot, session }: Traveller): boolean {
    const { id, catalog, logic, log, journal, zones } = this.shard;
    const kind = catalog.entities.get(snapshot.type);
    const key = recordKey(snapshot);
    try {
      snapshot.state = migrated(key, kind, snapshot.state, logic);
      return true;
    } catch (error) {
      log.error({ err: error }, "An entity from another shard does not fit this build's fields");
      if (!session && !kind.persist) return true;
      const ghost = zones.get(snapshot.zone)?.entities.get(snapshot.id);
      if (ghost) zoneOf(ghost).remove(ghost);
      if (session) journal.append(releaseSteps(id, key, encodeRecord(snapshot), session.online, true), () => {});
      return false;
    }
  }

  private issuerOf(ticket: string): Peer | undefined {
    return this.shard.membership.peers.get(ticket.split(" ")[0]);
  }

  private take(ticket: string): Gate | undefined {
    const gate = this.waiting.get(ticket);
    this.waiting.delete(ticket);
    return gate;
  }

  private async emptyInbox(): Promise<void> {
    const { store, journal, id } = this.shard;
    const table = inboxOf(id);
    const handled = new Map(this.deleting);
    const rows = await store.scan(table);
    for (const [key, stamp] of handled) if (rows.get(key)?.stamp === stamp) rows.delete(key);
    if (rows.size === 0 || this.shard.ended) return;
    const steps = [...rows].flatMap(([key, { stamp }]): Step[] => [
      { op: "expectStamp", table, key, stamp },
      { op: "delete", table, key },
    ]);
    for (const [key, { stamp }] of rows) this.deleting.set(key, stamp);
    this.emptied = new Promise<void>((resolve) =>
      journal.append(steps, (applied) => {
        for (const [key, { stamp }] of rows) if (this.deleting.get(key) === stamp) this.deleting.delete(key);
        // Only this shard changes these rows, so a failover has undone the handoffs that put them there.
        if (applied === false) mendStore(this.shard);
        resolve();
      }),
    );
    for (const [key, { value }] of rows) this.open(key, value);
  }

  private open(rowKey: string, value: string): void {
    const { opened, shard } = this;
    const reposted = rowKey.endsWith(REPOSTED);
    const key = reposted ? rowKey.slice(0, -REPOSTED.length) : rowKey;
    if (opened.has(key)) return;
    const now = shard.clock.now();
    opened.set(key, now);
    for (const [old, at] of opened) {
      if (opened.size <= ALWAYS_REMEMBERED || now - at < OPENED_MEMORY_MS) break;
      opened.delete(old);
    }
    if (reposted) mendStore(shard);
    this.admit(JSON.parse(value));
  }
}
