import { runsOf } from "../../base/runs.js";
import { SetMap } from "../../base/set-map.js";
import { NinegridError } from "../../game/errors.js";
import type { Commit, WriteOutcome } from "../../persistence/records/commit.js";
import type { Sessions } from "../../session/play/sessions.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { Letter } from "../../zone/contract/letter.js";
import { noticeOfLetter } from "../../zone/contract/notices.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { asCluster } from "../../zone/entities/entity.js";
import type { Zone } from "../../zone/zone.js";
import { zoneOf } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";
import type { NumberedLetter, PeerMessages } from "../peers/peer-messages.js";
import type { Peers } from "../peers/peers.js";

/** For one target. A tell can be refused to its sender's face, while an event's limit only guards memory. */
const MOST_WAITING = { message: 10_000, event: 1_000_000, kick: Number.POSITIVE_INFINITY };
/** A target's letters go about this many characters at a time. */
const OFFER_SIZE = 1024 * 1024;
const LOG_GAP_MS = 1000;
/** A target that no shard has owned for this long has despawned or logged out. */
const GIVE_UP_MS = 10_000;
const DEPARTURE_MEMORY_MS = 30_000;

/** The letters for one entity that it has not confirmed. */
interface Pending {
  target: number;
  zone: Zone;
  letters: NumberedLetter[];
  counts: Record<Letter["kind"], number>;
  /** The shard to try next, if the target's ghost says nothing newer. */
  hint: string | undefined;
  /** The shard that has been sent them and has not answered. */
  sentTo: Peer | undefined;
  /** The one before. It is asked again if nothing else is known, as when a slow handoff has outlasted the ghost. */
  lastAsked?: string;
  missingSince: number | undefined;
}

/**
 * `world.tell`, and events for single players on other shards. Nothing is forwarded: the sender offers all of a
 * target's unconfirmed letters to one shard at a time, and marks that travel with the target drop the repeats.
 * So letters arrive once and in order, however often the target moves.
 */
