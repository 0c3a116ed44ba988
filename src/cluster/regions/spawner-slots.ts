import { z } from "zod";
import type { Row, Step } from "../../persistence/contract/store.js";
import { encodeRecord, parseVersioned, recordKey, TABLES } from "../../persistence/records/entity-record.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { Spawner } from "../../zone/simulate/spawners.js";
import { type Zone, zoneOf } from "../../zone/zone.js";
import type { Peers } from "../peers/peers.js";
import type { Borders } from "./border.js";

const TABLE = "spawners";
const PAGE = 1000;
const AUDIT_MS = 5000;
/** A row that is wrong for a shard is given this many audits to come right, of which it takes two to free one. */
const AUDITS_OF_DOUBT = 3;

/** The slot's creature, and whether that has a record; or else when its last one died. */
const slotSchema = z.object({ id: z.int().optional(), saved: z.boolean().optional(), diedAt: z.number().optional() });
type SlotValue = z.infer<typeof slotSchema>;

interface Slot {
  zone: Zone;
  spawner: string;
  index: number;
  creature?: ZoneEntity;
  /** World time. Without it, the next creature comes at once. */
  diedAt?: number;
}

const keyOf = (zone: string, spawner: string, index: number): string => `${zone} ${index} ${spawner}`;

/**
 * Keeps spawners' counts across shards. A spawner has `count` slots, and each is a row that one shard owns:
 *
 *   filled  its owner runs the creature, and the transaction that hands the creature on hands on the row
 *   empty   the spawner's shard owns it and waits to fill it; any other shard gives it up
 *   free    it has no owner, or one without a lease and no record to bring back; the spawner's shard claims it
 *
 * Only the owner of an empty slot spawns, so there are never more creatures than slots.
 */
