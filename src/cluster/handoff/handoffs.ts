import { SetMap } from "../../base/set-map.js";
import { NinegridError } from "../../game/errors.js";
import { redirectFrame } from "../../protocol/control-frames.js";
import type { Session } from "../../session/play/session.js";
import type { Shard } from "../../shard/shard.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { type Zone, zoneOf } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";
import type { PeerMessages } from "../peers/peer-messages.js";
import { HandoffPace } from "./pace.js";
import { pack, type Traveller } from "./packed-entity.js";

const TICKET_MS = 5000;
/** Spreads a region's move over ticks, so that neither shard stalls. */
const ENTITIES_PER_TICK = 2000;
const AWAITED_PER_TICK = 100;
/** Until a drain is this old, there is time for a client that missed its ticket to try another. */
const PATIENT_DRAIN_MS = 9000;

/** A player's handoff in progress. `to` is undefined for a change of zone within this shard. */
interface Offer {
  to: Peer | undefined;
  ticket: string;
  expiresAt: number;
  claimed: boolean;
}

/**
 * The sending side of a handoff.
 *
 *   stray     it belongs elsewhere, and goes on being simulated here
 *   offered   a player's client has a ticket and is opening a socket to the target; other entities skip this
 *   claimed   the target has that socket; the player waits its turn, and its running command is given time to end
 *   frozen    it is a ghost here, and one transaction changes its record's owner and puts it in the target's inbox
 *
 * The journal always learns that transaction's outcome, so there is no abort to race with it: if the parcel is
 * posted, the target has the entity or recovery will; if not, the entity thaws here.
 */
export class Handoffs {
  /** Players and other entities that have left for another shard. */
  readonly sent = { players: 0, entities: 0 };
  private readonly strays = new SetMap<Zone, ZoneEntity>();
  private readonly offers = new Map<Session, Offer>();
  private readonly tickets = new Map<string, Session>();
  private readonly paces = new WeakMap<Zone, HandoffPace>();

  constructor(private readonly shard: Shard) {
    shard.membership.on("claim", (claim, peer) => this.claim(claim, peer));
  }

  straysOf(zone: Zone): Iterable<ZoneEntity> {
    return this.strays.get(zone) ?? [];
  }

  review(entity: ZoneEntity): void {
    if (this.shard.placement.mayBelongElsewhere(entity)) this.strays.add(zoneOf(entity), entity);
  }

  forget(zone: Zone): void {
    this.strays.take(zone);
  }

  /** After each tick of a zone, and when an entity in it is summoned. */
  run(zone: Zone): void {
    const { placement, sessions, journal } = this.shard;
    const leaving = new SetMap<Peer | undefined, ZoneEntity>();
    const pace = this.paceOf(zone);
    const { allowance } = pace;
    let [players, waiting, entities] = [0, 0, 0];
    for (const entity of this.straysOf(zone)) {
      if (!placement.mayBelongElsewhere(entity)) {
        this.strays.delete(zone, entity);
        continue;
      }
      const to = journal.stalled ? undefined : placement.peerFor(entity);
      if (!to && !placement.canRezoneHere(entity)) continue;
      const session = sessions.byId.get(entity.id);
      if (session) {
        if (players >= allowance + (this.isAwaited(entity) ? AWAITED_PER_TICK : 0)) waiting++;
        else if (this.offer(session, to)) players++;
      }
      if (!entity.isPlayer && entities++ < ENTITIES_PER_TICK) leaving.add(to, entity);
    }
    pace.ticked(zone.tick, waiting);
    for (const to of [...leaving.keys()]) this.send([...leaving.take(to)], to);
  }

  /** Forgets offers that nobody took up. */
  tidy(): void {
    const now = this.shard.clock.now();
    for (const [session, offer] of this.offers) {
      if (session.state !== "playing" || (!offer.claimed && now > offer.expiresAt + TICKET_MS)) this.withdraw(session);
    }
  }

  private paceOf(zone: Zone): HandoffPace {
    const pace = this.paces.get(zone) ?? new HandoffPace(zone.settings.tickMs);
    this.paces.set(zone, pace);
    return pace;
  }

  /** A portal or a trade is being waited for, so it does not queue behind a region's move. */
  private isAwaited(entity: ZoneEntity): boolean {
    return entity.destination !== undefined || this.shard.transactions.summonerOf(entity) !== undefined;
  }

