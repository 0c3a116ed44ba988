import { z } from "zod";
import { SingleFlight } from "../../base/single-flight.js";
import { NinegridError } from "../../game/errors.js";
import type { Step } from "../../persistence/contract/store.js";
import { encodeRecord, parseVersioned, playerKey, TABLES } from "../../persistence/records/entity-record.js";
import type { Shard } from "../../shard/shard.js";
import { storeKey } from "../../zone/contract/checks.js";
import type { Letter } from "../../zone/contract/letter.js";
import { zoneOf } from "../../zone/zone.js";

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

/** `world.send`: messages by character. Each waits in the store, and is deleted together with the save of its effect. */
export class Mail {
  /** By character: a change of zone makes a new session, which must not read what the last is still deleting. */
  private readonly readers = new Map<string, SingleFlight>();
  /** Sends start in turn, so that they are stored in the order of the calls. */
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly shard: Shard) {
    shard.membership.on("mail", ({ character }) => this.check(character));
  }

  async send(character: string, letter: Letter, keep: boolean): Promise<boolean> {
    const { journal, membership } = this.shard;
    if (journal.stalled) throw new NinegridError("store_unavailable");
    const key = [this.shard.now(), this.shard.mintId()]
      .map((part) => String(Math.floor(part)).padStart(16, "0"))
      .join(" ");
    const addressed = Promise.all([this.address(storeKey("A character", character), letter, keep), this.turn]);
    // It resolves to nothing, or each turn would keep every earlier one alive.
    this.turn = Promise.allSettled([addressed, this.turn]).then(() => {});
    const [item] = await addressed;
    if (!item) return false;
    const put: Step = { op: "put", table: mailboxOf(character), key, owner: "", value: encodeRecord(item) };
    await journal.confirm([put]);
    this.check(character);
    for (const peer of membership.peers.values()) peer.send("mail", { character });
    return true;
  }

  /** Resolves once everything that was sent before the call is in the store. */
  async stored(): Promise<void> {
    await this.turn;
    await this.shard.journal.confirm([]);
  }

  /** Whenever a player comes to this shard, and whenever there is word of new mail. */
  check(character: string): void {
    const { catalog, sessions } = this.shard;
    if (catalog.messages.list.length === 0 || !sessions.byCharacter.has(character)) return;
    const reader = this.readers.get(character) ?? new SingleFlight(() => this.read(character));
    this.readers.set(character, reader);
    void reader
      .run()
      .then(() => reader.idle && this.readers.get(character) === reader && this.readers.delete(character));
  }

  private async address(character: string, letter: Letter, keep: boolean): Promise<Item | undefined> {
    const { store } = this.shard;
    const [row] = await store.read(TABLES.entities, [playerKey(character)]);
    if (!row || (!keep && !row.owner)) return undefined;
    if (!keep) return { ...letter, login: JSON.parse(row.value).online?.login ?? "" };
    if ((await store.scan(mailboxOf(character))).size < MOST_KEPT) return letter;
    throw new NinegridError("limit_reached", `${JSON.stringify(character)} already has ${MOST_KEPT} messages waiting.`);
  }

  private decode(key: string, text: string): Item | undefined {
    try {
      return parseVersioned(key, text, itemSchema);
    } catch (error) {
      this.shard.log.error({ err: error }, "A stored message was not delivered");
      return undefined;
    }
  }

  private async read(character: string): Promise<void> {
    const { store, journal, holdings, clock, catalog, sessions } = this.shard;
    const session = sessions.byCharacter.get(character);
    if (session?.state !== "playing") return;
    const { entity } = session;
    const table = mailboxOf(character);
    try {
      const rows = await store.scan(table);
      if (session.state !== "playing") return;
      const deletes: Step[] = [];
      for (const key of [...rows.keys()].sort()) {
        const item = this.decode(`${table} ${key}`, rows.get(key)?.value ?? "");
        // A message that only a newer build declares, or can read, waits for that build.
        if (!item || !catalog.messages.find(item.name)) continue;
        if ((item.login ?? session.online.login) === session.online.login) zoneOf(entity).hooks.message(entity, item);
        const delivered: Step = { op: "delete", table, key };
        deletes.push(delivered);
        holdings.repeatIfLost(`mail ${key}`, [delivered]);
      }
      if (deletes.length > 0) await journal.commit([...deletes, ...holdings.stepsFor([entity])]);
    } catch {
      clock.after(RETRY_MS, () => this.check(character));
    }
  }
}
