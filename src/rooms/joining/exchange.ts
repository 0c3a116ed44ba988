import type { Peer } from "../../cluster/peers/peer.js";
import { NinegridError } from "../../game/errors.js";
import type { Shard } from "../../shard/shard.js";
import type { Admission, Application, Question, RoomMessages } from "../model/messages.js";

/** Questions to another shard, or to this one. An answer of undefined means: look again, and ask again. */
export class Exchange {
  private readonly open = new Map<
    number,
    { peer: Peer; until: number; settle(answer?: RoomMessages["roomAnswer"]): void }
  >();
  private asked = 0;

  constructor(private readonly shard: Shard) {
    shard.membership.on("roomQuestion", (message, peer) => void this.reply(message, peer));
    shard.membership.on("roomAnswer", (answer) => this.open.get(answer.number)?.settle(answer));
  }

  async ask(shard: string, question: Question, application: Application): Promise<Admission | undefined> {
    if (shard === this.shard.id) return this.answer(question, application);
    const peer = this.shard.membership.peers.get(shard);
    if (!peer?.responsive) return undefined;
    const number = ++this.asked;
    peer.send("roomQuestion", { number, question, application });
    const answer = await new Promise<RoomMessages["roomAnswer"] | undefined>((settle) => {
      this.open.set(number, { peer, until: application.until, settle });
    });
    this.open.delete(number);
    if (answer?.error) throw new NinegridError(answer.error.code, answer.error.message);
    return answer?.admission;
  }

  /** Stops waiting for shards that have fallen silent. */
  tidy(): void {
    const { shard } = this;
    for (const { peer, until, settle } of this.open.values()) {
      if (shard.ended || !peer.responsive || shard.now() > until) settle();
    }
  }

  private async answer(question: Question, application: Application): Promise<Admission | undefined> {
    const { shard } = this;
    const { matchmaker, admissions } = shard.rooms;
    if (shard.ended || shard.now() > application.until) return undefined;
    return question === "arrange" ? matchmaker.arrange(application) : admissions[question](application);
  }

  private async reply({ number, question, application }: RoomMessages["roomQuestion"], peer: Peer): Promise<void> {
    try {
      peer.send("roomAnswer", { number, admission: await this.answer(question, application) });
    } catch (error) {
      if (!(error instanceof NinegridError)) this.shard.log.error({ err: error }, "A request for a room failed");
      const { code, message } = error instanceof NinegridError ? error : new NinegridError("internal_error");
      // A shard that is ending cannot write, but another can.
      peer.send("roomAnswer", { number, error: this.shard.ended ? undefined : { code, message } });
    }
  }
}
