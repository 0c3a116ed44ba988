import pLimit from "p-limit";
import { sleep } from "../../base/clock.js";
import { Signal } from "../../base/signal.js";
import { NinegridError } from "../../game/errors.js";
import type { Row, Step } from "../../persistence/contract/store.js";
import type { Commit } from "../../persistence/records/commit.js";
import { encodeRecord, playerKey, TABLES } from "../../persistence/records/entity-record.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { storeKey } from "../../zone/contract/checks.js";
import type { Letter } from "../../zone/contract/letter.js";
import type { Builds } from "../peers/builds.js";
import type { Peers } from "../peers/peers.js";
import { type Mail, mailboxOf, redoNameOf } from "./mail-row.js";

const MOST_KEPT = 1000;
const LOOK_AGAIN_MS = 1000;

/** `world.send`: stores a message in a character's mailbox, and tells every shard. */
export class MailSender {
  readonly sent = new Signal<[character: string]>();
  /** Sends start in turn, so that they are stored in the order of the calls. */
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly runtime: Pick<Runtime, "clock" | "now" | "mintId">,
    private readonly storage: ShardStorage,
    private readonly commit: Commit,
    private readonly peers: Pick<Peers, "all">,
    private readonly builds: Pick<Builds, "besideFirstRelease">,
  ) {}

  async send(character: string, letter: Letter, keep: boolean): Promise<boolean> {
    const { runtime, commit } = this;
    storeKey("A character", character);
    const key = [runtime.now(), runtime.mintId()].map((part) => String(Math.floor(part)).padStart(16, "0")).join(" ");
    if (keep && commit.running) return this.sendWithCommit(character, key, letter);
    return commit.start(() => this.sendAlone(character, key, letter, keep));
  }

  /** After this no mail for the character is on its way from here, and none will be written again. */
  async forget(character: string): Promise<void> {
    await this.inTurn(() => {});
    await this.storage.journal.confirm([]);
    this.storage.redo.forgetAll(redoNameOf(character));
  }

  private async sendAlone(character: string, key: string, letter: Letter, keep: boolean): Promise<boolean> {
    const { journal } = this.storage;
    if (journal.stalled) throw new NinegridError("store_unavailable");
    const addressed = this.address(character, letter, keep);
    const [mail] = await Promise.all([addressed, this.inTurn(() => addressed)]);
    if (!mail) return false;
    const put = putStep(character, key, mail);
    this.repeatIfLost(character, key, put);
    await journal.confirm([put]);
    this.announce(character);
    return true;
  }

  /** What pays for it has changed already, so it is stored first and the character is looked for afterwards. */
  private async sendWithCommit(character: string, key: string, letter: Letter): Promise<boolean> {
    const { journal, redo, owned } = this.storage;
    const put = putStep(character, key, letter);
    const { stored } = this.commit.run([], () => this.commit.store(put));
    const found = this.commit.start(async () => {
      this.repeatIfLost(character, key, put);
      if (await this.inTurn(() => this.recordOf(character))) return true;
      // A failover may have lost a new character's record, which their shard is about to write again.
      do await sleep(this.runtime.clock, LOOK_AGAIN_MS);
      while (redo.mending);
      if (await this.recordOf(character)) return true;
      const withdraw: Step = { op: "delete", table: mailboxOf(character), key };
      redo.keep(redoNameOf(character, key), [withdraw]);
      journal.append([withdraw]);
      return false;
    });
    const [exists] = await Promise.all([found, owned.confirmed(stored)]);
    if (exists) this.announce(character);
    return exists;
  }

  /** A player remembers the mail that they have had, but not on a shard of the first release. */
  private repeatIfLost(character: string, key: string, put: Step): void {
    const { redo, journal } = this.storage;
    redo.keep(redoNameOf(character, key), { repeat: () => this.builds.besideFirstRelease || journal.append([put]) });
  }

  private announce(character: string): void {
    this.sent.emit(character);
    for (const peer of this.peers.all()) peer.send("mail", { character });
  }

  private async recordOf(character: string): Promise<Row | undefined> {
    return (await this.storage.store.read(TABLES.entities, [playerKey(character)]))[0];
  }

  private async address(character: string, letter: Letter, keep: boolean): Promise<Mail | undefined> {
    const row = await this.recordOf(character);
    if (!row || (!keep && !row.owner)) return undefined;
    if (!keep) return { ...letter, login: JSON.parse(row.value).online?.login ?? "" };
    if ((await this.storage.store.scan(mailboxOf(character))).size < MOST_KEPT) return letter;
    throw new NinegridError("limit_reached", `${JSON.stringify(character)} already has ${MOST_KEPT} messages waiting.`);
  }
}

function putStep(character: string, key: string, mail: Mail): Step {
  return { op: "put", table: mailboxOf(character), key, owner: "", value: encodeRecord(mail) };
}