export class Tells {
  private readonly byTarget = new Map<number, Pending>();
  private readonly due = new SetMap<Zone, Pending>();
  private readonly departures = new Map<number, { to: string; at: number }>();
  /** Tells whose commit is not stored yet. Another shard could save their effect, and a crash lose their cause. */
  private readonly unstored = new Set<number>();
  private numbered = 0;
  private readonly refused = new Map<Letter["kind"], { target: number; name: string; times: number }>();
  private loggedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "clock" | "catalog" | "log">,
    private readonly commit: Pick<Commit, "later">,
    private readonly peers: Pick<Peers, "get" | "has" | "on">,
    private readonly zones: LocalZones,
    private readonly sessions: Pick<Sessions, "byId">,
  ) {
    peers.on("letters", (message, peer) => this.receive(message, peer));
    peers.on("delivered", ({ target, upTo }) => this.answered(target, upTo));
    peers.on("undeliverable", ({ target, hint }) => this.answered(target, 0, hint));
  }

  get busy(): boolean {
    return this.byTarget.size > 0;
  }

  send(target: ZoneEntity, letter: Letter): boolean {
    const { kind, name } = letter;
    if ((this.byTarget.get(target.id)?.counts[kind] ?? 0) >= MOST_WAITING[kind]) {
      this.refused.set(kind, { target: target.id, name, times: (this.refused.get(kind)?.times ?? 0) + 1 });
      return false;
    }
    this.commit.later((stored) => this.queue(target, letter, stored));
    return true;
  }

  private queue(target: ZoneEntity, letter: Letter, stored: WriteOutcome | undefined): void {
    const { id, ghostOf } = target;
    const pending = this.byTarget.get(id) ?? {
      target: id,
      zone: zoneOf(target),
      letters: [],
      counts: { message: 0, event: 0, kick: 0 },
      hint: ghostOf,
      sentTo: undefined,
      missingSince: undefined,
    };
    const number = ++this.numbered;
    pending.letters.push([number, letter]);
    if (stored && letter.kind === "message") {
      const release = (): boolean => this.unstored.delete(number);
      this.unstored.add(number);
      stored.then(release, release);
    }
    pending.counts[letter.kind]++;
    this.byTarget.set(id, pending);
    this.due.add(pending.zone, pending);
  }

  noteDeparture(id: number, to: string): void {
    this.departures.delete(id);
    this.departures.set(id, { to, at: this.runtime.clock.now() });
  }

  /** At the start of a zone's tick. What the handlers tell waits for the tick after. */
  deliverLocal(zone: Zone): void {
    const ready: [ZoneEntity, NumberedLetter[]][] = [];
    for (const pending of this.due.get(zone) ?? []) {
      const target = this.find(pending);
      if (!target || pending.sentTo) continue;
      ready.push([target, pending.letters]);
      this.close(pending);
    }
    for (const [target, letters] of ready) this.open(target, letters, this.runtime.id);
  }

  /** At the end of a zone's tick, after its ghosts, so that an event never overtakes the state that it follows. */
  sendRemote(zone: Zone): void {
    const { clock } = this.runtime;
    for (const pending of this.due.get(zone) ?? []) {
      if ((this.find(pending) || zone.joining.has(pending.target)) && !pending.sentTo) continue;
      if (pending.sentTo) {
        this.due.delete(zone, pending);
        continue;
      }
      const { target } = pending;
      const held = pending.letters.findIndex(([number]) => this.unstored.has(number));
      if (held === 0) continue;
      const letters = held < 0 ? pending.letters : pending.letters.slice(0, held);
      const guesses = [
        pending.hint,
        zone.entities.get(target)?.ghostOf,
        this.departures.get(target)?.to,
        pending.lastAsked,
      ];
      pending.sentTo = guesses.map((shard) => this.peers.get(shard)).find((peer) => peer !== undefined);
      pending.sentTo?.send("letters", { target, letters: firstOffer(letters) });
      if (pending.sentTo) continue;
      pending.missingSince ??= clock.now();
      if (guesses.every((shard) => shard === undefined) || clock.now() - pending.missingSince > GIVE_UP_MS)
        this.close(pending);
    }
  }

  /** A room no longer ticks here, so its letters go on with the ticks of the main zone. */
  zoneStopped(zone: Zone): void {
    const { main } = this.zones;
    for (const pending of this.byTarget.values()) if (pending.zone === zone) pending.zone = main;
    for (const pending of this.due.take(zone)) this.due.add(main, pending);
  }

  peerDied(peer: Peer): void {
    for (const pending of this.byTarget.values()) if (pending.sentTo === peer) this.answered(pending.target, 0);
  }

  tidy(): void {
    const now = this.runtime.clock.now();
    for (const [id, { at }] of this.departures) {
      if (now - at < DEPARTURE_MEMORY_MS) break;
      this.departures.delete(id);
    }
    if (this.refused.size === 0 || now - this.loggedAt < LOG_GAP_MS) return;
    this.loggedAt = now;
    for (const [kind, { name, ...refused }] of this.refused) {
      const what = kind === "message" ? "Tells were refused" : "Events were dropped";
      this.runtime.log.warn({ ...refused, [kind]: name }, `${what}: ${MOST_WAITING[kind]} already wait for one entity`);
    }
    this.refused.clear();
  }

  private find({ zone, target }: Pending): ZoneEntity | undefined {
    const here = zone.entities.get(target);
    return here && !here.isGhost ? here : this.zones.findEntity(target);
  }

  private close(pending: Pending): void {
    this.byTarget.delete(pending.target);
    this.due.delete(pending.zone, pending);
  }

  private receive({ target: id, letters }: PeerMessages["letters"], peer: Peer): void {
    const target = this.zones.findEntity(id);
    if (!target) {
      const ghost = [...this.zones.values()].find(({ entities }) => entities.has(id))?.entities.get(id);
      peer.send("undeliverable", { target: id, hint: ghost?.ghostOf ?? this.departures.get(id)?.to });
      return;
    }
    const upTo = letters[letters.length - 1][0];
    const marks = [...(target.letterMarks ?? [])].filter(
      ([shard]) => shard === this.runtime.id || this.peers.has(shard),
    );
    asCluster(target).letterMarks = new Map(marks);
    this.open(target, letters, peer.id);
    peer.send("delivered", { target: id, upTo });
  }

  private answered(target: number, upTo: number, hint?: string): void {
    const pending = this.byTarget.get(target);
    if (!pending?.sentTo) return;
    const now = this.runtime.clock.now();
    // With no better hint the same shard is asked again: the target may be in its inbox.
    pending.hint = hint ?? (upTo === 0 && pending.zone.entities.has(target) ? undefined : pending.sentTo.id);
    pending.lastAsked = pending.sentTo.id;
    pending.sentTo = undefined;
    for (const [number, { kind }] of pending.letters) if (number <= upTo) pending.counts[kind]--;
    pending.letters = pending.letters.filter(([number]) => number > upTo);
    pending.missingSince = upTo > 0 ? undefined : (pending.missingSince ?? now);
    if (pending.letters.length === 0 || now - (pending.missingSince ?? now) > GIVE_UP_MS) this.close(pending);
    else this.due.add(pending.zone, pending);
  }

  private open(target: ZoneEntity, letters: NumberedLetter[], sender: string): void {
    const mark = target.letterMarks?.get(sender) ?? 0;
    for (const [number, letter] of letters) {
      if (number <= mark || target.gone) continue;
      if (sender !== this.runtime.id) {
        // Before the handler, so that a save which it makes holds the mark together with the effect.
        target.letterMarks?.set(sender, number);
        asCluster(target).unsaved = true;
      }
      if (letter.kind === "message") zoneOf(target).hooks.message(target, letter);
      else if (letter.kind === "kick")
        void this.sessions.byId.get(target.id)?.logOut(new NinegridError("kicked", letter.name));
      else {
        const notice = noticeOfLetter(this.runtime.catalog, letter);
        if (notice) target.viewer?.notify(notice);
      }
    }
  }
}

function firstOffer(letters: NumberedLetter[]): NumberedLetter[] {
  if (letters.length === 1) return letters;
  const [first] = runsOf(letters, OFFER_SIZE, (letter) => JSON.stringify(letter).length);
  return first;
}
