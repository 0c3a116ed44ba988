import type { Peers } from "../../cluster/peers/peers.js";
import { NinegridError } from "../../game/errors.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { Admission, Application, RoomMessages, RoomQuestion } from "../model/messages.js";

const KINDS = ["roomQuestion", "roomAnswer"] as const;

type Answer = (question: RoomQuestion, application: Application) => Promise<Admission | undefined>;

/** Questions to another shard, or to this one. An answer of undefined means: look again, and ask again. */
export class Exchange {
  constructor(
    private readonly runtime: Pick<Runtime, "id" | "status" | "log" | "now">,
    private readonly peers: Pick<Peers, "get" | "ask" | "answer">,
    private readonly answer: Answer,
  ) {
    peers.answer(KINDS, (asked) => this.reply(asked));
  }

  async ask(shard: string, question: RoomQuestion, application: Application): Promise<Admission | undefined> {
    if (shard === this.runtime.id) return this.answerInTime(question, application);
    const peer = this.peers.get(shard);
    if (!peer?.responsive) return undefined;
    const answer = await this.peers.ask(peer, KINDS, { question, application }, application.until - this.runtime.now());
    if (answer?.error) throw new NinegridError(answer.error.code, answer.error.message);
    return answer?.admission;
  }

  private async answerInTime(question: RoomQuestion, application: Application): Promise<Admission | undefined> {
    const late = this.runtime.status.ended || this.runtime.now() > application.until;
    return late ? undefined : this.answer(question, application);
  }

  private async reply(asked: RoomMessages["roomQuestion"]): Promise<Omit<RoomMessages["roomAnswer"], "number">> {
    try {
      return { admission: await this.answerInTime(asked.question, asked.application) };
    } catch (error) {
      if (!(error instanceof NinegridError)) this.runtime.log.error({ err: error }, "A request for a room failed");
      const { code, message } = error instanceof NinegridError ? error : new NinegridError("internal_error");
      // A shard that is ending cannot write, but another can.
      return this.runtime.status.ended ? {} : { error: { code, message } };
    }
  }
}
