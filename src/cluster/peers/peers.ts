import { deadline } from "../../base/clock.js";
import { Signal } from "../../base/signal.js";
import type { Bus } from "../../persistence/contract/store.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { channelOf, type Envelope, Peer } from "./peer.js";
import type { PeerMessages } from "./peer-messages.js";
import type { ShardCard } from "./shard-card.js";

const EVERYONE = "everyone";

type Kind = keyof PeerMessages;
type NumberedKind = { [K in Kind]: PeerMessages[K] extends { number: number } ? K : never }[Kind];
type Unnumbered<K extends Kind> = Omit<PeerMessages[K], "number">;

/** The other live shards, and the messages between them and this one. */
export class Peers {
  readonly joined = new Signal<[Peer]>();
  readonly left = new Signal<[Peer]>();
  /** One has come or gone, or begun to serve or drain. */
  readonly changed = new Signal();
  /** Another shard says that the store has news. */
  readonly nudged = new Signal();
  private readonly live = new Map<string, Peer>();
  /** Those whose link has been logged as broken. */
  readonly broken = new Set<Peer>();
  private readonly buried = new Set<string>();
  private readonly handlers = new Map<string, (message: never, from: Peer) => void>();
  private readonly unsubscribes: (() => void)[] = [];
  private readonly asking = new Map<number, { peer: Peer; settle(answer?: unknown): void }>();
  private asked = 0;

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "status" | "clock" | "log">,
    private readonly bus: Bus,
  ) {}

  get size(): number {
    return this.live.size;
  }

  get(id: string | undefined): Peer | undefined {
    return this.live.get(id ?? "");
  }

  has(id: string): boolean {
    return this.live.has(id);
  }

  all(): Peer[] {
    return [...this.live.values()];
  }

  isBuried(id: string): boolean {
    return this.buried.has(id);
  }

  on<K extends Kind>(kind: K, handler: (message: PeerMessages[K], from: Peer) => void): void {
    this.handlers.set(kind, handler);
  }

  /** Sets up a question that any shard may `ask`, and the kind of message that answers it. `answer` must not reject. */
  answer<Q extends NumberedKind, A extends NumberedKind>(
    [asks, answers]: readonly [Q, A],
    answer: (question: PeerMessages[Q]) => Promise<Unnumbered<A>>,
  ): void {
    this.on(answers, (message) => this.asking.get(message.number)?.settle(message));
    this.on(asks, async (question, peer) => {
      peer.send(answers, { ...(await answer(question)), number: question.number } as PeerMessages[A]);
    });
  }

  /** Undefined if the peer falls silent or takes longer than `ms`. */
  async ask<Q extends NumberedKind, A extends NumberedKind>(
    peer: Peer,
    [asks]: readonly [Q, A],
    question: Unnumbered<Q>,
    ms: number,
  ): Promise<PeerMessages[A] | undefined> {
    const number = ++this.asked;
    const answered = new Promise((settle) => this.asking.set(number, { peer, settle }));
    peer.send(asks, { ...question, number } as PeerMessages[Q]);
    const answer = await deadline(this.runtime.clock, ms, answered, () => undefined);
    this.asking.delete(number);
    return answer as PeerMessages[A] | undefined;
  }

  async listen(): Promise<void> {
    const { id } = this.runtime;
    this.unsubscribes.push(await this.bus.subscribe(EVERYONE, (from) => from !== id && this.nudged.emit()));
    this.unsubscribes.push(await this.bus.subscribe(channelOf(id), (text) => this.receive(text)));
  }

  stopListening(): void {
    for (const unsubscribe of this.unsubscribes.splice(0)) unsubscribe();
  }

  /** Saves the others from waiting for their next poll. */
  nudge(): void {
    this.bus.publish(EVERYONE, this.runtime.id);
  }

  beat(): void {
    for (const peer of this.live.values()) {
      peer.beat();
      this.report(peer);
    }
    for (const { peer, settle } of this.asking.values()) if (!peer.responsive) settle();
  }

  meet(id: string, card: ShardCard): void {
    if (this.buried.has(id)) return;
    const known = this.live.get(id);
    const changed = known?.card.state !== card.state;
    const peer = known ?? new Peer(id, card, this.runtime.id, this.bus, this.runtime.clock, this);
    peer.card = card;
    this.live.set(id, peer);
    if (!known) this.joined.emit(peer);
    if (changed) this.changed.emit();
  }

  bury(peer: Peer): void {
    this.buried.add(peer.id);
    this.live.delete(peer.id);
    this.broken.delete(peer);
    this.left.emit(peer);
    this.changed.emit();
  }

  private report(peer: Peer): void {
    const { log } = this.runtime;
    if (peer.broken === this.broken.has(peer)) return;
    const about = { peer: peer.card.name, heard: peer.responsive, queued: peer.queued };
    if (this.broken.delete(peer)) log.info(about, "The link to another shard works again");
    else {
      this.broken.add(peer);
      log.warn(about, "The link to another shard is broken, so players cannot see or cross its borders");
    }
  }

  private receive(text: string): void {
    if (this.runtime.status.ended) return;
    try {
      const envelope: Envelope = JSON.parse(text);
      const peer = this.live.get(envelope.from);
      if (!peer && !this.buried.has(envelope.from)) this.nudged.emit();
      if (peer) for (const [kind, body] of peer.open(envelope, text.length)) this.dispatch(kind, body as never, peer);
    } catch (error) {
      this.runtime.log.error({ err: error }, "Ignored an unreadable message from another shard");
    }
  }

  private dispatch(kind: string, body: never, peer: Peer): void {
    try {
      this.handlers.get(kind)?.(body, peer);
    } catch (error) {
      this.runtime.log.error({ err: error, kind }, "A message from another shard could not be handled");
    }
  }
}
