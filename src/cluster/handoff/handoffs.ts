import { SetMap } from "../../base/set-map.js";
import { redirectFrame } from "../../protocol/control-frames.js";
import type { Session } from "../../session/play/session.js";
import type { Sessions } from "../../session/play/sessions.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { Zone } from "../../zone/zone.js";
import { zoneOf } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";
import type { PeerMessages } from "../peers/peer-messages.js";
import type { Peers } from "../peers/peers.js";
import type { HandoffOutbox } from "./outbox.js";
import { HandoffPace } from "./pace.js";
import type { Placement } from "./placement.js";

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
 * The journal always learns that transaction's outcome, so there is no abort to race with it: if the handoff is
 * posted, the target has the entity or recovery will; if not, the entity thaws here.
 */
export class Handoffs {
  private readonly offers = new Map<Session, Offer>();
  private readonly tickets = new Map<string, Session>();
  private readonly paces = new WeakMap<Zone, HandoffPace>();

  constructor(
    private readonly runtime: Runtime,
    peers: Pick<Peers, "on">,
    private readonly sessions: Pick<Sessions, "byId">,
    private readonly placement: Placement,
    private readonly outbox: Pick<HandoffOutbox, "send" | "sendSome">,
  ) {
    peers.on("claim", (claim, peer) => this.claim(claim, peer));
  }

  /** After each tick of a zone, and when an entity in it is summoned. */
  run(zone: Zone): void {
    const { placement, sessions } = this;
    const leaving = new SetMap<Peer | undefined, ZoneEntity>();
    const pace = this.paceOf(zone);
    const { allowance } = pace;
    let [players, waiting, entities] = [0, 0, 0];
    for (const entity of placement.strays.get(zone) ?? []) {
      if (!placement.mayBelongElsewhere(entity)) {
        placement.strays.delete(zone, entity);
        continue;
      }
      const to = placement.peerFor(entity);
      if (!to && !placement.canRezoneHere(entity)) continue;
      const session = sessions.byId.get(entity.id);
      if (session) {
        if (players >= allowance + (placement.isAwaited(entity) ? AWAITED_PER_TICK : 0)) waiting++;
        else if (this.offer(session, to)) players++;
      }
      if (!entity.isPlayer && entities++ < ENTITIES_PER_TICK) leaving.add(to, entity);
    }
    pace.ticked(zone.tick, waiting);
    const awaitedFirst = (a: ZoneEntity, b: ZoneEntity): number => +placement.isAwaited(b) - +placement.isAwaited(a);
    for (const to of [...leaving.keys()]) this.outbox.sendSome([...leaving.take(to)].sort(awaitedFirst), to);
  }

  /** Forgets offers that nobody took up. */
  tidy(): void {
    const now = this.runtime.clock.now();
    for (const [session, offer] of this.offers) {
      if (session.state !== "playing" || (!offer.claimed && now > offer.expiresAt + TICKET_MS)) this.withdraw(session);
    }
  }

  private paceOf(zone: Zone): HandoffPace {
    const pace = this.paces.get(zone) ?? new HandoffPace(zone.settings.tickMs);
    this.paces.set(zone, pace);
    return pace;
  }

  /** Returns whether it started something. */
  private offer(session: Session, to: Peer | undefined): boolean {
    const { runtime } = this;
    const earlier = this.offers.get(session);
    const now = runtime.clock.now();
    if (session.state !== "playing" || earlier?.claimed) return false;
    const repeated = earlier !== undefined && earlier.to === to;
    if (repeated && session.socket && now < earlier.expiresAt) return false;
    this.withdraw(session);
    const offer = { to, ticket: `${runtime.id} ${runtime.secret()}`, expiresAt: now + TICKET_MS, claimed: false };
    this.offers.set(session, offer);
    // A client that ignored its ticket is moved anyway if it must go. It finds the player again by resuming.
    const mustGo = now - runtime.status.drainStartedAt >= PATIENT_DRAIN_MS || session.entity.destination !== undefined;
    const forced = repeated && mustGo;
    if (!to || !session.socket || forced) void this.complete(session, offer);
    else {
      this.tickets.set(offer.ticket, session);
      session.socket.connection.send(redirectFrame(to.card.url, offer.ticket));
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
    if (session?.token === token && offer?.to === peer && this.runtime.clock.now() < offer.expiresAt) {
      this.tickets.delete(ticket);
      void this.complete(session, offer);
    } else peer.send("claimRefused", { ticket });
  }

  private async complete(session: Session, offer: Offer): Promise<void> {
    const { placement } = this;
    const { entity } = session;
    const zone = zoneOf(entity);
    offer.claimed = true;
    if (session.socket && !placement.isAwaited(entity)) await this.paceOf(zone).turn(this.runtime.now() - zone.time);
    if (session.state === "playing") await session.calls.pause();
    this.withdraw(session);
    const stillRight = offer.to ? placement.peerFor(entity) === offer.to : placement.canRezoneHere(entity);
    if (session.state === "playing" && stillRight) {
      zone.room?.leaving(entity);
      const owned = [...(zone.sight.owned.get(entity.id) ?? [])];
      const followers = owned.filter((other) => placement.canFollow(other, offer.to));
      this.outbox.send([entity, ...followers], offer.to, offer.ticket);
      return;
    }
    offer.to?.send("claimRefused", { ticket: offer.ticket });
    if (session.state === "playing") session.calls.resume();
  }
}
