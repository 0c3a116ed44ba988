import { deadline } from "../../base/clock.js";
import type { Peer } from "../../cluster/peers/peer.js";
import type { PeerMessages } from "../../cluster/peers/peer-messages.js";
import { NinegridError } from "../../game/errors.js";
import { playerKey } from "../../persistence/records/entity-record.js";
import type { Shard } from "../shard.js";
import { searchPlayers, survey } from "./survey.js";

const ANSWER_MS = 2000;

/** What any shard can be asked on an operator's behalf. */
const ANSWERS = {
  survey,
  search: searchPlayers,
  async save({ sessions, holdings }: Shard, { character }: { character: string }): Promise<boolean> {
    const session = sessions.byCharacter.get(character);
    if (session?.state === "playing") await holdings.save([session.entity]);
    return true;
  },
  /** Whether the player was here. */
  kick({ sessions }: Shard, { character, reason }: { character: string; reason?: string }): boolean {
    const session = sessions.byCharacter.get(character);
    void session?.logOut(new NinegridError("kicked", reason));
    return session !== undefined;
  },
  /** After this the shard has no write of an erased player on its way, and will repeat none after a failover. */
  async forget({ holdings, mail }: Shard, { character }: { character: string }): Promise<boolean> {
    holdings.neverRepeat(playerKey(character));
    await mail.stored();
    return true;
  },
  drain(shard: Shard, _: object): boolean {
    shard.askToDrain();
    return true;
  },
};

type Topic = keyof typeof ANSWERS;
type Args<T extends Topic> = Parameters<(typeof ANSWERS)[T]>[1];
type Answer<T extends Topic> = Awaited<ReturnType<(typeof ANSWERS)[T]>>;

/** Lets the shard that an operator has reached speak for all. It costs nothing until somebody asks. */
export class Questions {
  private readonly waiting = new Map<number, (answer: unknown) => void>();
  private asked = 0;

  constructor(private readonly shard: Shard) {
    shard.membership.on("question", (question, peer) => void this.reply(question, peer));
    shard.membership.on("answer", ({ number, answer }) => this.waiting.get(number)?.(answer));
  }

  /** Undefined if that shard is gone, silent or cannot answer. */
  async ask<T extends Topic>(id: string, topic: T, args: Args<T>): Promise<Answer<T> | undefined> {
    const { shard } = this;
    if (id === shard.id) return (await this.answer(topic, args)) as Answer<T> | undefined;
    const peer = shard.membership.peers.get(id);
    if (!peer?.responsive || peer.congested) return undefined;
    const number = ++this.asked;
    const answered = new Promise((resolve) => this.waiting.set(number, resolve));
    peer.send("question", { number, topic, args });
    const answer = await deadline(shard.clock, ANSWER_MS, answered, () => undefined);
    this.waiting.delete(number);
    return answer as Answer<T> | undefined;
  }

  /** One answer for each shard, this one included. */
  askAll<T extends Topic>(topic: T, args: Args<T>): Promise<(Answer<T> | undefined)[]> {
    const { id, membership } = this.shard;
    return Promise.all([id, ...membership.peers.keys()].map((shard) => this.ask(shard, topic, args)));
  }

  private async reply({ number, topic, args }: PeerMessages["question"], peer: Peer): Promise<void> {
    peer.send("answer", { number, answer: await this.answer(topic, args) });
  }

  private async answer(topic: string, args: unknown): Promise<unknown> {
    let answer: unknown;
    // A newer build may ask what this one does not know.
    if (!Object.hasOwn(ANSWERS, topic)) return undefined;
    await this.shard.attempt(async () => {
      answer = await ANSWERS[topic as Topic](this.shard, args as never);
    });
    return answer;
  }
}
