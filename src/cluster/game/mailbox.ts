import pLimit from "p-limit";
import { z } from "zod";
import { SingleFlight } from "../../base/single-flight.js";
import { NinegridError } from "../../game/errors.js";
import type { Row, Step } from "../../persistence/contract/store.js";
import type { Commit } from "../../persistence/records/commit.js";
import { encodeRecord, parseVersioned, playerKey, TABLES } from "../../persistence/records/entity-record.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { Sessions } from "../../session/play/sessions.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { storeKey } from "../../zone/contract/checks.js";
import type { Letter } from "../../zone/contract/letter.js";
import { zoneOf } from "../../zone/zone.js";
import type { Peers } from "../peers/peers.js";

const MOST_KEPT = 1000;
const RETRY_MS = 1000;
export const mailboxOf = (character: string): string => `mail:${character}`;

interface Item extends Letter {
  /** The login that it was meant for. Without one, it is kept for any. */
  login?: string;
}

const itemSchema: z.ZodType<Item> = z.object({
  kind: z.literal("message"),
  name: z.string(),
  args: z.record(z.string(), z.unknown()),
  from: z.int(),
  login: z.string().optional(),
});

type RowName = { table: string; key: string };
const putStep = (row: RowName, item: Item): Step => ({ op: "put", ...row, owner: "", value: encodeRecord(item) });

/** `world.send`: messages by character. Each waits in the store, and is deleted together with the save of its effect. */
export class Mailbox {
  /** By character: a change of zone makes a new session, which must not read what the last is still deleting. */
  private readonly readers = new Map<string, SingleFlight>();
  /** Sends start in turn, so that they are stored in the order of the calls. */
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly runtime: Runtime,
    private readonly storage: ShardStorage,
    private readonly commit: Commit,
    private readonly peers: Pick<Peers, "all" | "on">,
    private readonly sessions: Pick<Sessions, "byCharacter">,
  ) {
    peers.on("mail", ({ character }) => this.check(character));
  }

  async send(character: string, letter: Letter, keep: boolean): Promise<boolean> {
    const { commit } = this;
    const key = [this.runtime.now(), this.runtime.mintId()].map((part) => String(Math.floor(part)).padStart(16, "0"));
    const row = { table: mailboxOf(storeKey("A character", character)), key: key.join(" ") };
    if (!commit.running) return this.addressAndStore(character, row, letter, keep);
    if (!keep) return commit.start(() => this.addressAndStore(character, row, letter, keep));
    // The live state has changed already, so there is no time to look for the character first.
    const { stored } = commit.run([], () => commit.store(putStep(row, letter)));
    const [[player]] = await Promise.all([
      this.inTurn(() => this.recordOf(character)),
      this.storage.owned.confirmed(stored),
    ]);
    if (player) this.announce(character);
    else this.storage.journal.append([{ op: "delete", ...row }]);
    return player !== undefined;
  }

  /** Resolves once everything that was sent before the call is in the store. */
  async stored(): Promise<void> {
    await this.inTurn(() => {});
    await this.storage.journal.confirm([]);
  }

  /** Whenever a player comes to this shard, and whenever there is word of new mail. */
  check(character: string): void {
    if (this.runtime.catalog.messages.list.length === 0 || !this.sessions.byCharacter.has(character)) return;
    const reader = this.readers.get(character) ?? new SingleFlight(() => this.read(character));
    this.readers.set(character, reader);
    void reader
      .run()
      .then(() => reader.idle && this.readers.get(character) === reader && this.readers.delete(character));
  }

  private async addressAndStore(character: string, row: RowName, letter: Letter, keep: boolean): Promise<boolean> {
    const { journal } = this.storage;
    if (journal.stalled) throw new NinegridError("store_unavailable");
    const addressed = this.address(character, letter, keep);
    const [item] = await Promise.all([addressed, this.inTurn(() => addressed)]);
    if (!item) return false;
    await journal.confirm([putStep(row, item)]);
    this.announce(character);
    return true;
  }

  private announce(character: string): void {
    this.check(character);
    for (const peer of this.peers.all()) peer.send("mail", { character });
  }

  private recordOf(character: string): Promise<(Row | undefined)[]> {
    return this.storage.store.read(TABLES.entities, [playerKey(character)]);
  }

  private async address(character: string, letter: Letter, keep: boolean): Promise<Item | undefined> {
    const { store } = this.storage;
    const [row] = await this.recordOf(character);
    if (!row || (!keep && !row.owner)) return undefined;
    if (!keep) return { ...letter, login: JSON.parse(row.value).online?.login ?? "" };
    if ((await store.scan(mailboxOf(character))).size < MOST_KEPT) return letter;
    throw new NinegridError("limit_reached", `${JSON.stringify(character)} already has ${MOST_KEPT} messages waiting.`);
  }

  private decode(key: string, text: string): Item | undefined {
    try {
      return parseVersioned(key, text, itemSchema);
    } catch (error) {
      this.runtime.log.error({ err: error }, "A stored message was not delivered");
      return undefined;
    }
  }

  private async read(character: string): Promise<void> {
    const { clock, catalog } = this.runtime;
    const session = this.sessions.byCharacter.get(character);
    if (session?.state !== "playing") return;
    const { entity } = session;
    const table = mailboxOf(character);
    try {
      const rows = await this.storage.store.scan(table);
      if (session.state !== "playing") return;
      const writes: Promise<boolean>[] = [];
      for (const key of [...rows.keys()].sort()) {
        const item = this.decode(`${table} ${key}`, rows.get(key)?.value ?? "");
        // A message that only a newer build declares, or can read, waits for that build.
        if (!item || !catalog.messages.find(item.name)) continue;
        const delivered: Step = { op: "delete", table, key };
        const { stored } = this.commit.run([entity], () => {
          if ((item.login ?? session.online.login) === session.online.login) zoneOf(entity).hooks.message(entity, item);
          this.commit.store(delivered);
        });
        this.storage.redo.keep(`mail ${key}`, [delivered]);
        writes.push(stored);
      }
      await Promise.all(writes);
    } catch {
      clock.after(RETRY_MS, () => this.check(character));
    }
  }
}
