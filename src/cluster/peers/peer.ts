import type { Clock } from "../../base/clock.js";
import type { Bus } from "../../persistence/contract/store.js";
import type { PeerMessages } from "./peer-messages.js";
import type { ShardCard } from "./shard-card.js";

/** Each side speaks at least every beat, so this long without a word means that it is dead or cut off. */
const SILENT_MS = 1500;
const CONGESTED_MS = 2000;
const RESEND_GAP_MS = 100;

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
  private unconfirmed: { text: string; at: number }[] = [];
  private confirmed = 0;
  private sent = 0;
  private received = 0;
  private gap = false;
  private flushing = false;
  private spoke = false;
  private resentAt = Number.NEGATIVE_INFINITY;
  private heardAt = Number.NEGATIVE_INFINITY;

  constructor(
    readonly id: string,
    public card: ShardCard,
    private readonly me: string,
    private readonly bus: Bus,
    private readonly clock: Clock,
  ) {}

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
    return this.unconfirmed.length > 0 && this.clock.now() - this.unconfirmed[0].at > CONGESTED_MS;
  }

  send<K extends keyof PeerMessages>(kind: K, body: PeerMessages[K]): void {
    this.unconfirmed.push({ text: JSON.stringify([kind, body]), at: this.clock.now() });
    this.flushSoon();
  }

  /** Confirms what has arrived, and shows the other side any loss at the end of the stream. */
  beat(): void {
    if (!this.spoke) this.flushSoon();
    this.spoke = false;
  }

  /** Returns the envelope's messages that are next in order. */
  open({ first, received, gap, messages }: Envelope): PeerMessage[] {
    const now = this.clock.now();
    if (!this.responsive) this.flushSoon();
    this.heardAt = now;
    if (received > this.confirmed) {
      this.unconfirmed = this.unconfirmed.slice(received - this.confirmed);
      this.confirmed = received;
    }
    if (gap && now - this.resentAt >= RESEND_GAP_MS && this.sent > this.confirmed) {
      this.resentAt = now;
      this.sent = this.confirmed;
      this.flushSoon();
    }
    if (first > this.received) {
      if (!this.gap) this.flushSoon();
      this.gap = true;
      return [];
    }
    const fresh = messages.slice(this.received - first);
    this.gap = false;
    this.received += fresh.length;
    return fresh;
  }

  private flushSoon(): void {
    if (this.flushing) return;
    this.flushing = true;
    void Promise.resolve().then(() => this.flush());
  }

  private flush(): void {
    const first = Math.max(this.sent, this.confirmed);
    const texts = this.unconfirmed.slice(first - this.confirmed).map(({ text }) => text);
    const head = JSON.stringify({ from: this.me, first, received: this.received, gap: this.gap });
    this.flushing = false;
    this.spoke = texts.length > 0;
    this.sent = first + texts.length;
    this.bus.publish(channelOf(this.id), `${head.slice(0, -1)},"messages":[${texts.join(",")}]}`);
  }
}