export class SpawnerSlots {
  private readonly slots = new Map<string, Slot>();
  /** The spawners of this shard's regions, by key. */
  private kept = new Map<Zone, Map<string, Spawner>>();
  private readonly unreadable = new Set<string>();
  private auditedAt = 0;
  private doubts = new Map<string, number>();
  /** How many more audits look at the whole table, for rows that a failover has given back to this shard. */
  private scansDue = 0;

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "catalog" | "clock" | "log">,
    private readonly storage: ShardStorage,
    private readonly peers: Pick<Peers, "has">,
    private readonly borders: Borders,
  ) {}

  /** On each beat, with the spawners of the regions that this shard has now. */
  async keep(spawners: Map<Zone, Spawner[]>): Promise<void> {
    const { catalog, clock } = this.runtime;
    const { journal, redo } = this.storage;
    this.kept = new Map();
    const wanted = new Map<string, Slot>();
    for (const [zone, list] of spawners) {
      const known = new Map(list.flatMap((each) => (catalog.entities.find(each.type) ? [[each.key, each]] : [])));
      this.kept.set(zone, known);
      for (const { key: spawner, count } of known.values()) {
        for (let index = 0; index < count; index++) {
          const key = keyOf(zone.name, spawner, index);
          if (!this.slots.has(key)) wanted.set(key, { zone, spawner, index });
        }
      }
    }
    if (journal.stalled || redo.mending) return;
    const rows = await this.read([...wanted.keys()]);
    await Promise.all([...wanted].map(([key, slot]) => this.claim(key, slot, rows.get(key))));
    if (clock.now() - this.auditedAt >= AUDIT_MS && this.slots.size + this.scansDue > 0) await this.audit();
  }

  /** After each tick of a zone, so that a death is stored after the transaction that caused it. */
  tend(zone: Zone): void {
    if (zone.room) return;
    for (const [key, slot] of this.slots) if (slot.zone === zone) this.tendSlot(key, slot);
  }

  /** This shard has begun to run the entity. */
  arrived(creature: ZoneEntity): void {
    const { zone: name = "", key: spawner = "", slot: index = 0 } = creature.stored.spawner ?? {};
    const zone = this.borders.get(name)?.zone;
    if (!zone) return;
    const key = keyOf(name, spawner, index);
    if (this.slots.get(key)?.creature?.gone === false) {
      zoneOf(creature).world.despawn(creature);
      return;
    }
    const slot = { zone, spawner, index, creature };
    this.slots.set(key, slot);
    // A handoff has written it already, but neither a recovery nor an older release does.
    this.storage.journal.append([this.put(key, slot)]);
  }

  /** The steps that give a departing entity's slot, if it has one, to another shard. */
  handOver(creature: ZoneEntity, to: string): Step[] {
    const key = this.forget(creature);
    return key === undefined ? [] : [this.put(key, { creature }, to)];
  }

  /** The entity lives on, but not here. Returns its slot's key. */
  forget(creature: ZoneEntity): string | undefined {
    const origin = creature.stored.spawner;
    const key = origin ? keyOf(origin.zone, origin.key, origin.slot) : "";
    return this.slots.get(key)?.creature === creature && this.slots.delete(key) ? key : undefined;
  }

  rewriteAll(): void {
    for (const [key, slot] of this.slots) this.storage.journal.append([this.put(key, slot)]);
    this.scansDue = AUDITS_OF_DOUBT + 1;
  }

  private tendSlot(key: string, slot: Slot): void {
    const { zone, index, creature } = slot;
    const spawner = this.kept.get(zone)?.get(slot.spawner);
    // A new build has lowered the count.
    if (spawner && creature && index >= spawner.count) zoneOf(creature).world.despawn(creature);
    if (creature && !creature.gone) return;
    if (creature) Object.assign(slot, { creature: undefined, diedAt: zone.time });
    const isKept = spawner !== undefined && index < spawner.count;
    const isDue = isKept && zone.time >= (slot.diedAt ?? -Infinity) + spawner.respawnSeconds * 1000;
    if (isDue) slot.creature = zone.spawners.spawn(spawner, index);
    if (!isKept) this.slots.delete(key);
    if (isKept && !creature && !slot.creature) return;
    const changed = [creature, slot.creature].filter((entity) => entity !== undefined);
    this.storage.owned.write(changed, [this.put(key, slot, isKept ? this.runtime.id : "")]).catch(() => {});
  }

  private async claim(key: string, slot: Slot, row: Row | undefined): Promise<void> {
    const value = this.decode(key, row);
    if (!value) return;
    const { id, saved, diedAt } = value;
    const owner = row?.owner ?? "";
    const isMine = owner === this.runtime.id;
    // A creature in a row of this shard's own is on its way here.
    if (isMine ? id !== undefined : this.peers.has(owner)) return;
    slot.diedAt = diedAt;
    const steps: Step[] = [{ op: "expectStamp", table: TABLE, key, stamp: row?.stamp ?? "" }, this.put(key, slot)];
    if (owner && !isMine) steps.push({ op: "expectLease", shard: owner, held: false });
    if (id && saved) steps.push({ op: "expectStamp", table: TABLES.entities, key: recordKey({ id }), stamp: "" });
    const claimed = await this.storage.journal.commit(steps);
    // If this write has revealed a failover, the creature may be alive elsewhere.
    if (!claimed || this.storage.redo.mending || this.slots.has(key)) return;
    this.slots.set(key, slot);
    this.tendSlot(key, slot);
  }

  /** A failover, or a creature's stay on an older release, can leave the rows and the shards at odds. */
  private async audit(): Promise<void> {
    const { journal, store } = this.storage;
    const held = new Map(this.slots);
    this.auditedAt = this.runtime.clock.now();
    await journal.commit([]);
    const rows = this.scansDue > 0 ? await store.scan(TABLE) : await this.read([...held.keys()]);
    this.scansDue = Math.max(0, this.scansDue - 1);
    const earlier = this.doubts;
    this.doubts = new Map();
    const doubt = (about: string): number => {
      this.doubts.set(about, (earlier.get(about) ?? 0) + 1);
      return (earlier.get(about) ?? 0) + 1;
    };
    for (const [key, { owner, stamp, value }] of rows) {
      if (owner !== this.runtime.id || held.has(key) || this.slots.has(key) || doubt(`${stamp} ${key}`) < 2) continue;
      journal.append([
        { op: "expectStamp", table: TABLE, key, stamp },
        { op: "put", table: TABLE, key, owner: "", value },
      ]);
    }
    for (const [key, slot] of held) {
      const row = rows.get(key);
      if (row?.owner === this.runtime.id || this.slots.get(key) !== slot) continue;
      const isTaken = row && this.peers.has(row.owner) && this.decode(key, row)?.id !== (slot.creature?.id ?? 0);
      if (!isTaken) journal.append([this.put(key, slot)]);
      else if (!slot.creature || doubt(key) >= AUDITS_OF_DOUBT) {
        this.slots.delete(key);
        if (slot.creature) zoneOf(slot.creature).world.despawn(slot.creature);
      }
    }
  }

  private async read(keys: string[]): Promise<Map<string, Row>> {
    const rows = new Map<string, Row>();
    for (let start = 0; start < keys.length; start += PAGE) {
      const page = await this.storage.store.read(TABLE, keys.slice(start, start + PAGE));
      for (const [index, row] of page.entries()) if (row) rows.set(keys[start + index], row);
    }
    return rows;
  }

  private decode(key: string, row: Row | undefined): SlotValue | undefined {
    try {
      return row ? parseVersioned(`spawner ${key}`, row.value, slotSchema) : {};
    } catch (err) {
      if (!this.unreadable.has(key)) this.runtime.log.error({ err }, "A spawner's creature will not be replaced");
      this.unreadable.add(key);
      return undefined;
    }
  }

  private put(key: string, { creature, diedAt }: Partial<Slot>, owner = this.runtime.id): Step {
    const value: SlotValue = creature ? { id: creature.id, saved: creature.persistent } : { diedAt };
    return { op: "put", table: TABLE, key, owner, value: encodeRecord({ key, ...value }) };
  }
}
