import { SetMap } from "../../base/set-map.js";
import { NinegridError } from "../../game/errors.js";
import type { Shard } from "../../shard/shard.js";
import type { Letter } from "../../zone/contract/letter.js";
import { noticeOfLetter } from "../../zone/contract/notices.js";
import { asCluster, type ZoneEntity } from "../../zone/entities/entity.js";
import { type Zone, zoneOf } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";
import type { NumberedLetter, PeerMessages } from "../peers/peer-messages.js";

const MOST_WAITING = 10_000;
/** A target that no shard has owned for this long has despawned or logged out. */
const GIVE_UP_MS = 10_000;
const DEPARTURE_MEMORY_MS = 30_000;

/** The letters for one entity that it has not confirmed. */
interface Outbox {
  target: number;
  zone: Zone;
  letters: NumberedLetter[];
  /** The shard to try next, if the target's ghost says nothing newer. */
  hint: string | undefined;
  /** The shard that has been sent them and has not answered. */
  sentTo: Peer | undefined;
  missingSince: number | undefined;
}

/**
 * `world.tell`, and events for single players on other shards. Nothing is forwarded: the sender offers all of a
 * target's unconfirmed letters to one shard at a time, and marks that travel with the target drop the repeats.
 * So letters arrive once and in order, however often the target moves.
 */
export class Post {
  private readonly outboxes = new Map<number, Outbox>();
  private readonly due = new SetMap<Zone, Outbox>();
  private readonly departures = new Map<number, { to: string; at: number }>();
  private numbered = 0;

  constructor(private readonly shard: Shard) {
    const { membership } = shard;
    membership.on("letters", (message, peer) => this.receive(message, peer));
    membership.on("delivered", ({ target, upTo }) => this.answered(target, upTo));
    membership.on("undeliverable", ({ target, hint }) => this.answered(target, 0, hint));
  }

  get busy(): boolean {
    return this.outboxes.size > 0;
  }

  send(target: ZoneEntity, letter: Letter): boolean {
    const { id, ghostOf } = target;
    const outbox = this.outboxes.get(id) ?? {
      target: id,
      zone: zoneOf(target),
      letters: [],
      hint: ghostOf,
      sentTo: undefined,
      missingSince: undefined,
    };
    if (outbox.letters.length >= MOST_WAITING) return false;
    outbox.letters.push([++this.numbered, letter]);
    this.outboxes.set(id, outbox);
    this.due.add(outbox.zone, outbox);
    return true;
  }

  noteDeparture(id: number, to: string): void {
    this.departures.delete(id);
    this.departures.set(id, { to, at: this.shard.clock.now() });
  }

  /** At the start of a zone's tick. What the handlers tell waits for the tick after. */
  deliverLocal(zone: Zone): void {
    const ready: [ZoneEntity, NumberedLetter[]][] = [];
    for (const outbox of this.due.get(zone) ?? []) {
      const target = this.find(outbox);
      if (!target || outbox.sentTo) continue;
      ready.push([target, outbox.letters]);
      this.close(outbox);
    }
    for (const [target, letters] of ready) this.open(target, letters, this.shard.id);
  }

  /** At the end of a zone's tick, after its ghosts, so that an event never overtakes the state that it follows. */
  sendRemote(zone: Zone): void {
    const { membership, clock } = this.shard;
    for (const outbox of this.due.get(zone) ?? []) {
      if ((this.find(outbox) || zone.joining.has(outbox.target)) && !outbox.sentTo) continue;
      if (outbox.sentTo) {
        this.due.delete(zone, outbox);
        continue;
      }
      const { target, letters } = outbox;
      const guesses = [outbox.hint, zone.entities.get(target)?.ghostOf, this.departures.get(target)?.to];
      outbox.sentTo = guesses.map((shard) => membership.peers.get(shard ?? "")).find((peer) => peer !== undefined);
      outbox.sentTo?.send("letters", { target, letters });
      if (outbox.sentTo) continue;
      outbox.missingSince ??= clock.now();
      if (guesses.every((shard) => shard === undefined) || clock.now() - outbox.missingSince > GIVE_UP_MS)
        this.close(outbox);
    }
  }

  /** A room no longer ticks here, so its letters go on with the ticks of the main zone. */
  zoneStopped(zone: Zone): void {
    const main = this.shard.zones.get("main") as Zone;
    for (const outbox of this.outboxes.values()) if (outbox.zone === zone) outbox.zone = main;
    for (const outbox of this.due.take(zone)) this.due.add(main, outbox);
  }

  peerDied(peer: Peer): void {
    for (const outbox of this.outboxes.values()) if (outbox.sentTo === peer) this.answered(outbox.target, 0);
  }

  tidy(): void {
    const now = this.shard.clock.now();
    for (const [id, { at }] of this.departures) {
      if (now - at < DEPARTURE_MEMORY_MS) break;
      this.departures.delete(id);
    }
  }

  private find({ zone, target }: Outbox): ZoneEntity | undefined {
    const here = zone.entities.get(target);
    return here && !here.isGhost ? here : this.shard.find(target);
  }

  private close(outbox: Outbox): void {
    this.outboxes.delete(outbox.target);
    this.due.delete(outbox.zone, outbox);
  }

  private receive({ target: id, letters }: PeerMessages["letters"], peer: Peer): void {
    const target = this.shard.find(id);
    if (!target) {
      const ghost = [...this.shard.borders.values()].find(({ zone }) => zone.entities.has(id))?.zone.entities.get(id);
      peer.send("undeliverable", { target: id, hint: ghost?.ghostOf ?? this.departures.get(id)?.to });
      return;
    }
    const upTo = letters[letters.length - 1][0];
    const marks = [...(target.letterMarks ?? [])].filter(
      ([shard]) => shard === this.shard.id || this.shard.membership.peers.has(shard),
    );
    asCluster(target).letterMarks = new Map(marks);
    this.open(target, letters, peer.id);
    peer.send("delivered", { target: id, upTo });
  }

  private answered(target: number, upTo: number, hint?: string): void {
    const outbox = this.outboxes.get(target);
    if (!outbox?.sentTo) return;
    const now = this.shard.clock.now();
    // With no better hint the same shard is asked again: the target may be in its inbox.
    outbox.hint = hint ?? (upTo === 0 && outbox.zone.entities.has(target) ? undefined : outbox.sentTo.id);
    outbox.sentTo = undefined;
    outbox.letters = outbox.letters.filter(([number]) => number > upTo);
    outbox.missingSince = upTo > 0 ? undefined : (outbox.missingSince ?? now);
    if (outbox.letters.length === 0 || now - (outbox.missingSince ?? now) > GIVE_UP_MS) this.close(outbox);
    else this.due.add(outbox.zone, outbox);
  }

  private open(target: ZoneEntity, letters: NumberedLetter[], sender: string): void {
    const mark = target.letterMarks?.get(sender) ?? 0;
    for (const [number, letter] of letters) {
      if (number <= mark || target.gone) continue;
      if (sender !== this.shard.id) {
        // Before the handler, so that a save which it makes holds the mark together with the effect.
        target.letterMarks?.set(sender, number);
        asCluster(target).unsaved = true;
      }
      if (letter.kind === "message") zoneOf(target).hooks.message(target, letter);
      else if (letter.kind === "kick")
        void this.shard.sessions.byId.get(target.id)?.logOut(new NinegridError("kicked", letter.name));
      else {
        const notice = noticeOfLetter(this.shard.catalog, letter);
        if (notice) target.viewer?.notify(notice);
      }
    }
  }
}
