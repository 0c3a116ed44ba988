import type { Clock } from "../../base/clock.js";
import { Signal } from "../../base/signal.js";
import { NinegridError } from "../../game/errors.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { asCluster } from "../../zone/entities/entity.js";
import { recordOf, type Snapshot } from "../../zone/entities/snapshot.js";
import type { Step, Store } from "../contract/store.js";
import type { Journal } from "../journal/journal.js";
import type { RedoLog } from "../journal/redo-log.js";
import { type EntityRecord, encodeRecord, type Online, recordKey, TABLES } from "./entity-record.js";
import { Logout, type PlayerRow } from "./logout.js";
import { accountStep, listStep, unlistStep } from "./owner-steps.js";

const REMEMBERED_LOGINS = 8;

export interface OwnedRecord extends PlayerRow {
  entity: ZoneEntity;
  /** The store lists it under this shard. */
  listed: boolean;
  /** The store may have a record of it, listed here or not, which a despawn must delete. */
  written: boolean;
  isNew: boolean;
  /** The game has asked for a durable save of it. */
  saved: boolean;
}

/** The records that this shard owns, and every way in which they are written. */
export class OwnedRecords {
  /** Another shard turns out to own the entity's record. */
  readonly lost = new Signal<[ZoneEntity]>();
  /** When the newest checkpoint that the store has confirmed was taken. */
  savedAt: number;
  private readonly live = new Map<number, OwnedRecord>();
  /** Despawned, but not yet deleted from the store. */
  private readonly removed = new Map<number, OwnedRecord>();
  private checkpointDue = false;
  private rewriteDue = false;

  constructor(
    private readonly shard: string,
    private readonly store: Pick<Store, "read">,
    private readonly journal: Journal,
    private readonly redo: RedoLog,
    private readonly clock: Clock,
  ) {
    this.savedAt = clock.now();
  }

  get(entity: ZoneEntity): OwnedRecord | undefined {
    return this.live.get(entity.id);
  }

  keys(): Set<string> {
    return new Set([...this.live.values(), ...this.removed.values()].map(({ key }) => key));
  }

  own(entity: ZoneEntity, listed: boolean, online?: Online, isNew = false): OwnedRecord {
    const key = recordKey(entity);
    const earlier = this.redo.forget(key);
    const logout = earlier instanceof Logout ? earlier : undefined;
    const claimedFrom = logout?.row.claimedFrom.slice(-REMEMBERED_LOGINS) ?? [];
    const record = { entity, key, listed, written: listed, online, isNew, saved: false, claimedFrom };
    this.live.set(entity.id, record);
    // The player's earlier logout here may have been written again over the handoff that brings them back.
    if (logout?.repeated) this.journal.append(this.reclaimSteps(record));
    return record;
  }

  forget(entity: ZoneEntity): OwnedRecord | undefined {
    const record = this.live.get(entity.id);
    this.live.delete(entity.id);
    return record;
  }

  despawned(entity: ZoneEntity): OwnedRecord | undefined {
    const record = this.forget(entity);
    if (record?.written) this.removed.set(entity.id, record);
    return record;
  }

  /** Takes back a despawn that no batch has carried yet. */
  restore(record: OwnedRecord): void {
    this.removed.delete(record.entity.id);
    this.live.set(record.entity.id, record);
  }

  /** Has the next batch carry every change, which makes what is stored one consistent moment. */
  checkpoint(): void {
    this.checkpointDue = true;
    this.journal.flush();
  }

  rewriteAll(): void {
    this.rewriteDue = true;
    this.checkpoint();
  }

  beforeBatch(): void {
    if (!this.checkpointDue) return;
    const { journal, rewriteDue } = this;
    const takenAt = this.clock.now();
    this.checkpointDue = this.rewriteDue = false;
    for (const record of this.removed.values()) journal.append(this.deleteSteps(record, !rewriteDue));
    for (const record of this.live.values()) {
      if (!record.entity.unsaved && !rewriteDue) continue;
      journal.append(rewriteDue ? this.reclaimSteps(record) : this.putSteps(record), (applied) => {
        if (applied === false && !this.rewriteDue && this.get(record.entity) === record) this.lost.emit(record.entity);
      });
    }
    journal.append([], (applied) => {
      if (applied) this.savedAt = takenAt;
    });
  }