  /** Returns whether it started something. */
  private offer(session: Session, to: Peer | undefined): boolean {
    const { shard } = this;
    const earlier = this.offers.get(session);
    const now = shard.clock.now();
    if (session.state !== "playing" || earlier?.claimed) return false;
    const repeated = earlier !== undefined && earlier.to === to;
    if (repeated && session.gate && now < earlier.expiresAt) return false;
    this.withdraw(session);
    const offer = { to, ticket: `${shard.id} ${shard.secret()}`, expiresAt: now + TICKET_MS, claimed: false };
    this.offers.set(session, offer);
    // A client that ignored its ticket is moved anyway if it must go. It finds the player again by resuming.
    const mustGo = now - shard.drainStartedAt >= PATIENT_DRAIN_MS || session.entity.destination !== undefined;
    const forced = repeated && mustGo;
    if (!to || !session.gate || forced) void this.complete(session, offer);
    else {
      this.tickets.set(offer.ticket, session);
      session.gate.connection.send(redirectFrame(to.card.url, offer.ticket));
    }
    return true;
  }

  private withdraw(session: Session): void {
    this.tickets.delete(this.offers.get(session)?.ticket ?? "");
    this.offers.delete(session);
  }

  private claim({ ticket, session: token }: PeerMessages["claim"], peer: Peer): void {
    const session = this.tickets.get(ticket);
    const offer = session && this.offers.get(session);
    if (session?.token === token && offer?.to === peer && this.shard.clock.now() < offer.expiresAt) {
      this.tickets.delete(ticket);
      void this.complete(session, offer);
    } else peer.send("claimRefused", { ticket });
  }

  private async complete(session: Session, offer: Offer): Promise<void> {
    const { placement, journal } = this.shard;
    const { entity } = session;
    const zone = zoneOf(entity);
    offer.claimed = true;
    if (session.gate && !this.isAwaited(entity)) await this.paceOf(zone).turn(this.shard.now() - zone.time);
    if (session.state === "playing") await session.calls.pause();
    this.withdraw(session);
    const stillRight = offer.to
      ? !journal.stalled && placement.peerFor(entity) === offer.to
      : placement.canRezoneHere(entity);
    if (session.state === "playing" && stillRight) {
      zone.room?.leaving(entity);
      const owned = [...(zone.sight.owned.get(entity.id) ?? [])];
      this.send([entity, ...owned.filter((other) => placement.canFollow(other, offer.to))], offer.to, offer.ticket);
      return;
    }
    offer.to?.send("claimRefused", { ticket: offer.ticket });
    if (session.state === "playing") session.calls.resume();
  }

  /** With a ticket, the first entity is a player and the rest go where it goes. */
  private send(entities: ZoneEntity[], to: Peer | undefined, ticket?: string): void {
    const { shard } = this;
    const [first] = entities;
    const destinationOf = (entity: ZoneEntity): ZoneEntity["destination"] => (ticket ? first : entity).destination;
    const travellers = entities.map((entity) => pack(shard, entity, destinationOf(entity), to));
    const steps = entities.flatMap((entity, index) =>
      shard.holdings.handOver(entity, travellers[index].snapshot, to?.id ?? shard.id),
    );
    const session = shard.sessions.byId.get(first.id);
    const gate = session?.detach();
    this.freeze(entities, travellers, to);
    if (!to) {
      // The steps' own order ends with the record listed under this shard, as it was.
      shard.journal.append(steps, () => {});
      shard.arrivals.admit({ travellers }, gate);
      return;
    }

    gate?.close(new NinegridError("handed_off"));
    shard.departures.send({ travellers, ticket }, to, steps, () => {
      this.sent.players += session ? 1 : 0;
      this.sent.entities += entities.length - (session ? 1 : 0);
    });
  }

  private freeze(entities: ZoneEntity[], travellers: Traveller[], to: Peer | undefined): void {
    const { shard } = this;
    const zone = zoneOf(entities[0]);
    const moved = new SetMap<string, [id: number, hops: number]>();
    for (const [index, entity] of entities.entries()) {
      const { underway, snapshot } = travellers[index];
      this.strays.delete(zone, entity);
      shard.transactions.answered(entity);
      if (to) shard.post.noteDeparture(entity.id, to.id);
      if (!to || !underway) {
        zone.remove(entity);
        continue;
      }
      // The target is told too: the parcel can overtake news of the ghost, which may then outlive the entity.
      for (const holder of entity.sharedWith ?? []) moved.add(holder, [entity.id, snapshot.hops]);
      shard.borders.get(zone.name)?.ghosts.demote(entity, to.id, snapshot.hops);
    }
    for (const holder of moved.keys()) {
      const news = { zone: zone.name, to: to?.id ?? "", entities: [...(moved.get(holder) ?? [])] };
      shard.membership.peers.get(holder)?.send("moved", news);
    }
  }
}
