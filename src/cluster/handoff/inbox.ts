import { Signal } from "../../base/signal.js";
import { SingleFlight } from "../../base/single-flight.js";
import { NinegridError } from "../../game/errors.js";
import type { Step } from "../../persistence/contract/store.js";
import { encodeRecord, migrated, recordKey } from "../../persistence/records/entity-record.js";
import { releaseSteps } from "../../persistence/records/owner-steps.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { Sessions } from "../../session/play/sessions.js";
import type { ClientSocket, RequestOf } from "../../session/ports/client-socket.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { zoneOf } from "../../zone/zone.js";
import { closedInbox } from "../peers/closed-inbox.js";
import type { Peer } from "../peers/peer.js";
import type { Peers } from "../peers/peers.js";
import type { Regions } from "../regions/regions.js";
import { type Handoff, inboxOf, REPOSTED } from "./handoff.js";
import type { PackedEntity } from "./packed-entity.js";
import type { Packer } from "./packer.js";

/** The key of an opened handoff is kept for as long as a failover could bring the handoff back. */
const OPENED_MEMORY_MS = 60_000;
const ALWAYS_REMEMBERED = 10_000;

export interface RoomArrivals {
  /** Opens the room that a handoff holds, or else decides where its entities arrive. */
  receive(handoff: Handoff): PackedEntity[];
}

/** The receiving side of a handoff: sockets that wait with a ticket, and the inbox in which entities arrive. */
export class HandoffInbox {
  readonly arrived = new Signal();
  private readonly waiting = new Map<string, ClientSocket>();
  private readonly opened = new Map<string, number>();
  /** Stamps of rows that are opened but not yet deleted, by key. The next scan does not wait for that. */
  private readonly deleting = new Map<string, string>();
  private emptied = Promise.resolve();
  private readonly collector = new SingleFlight(() => this.runtime.attempt(() => this.emptyInbox()));

  constructor(
    private readonly runtime: Runtime,
    private readonly storage: ShardStorage,
    private readonly peers: Pick<Peers, "get" | "on">,
    private readonly zones: LocalZones,
    private readonly sessions: Pick<Sessions, "byId">,
    private readonly regions: Pick<Regions, "hasReplaced">,
    private readonly packer: Pick<Packer, "unpack">,
    private readonly rooms: RoomArrivals,
  ) {
    peers.on("inbox", () => void this.collect());
    peers.on("claimRefused", ({ ticket }) => this.take(ticket)?.close(new NinegridError("invalid_ticket")));
  }

  /** Only the shard that issued a ticket can judge it, so that it works once. */
  redeem(socket: ClientSocket, { ticket, session }: RequestOf<"hello">): void {
    const issuer = this.issuerOf(ticket);
    if (this.runtime.status.state === "draining") throw new NinegridError("shutting_down");
    if (!issuer || issuer.congested || this.waiting.get(ticket)?.open) throw new NinegridError("invalid_ticket");
    this.waiting.set(ticket, socket);
    issuer.send("claim", { ticket, session });
  }

  /** The sender's word that something is there can be lost, so this also runs on every beat. */
  async collect(): Promise<void> {
    for (const [ticket, socket] of this.waiting) {
      // No answer will come from a dead issuer, and the client should be free to look for its player.
      if (!this.issuerOf(ticket)) socket.close(new NinegridError("invalid_ticket"));
      if (!socket.open) this.waiting.delete(ticket);
    }
    await this.collector.run();
    await this.emptied;
  }

  /** Resolves once no handoff or region can arrive any more. */
  close(): Promise<void> {
    const closed: Step = { op: "put", ...closedInbox(this.runtime.id), owner: "", value: "" };
    return this.runtime.attempt(() => this.storage.journal.commit([closed]));
  }

  /** `thawed`: these were leaving and could not, so the store does not list what was never written. */
  admit(handoff: Handoff, socket = this.take(handoff.ticket ?? ""), thawed = false): void {
    const arrivals = this.rooms.receive(handoff);
    for (const packed of arrivals) {
      if (this.zones.findEntity(packed.snapshot.id) || !this.fit(packed)) continue;
      const entity = this.packer.unpack(packed);
      const record = this.storage.owned.get(entity);
      if (record && thawed) record.listed = false;
      if (this.regions.hasReplaced(entity)) zoneOf(entity).world.despawn(entity);
    }
    const session = this.sessions.byId.get(arrivals[0]?.snapshot.id);
    if (socket && session) session.attach(socket, session.token);
    else socket?.close(new NinegridError("handed_off"));
    this.arrived.emit();
  }

  /**
   * Makes the state that another build sent fit this one's fields, as loading its record would. If it cannot, a
   * stored entity is not run here, so that its record stays as it is for a build that can read it.
   */
  private fit({ snapshot, session }: PackedEntity): boolean {
    const { id, catalog, logic, log } = this.runtime;
    const kind = catalog.entities.get(snapshot.type);
    const key = recordKey(snapshot);
    try {
      snapshot.state = migrated(key, kind, snapshot.state, logic);
      return true;
    } catch (error) {
      log.error({ err: error }, "An entity from another shard does not fit this build's fields");
      if (!session && !kind.persist) return true;
      const ghost = this.zones.get(snapshot.zone)?.entities.get(snapshot.id);
      if (ghost) zoneOf(ghost).remove(ghost);
      if (session) this.storage.journal.append(releaseSteps(id, key, encodeRecord(snapshot), session.online, true));
      return false;
    }
  }

  private issuerOf(ticket: string): Peer | undefined {
    return this.peers.get(ticket.split(" ")[0]);
  }

  private take(ticket: string): ClientSocket | undefined {
    const socket = this.waiting.get(ticket);
    this.waiting.delete(ticket);
    return socket;
  }

  private async emptyInbox(): Promise<void> {
    const { store, journal, redo } = this.storage;
    const table = inboxOf(this.runtime.id);
    const handled = new Map(this.deleting);
    const rows = await store.scan(table);
    for (const [key, stamp] of handled) if (rows.get(key)?.stamp === stamp) rows.delete(key);
    if (rows.size === 0 || this.runtime.status.ended) return;
    const steps = [...rows].flatMap(([key, { stamp }]): Step[] => [
      { op: "expectStamp", table, key, stamp },
      { op: "delete", table, key },
    ]);
    for (const [key, { stamp }] of rows) this.deleting.set(key, stamp);
    this.emptied = new Promise<void>((resolve) =>
      journal.append(steps, (applied) => {
        for (const [key, { stamp }] of rows) if (this.deleting.get(key) === stamp) this.deleting.delete(key);
        // Only this shard changes these rows, so a failover has undone the handoffs that put them there.
        if (applied === false) redo.rewind();
        resolve();
      }),
    );
    for (const [key, { value }] of rows) this.open(key, value);
  }

  private open(rowKey: string, value: string): void {
    const { opened } = this;
    const reposted = rowKey.endsWith(REPOSTED);
    const key = reposted ? rowKey.slice(0, -REPOSTED.length) : rowKey;
    if (opened.has(key)) return;
    const now = this.runtime.clock.now();
    opened.set(key, now);
    for (const [old, at] of opened) {
      if (opened.size <= ALWAYS_REMEMBERED || now - at < OPENED_MEMORY_MS) break;
      opened.delete(old);
    }
    if (reposted) this.storage.redo.rewind();
    this.admit(JSON.parse(value));
  }
}