  /** Stores the entities as they are now in one transaction with `alongside`, however long the store is away. */
  async write(entities: readonly ZoneEntity[], alongside: readonly Step[] = []): Promise<boolean> {
    const records = entities.flatMap((entity) => this.get(entity) ?? []);
    const unlisted = records.filter(({ listed }) => !listed);
    for (const record of records) record.saved = true;
    const steps = [...new Set(entities)].flatMap(({ id }) => {
      const [removed, live] = [this.removed.get(id), this.live.get(id)];
      return removed ? this.deleteSteps(removed) : live ? this.putSteps(live) : [];
    });
    if (await this.journal.commit([...alongside, ...steps])) return true;
    for (const entity of entities) asCluster(entity).unsaved = true;
    for (const record of unlisted) record.listed = false;
    return false;
  }

  /** A write as the game hears of it: by a deadline, and as an error unless it was stored. */
  async confirmed(write: Promise<boolean>): Promise<void> {
    if (await this.journal.inTime(write)) return;
    // They are all about to be written again.
    if (this.redo.mending) throw new NinegridError("store_unavailable");
    throw new NinegridError("not_authority", "Another shard has taken one of the records, so nothing was saved.");
  }

  async save(entities: readonly ZoneEntity[]): Promise<void> {
    if (!this.journal.stalled) return this.confirmed(this.write(entities));
    for (const record of entities.flatMap((entity) => this.get(entity) ?? [])) record.saved = true;
    // No snapshot is queued, so memory stays flat. The first batch after the outage holds them all together.
    this.checkpoint();
    throw new NinegridError("store_unavailable");
  }

  /** Stores a player as offline. `value` replaces the live state when a login is being undone. */
  release(entity: ZoneEntity, value = encodeRecord(recordOf(entity))): Promise<boolean> {
    const record = this.forget(entity);
    if (!record) return Promise.resolve(false);
    const { key, online, claimedFrom } = record;
    const logout = new Logout(this.shard, this.store, this.journal, { key, online, claimedFrom }, value);
    this.redo.keep(key, logout);
    return this.journal.commit(logout.steps());
  }

  /** The steps that make another shard the owner of the entity's record, if it has one. */
  handOver(entity: ZoneEntity, snapshot: Snapshot, to: string): Step[] {
    const record = this.forget(entity);
    if (!record) return [];
    const { key, online } = record;
    return [
      {
        op: "put",
        table: TABLES.entities,
        key,
        owner: to,
        value: encodeRecord({ ...recordOf(entity, snapshot), online }),
        ifMine: true,
      },
      unlistStep(this.shard, key),
      listStep(to, key),
    ];
  }

  private putSteps(record: OwnedRecord, ifMine = true): Step[] {
    const { entity, key } = record;
    const body: EntityRecord = recordOf(entity);
    if (record.online) body.online = record.online;
    if (record.isNew) body.isNew = true;
    asCluster(entity).unsaved = false;
    record.written = true;
    const put: Step = { op: "put", table: TABLES.entities, key, owner: this.shard, value: encodeRecord(body), ifMine };
    if (record.listed) return [put];
    record.listed = true;
    return [put, listStep(this.shard, key)];
  }

  /** After a failover the store may name an earlier owner, but the live copy under a valid lease is the true one. */
  private reclaimSteps(record: OwnedRecord): Step[] {
    record.listed = false;
    const steps = this.putSteps(record, false);
    return record.online ? [...steps, accountStep(record.online.account, record.entity.character)] : steps;
  }

  private deleteSteps({ entity, key }: OwnedRecord, ifMine = true): Step[] {
    this.removed.delete(entity.id);
    const remove: Step = { op: "delete", table: TABLES.entities, key };
    const unlist = unlistStep(this.shard, key);
    // A failover may bring the record back under an earlier owner, and an id is never used again.
    this.redo.keep(key, [remove, unlist]);
    return [{ ...remove, ifMine }, unlist];
  }
}
