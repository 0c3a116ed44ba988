import type { Clock } from "../../base/clock.js";
import type { Bus } from "../../persistence/contract/store.js";
import type { PeerMessages } from "./peer-messages.js";
import { PeerOutbox, SMALLEST_WINDOW } from "./peer-outbox.js";
import { isFirstRelease, type ShardCard } from "./shard-card.js";

/** Each side speaks at least every beat, so this long without a word means that it is dead or cut off. */
const SILENT_MS = 1500;
const CONGESTED_MS = 2000;
const BROKEN_MS = 5000;
/**
 * What all other shards together may have on its way to one, in characters of at most 3 bytes. By default Redis cuts
 * off a subscriber that is 32 MB behind, or 8 MB for a minute.
 */
const SHARED_WINDOW = 4 * 1024 * 1024;
/** Less than any window, so that a sender never waits for a beat. */
const CONFIRM_EVERY = SMALLEST_WINDOW / 2;
const LONGEST_PART = SMALLEST_WINDOW;
const MOST_QUEUED = 64 * 1024 * 1024;

export type PeerMessage = { [K in keyof PeerMessages]: [K, PeerMessages[K]] }[keyof PeerMessages];

export interface Envelope {
  from: string;
  /** The number of the first message, or of the next one if there are none. */
  first: number;
  /** How many of the receiver's messages the sender has had. */
  received: number;
  /** The sender saw a gap, and wants everything after `received` again. */
  gap: boolean;
  messages: PeerMessage[];
}

export const channelOf = (shard: string): string => `shard:${shard}`;

/** Another live shard. Pub/sub may lose messages; between two peers they arrive once and in order. */
export class Peer {
  heardAt = Number.NEGATIVE_INFINITY;
  private readonly outbox: PeerOutbox;
  private received = 0;
  private gap = false;
  private flushing = false;
  private spoke = false;
  private unanswered = 0;
  private parts: string[] = [];
  private soundAt: number;

  constructor(
    readonly id: string,
    public card: ShardCard,
    private readonly me: string,
    private readonly bus: Bus,
    private readonly clock: Clock,
    private readonly peers: { readonly size: number },
  ) {
    this.outbox = new PeerOutbox(clock);
    this.soundAt = clock.now();
  }

  get responsive(): boolean {
    return this.clock.now() - this.heardAt < SILENT_MS;
  }

  /** None of what it has said is known to be missing. */
  get current(): boolean {
    return this.responsive && !this.gap;
  }

  /** May be given players and entities. */
  get welcoming(): boolean {
    return this.responsive && this.card.state === "serving";
  }

  /** It is not confirming messages, so nothing that can be made up for later should be queued. */
  get congested(): boolean {
    return this.outbox.lagMs > CONGESTED_MS;
  }

  /** It confirms nothing, or is so far behind that not even events should be queued. */
  get blocked(): boolean {
    return this.outbox.stuckMs > CONGESTED_MS || this.queued > MOST_QUEUED;
  }

  /** It holds a lease, but has long been silent, missing messages or congested. */
  get broken(): boolean {
    return this.clock.now() - this.soundAt > BROKEN_MS;
  }

  /** Characters that it has not confirmed. */
  get queued(): number {
    return this.outbox.size;
  }

  send<K extends keyof PeerMessages>(kind: K, body: PeerMessages[K]): void {
    const text = JSON.stringify([kind, body]);
    if (text.length <= LONGEST_PART || isFirstRelease(this)) this.outbox.add(text);
    else
      for (let at = 0; at < text.length; at += LONGEST_PART) {
        const part = { text: text.slice(at, at + LONGEST_PART), last: at + LONGEST_PART >= text.length };
        this.outbox.add(JSON.stringify(["part", part]));
      }
    this.flushSoon();
  }

  /** Confirms what has arrived, and shows the other side any loss at the end of the stream. */
  beat(): void {
    if (!this.spoke) this.flushSoon();
    this.spoke = false;
    if (this.current && !this.congested) this.soundAt = this.clock.now();
  }

  /** Returns the envelope's messages that are next in order. `size` is the length of its text. */
  open({ first, received, gap, messages }: Envelope, size: number): PeerMessage[] {
    this.unanswered += size;
    if (!this.responsive || this.unanswered >= CONFIRM_EVERY) this.flushSoon();
    this.heardAt = this.clock.now();
    if (this.outbox.confirm(received) && this.outbox.hasUnsent) this.flushSoon();
    if (gap && this.outbox.rewind()) this.flushSoon();
    if (first > this.received) {
      if (!this.gap) this.flushSoon();
      this.gap = true;
      return [];
    }
    const fresh = messages.slice(this.received - first);
    this.gap = false;
    this.received += fresh.length;
    return fresh.flatMap((message) => (message[0] === "part" ? this.join(message[1]) : [message]));
  }

  private join({ text, last }: PeerMessages["part"]): PeerMessage[] {
    this.parts.push(text);
    return last ? [JSON.parse(this.parts.splice(0).join(""))] : [];
  }

  private flushSoon(): void {
    if (this.flushing) return;
    this.flushing = true;
    void Promise.resolve().then(() => this.flush());
  }

  private flush(): void {
    const window = Math.max(SMALLEST_WINDOW, SHARED_WINDOW / Math.max(2, this.peers.size));
    const { first, texts } = this.outbox.take(window);
    const head = JSON.stringify({ from: this.me, first, received: this.received, gap: this.gap });
    this.flushing = false;
    this.spoke = texts.length > 0;
    this.unanswered = 0;
    this.bus.publish(channelOf(this.id), `${head.slice(0, -1)},"messages":[${texts.join(",")}]}`);
  }
}
