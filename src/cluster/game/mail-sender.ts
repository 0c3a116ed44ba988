import pLimit from "p-limit";
import { sleep } from "../../base/clock.js";
import { Signal } from "../../base/signal.js";
import { invalid } from "../../game/check.js";
import { NinegridError } from "../../game/errors.js";
import type { Row, Step } from "../../persistence/contract/store.js";
import type { Commit } from "../../persistence/records/commit.js";
import { encodeRecord, playerKey, TABLES } from "../../persistence/records/entity-record.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { ExpiringRows } from "../../persistence/shared/expiring-rows.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { storeKey } from "../../zone/contract/checks.js";
import type { Letter } from "../../zone/contract/letter.js";
import type { SendOptions } from "../../zone/entities/host.js";
import type { Builds } from "../peers/builds.js";
import type { Peers } from "../peers/peers.js";
import { type Mail, mailboxOf, ONCE_MS, redoNameOf } from "./mail-row.js";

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
    private readonly expiring: ExpiringRows,
    private readonly peers: Pick<Peers, "all">,
    private readonly builds: Pick<Builds, "besideFirstRelease">,
  ) {}

  /** Kept mail is part of the commit that is running, so a bad argument throws, and what pays for it is undone. */
  send(character: string, letter: Letter, { keep, once }: SendOptions): Promise<boolean> {
    const { runtime, commit } = this;
    const key = [runtime.now(), runtime.mintId()].map((part) => String(Math.floor(part)).padStart(16, "0")).join(" ");
    if (keep && commit.running) return this.sendWithCommit(character, key, mailFor(character, letter, once));
    return commit.start(async () => this.sendAlone(character, key, mailFor(character, letter, once), keep));
  }

  /** After this no mail for the character is on its way from here, and none will be written again. */
  async forget(character: string): Promise<void> {
    await this.inTurn(() => {});
    await this.storage.journal.expedite(
      (step) => "table" in step && (step.table === mailboxOf(character) || step.key === playerKey(character)),
    );
    this.storage.redo.forgetAll(redoNameOf(character));
  }

  private async sendAlone(character: string, key: string, mail: Mail, keep = false): Promise<boolean> {
    const { journal } = this.storage;
    if (journal.stalled) throw new NinegridError("store_unavailable");
    const prepared = this.prepare(character, key, mail, keep);
    const [steps] = await Promise.all([prepared, this.inTurn(() => prepared)]);
    if (!steps) return false;
    this.repeatIfLost(character, key, steps);
    // Only `once` has a condition, and that fails if another shard has just sent the same.
    if (await journal.confirm(steps)) this.announce(character);
    return true;
  }

  /** Undefined if it would reach no one. There are no steps if it has been sent before. */
  private async prepare(character: string, key: string, mail: Mail, keep: boolean): Promise<Step[] | undefined> {
    const earlier = mail.once === undefined ? undefined : await this.expiring.read("once", mail.once);
    if (earlier && !earlier.expired) return [];
    const addressed = await this.address(character, mail, keep);
    return addressed && this.steps(character, key, addressed, earlier?.unchanged);
  }

  private steps(character: string, key: string, mail: Mail, unsent?: Step): Step[] {
    const put: Step = { op: "put", table: mailboxOf(character), key, owner: "", value: encodeRecord(mail) };
    if (mail.once === undefined) return [put];
    const condition = unsent ?? { op: "expectStamp", table: "once", key: mail.once, stamp: "" };
    return [condition, put, ...this.expiring.steps("once", mail.once, "", ONCE_MS)];
  }

  /** What pays for it has changed already, so it is stored first and the character is looked for afterwards. */
  private async sendWithCommit(character: string, key: string, mail: Mail): Promise<boolean> {
    const { commit } = this;
    const { journal, redo, owned } = this.storage;
    const steps = this.steps(character, key, mail);
    const { stored, result: isFirst } = commit.run([], () =>
      mail.once === undefined ? commit.store(...steps) : commit.storeIfAble(steps),
    );
    const found = commit.start(async () => {
      this.repeatIfLost(character, key, steps);
      if (isFirst && !(await isFirst)) return true;
      if (await this.inTurn(() => this.recordOf(character))) return true;
      // A failover may have lost a new character's record, which their shard is about to write again.
      do await sleep(this.runtime.clock, LOOK_AGAIN_MS);
      while (redo.mending);
      if (await this.recordOf(character)) return true;
      const withdraw: Step[] = [{ op: "delete", table: mailboxOf(character), key }];
      if (mail.once !== undefined) withdraw.push({ op: "delete", table: "once", key: mail.once });
      redo.keep(redoNameOf(character, key), withdraw);
      journal.append(withdraw);
      return false;
    });
    const [exists] = await Promise.all([found, owned.confirmed(stored), isFirst]);
    if (exists) this.announce(character);
    return exists;
  }

  /** A player remembers the mail that they have had, but not on a shard of the first release. */
  private repeatIfLost(character: string, key: string, steps: Step[]): void {
    const { redo, journal } = this.storage;
    redo.keep(redoNameOf(character, key), { repeat: () => this.builds.besideFirstRelease || journal.append(steps) });
  }

  private announce(character: string): void {
    this.sent.emit(character);
    for (const peer of this.peers.all()) peer.send("mail", { character });
  }

  private async recordOf(character: string): Promise<Row | undefined> {
    return (await this.storage.store.read(TABLES.entities, [playerKey(character)]))[0];
  }

  private async address(character: string, letter: Mail, keep: boolean): Promise<Mail | undefined> {
    const row = await this.recordOf(character);
    if (!row || (!keep && !row.owner)) return undefined;
    if (!keep) return { ...letter, login: JSON.parse(row.value).online?.login ?? "" };
    if ((await this.storage.store.scan(mailboxOf(character))).size < MOST_KEPT) return letter;
    throw new NinegridError("limit_reached", `${JSON.stringify(character)} already has ${MOST_KEPT} messages waiting.`);
  }
}

function mailFor(character: string, letter: Letter, once: string | undefined): Mail {
  storeKey("A character", character);
  if (once === "") throw invalid("once must not be empty.");
  return once === undefined ? letter : { ...letter, once: storeKey("once", once) };
}
