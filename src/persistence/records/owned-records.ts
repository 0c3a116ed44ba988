import type { Clock } from "../../base/clock.js";
import { NinegridError } from "../../game/errors.js";
import { asCluster, type ZoneEntity } from "../../zone/entities/entity.js";
import { type Snapshot, snapshotOf } from "../../zone/entities/snapshot.js";
import type { Step } from "../contract/store.js";
import type { Journal } from "../journal/journal.js";
import { type EntityRecord, encodeRecord, type Online, recordKey, TABLES } from "./entity-record.js";
import { accountStep, indexStep, releaseSteps } from "./owner-steps.js";

/** How long deletes and logouts are kept, to be written again if a failover loses them. */
const REPLAY_MS = 30_000;
const REPLAYED_LOGINS = 8;
/** For this long after a failover the store may still be behind, so logins wait and a refused write means nothing. */
const MENDING_MS = 5000;

export interface Holding {
  entity: ZoneEntity;
  readonly key: string;
  /** The store lists it among this shard's holdings. */
  indexed: boolean;
  /** The store may have a record of it, listed here or not, which a despawn must delete. */
  written: boolean;
  online: Online | undefined;
  isNew: boolean;
  /** The game has asked for a durable save of it. */
  saved: boolean;
  /** The stamps that a player's row had before their latest logins here. A failover may bring one back. */
  claimedFrom: string[];
}

export interface Logout {
  key: string;
  value: string;
  online: Online | undefined;
}

interface Replay {
  at: number;
  transactions(): Step[][];
  claimedFrom?: string[];
  logout?: Logout;
  repeated?: boolean;
}

/** The records that this shard owns, and every way in which they are written. */
export class Holdings {
  private readonly held = new Map<number, Holding>();
  /** Despawned, but not yet deleted from the store. */
  private readonly removed = new Map<number, Holding>();
  /** By key, oldest first. Only the latest counts: an earlier logout must never be written over a later one. */
  private readonly replay = new Map<string, Replay>();
  private checkpointDue = false;
  private rewriteAll = false;
  private rewoundAt = Number.NEGATIVE_INFINITY;
  /** When the newest checkpoint that the store has confirmed was taken. */
  savedAt: number;

  constructor(
    private readonly shard: string,
    private readonly journal: Journal,
    private readonly clock: Clock,
    /** Another shard turns out to own the entity's record. */
    private readonly lost: (entity: ZoneEntity) => void,
  ) {
    this.savedAt = clock.now();
  }

  get(entity: ZoneEntity): Holding | undefined {
    return this.held.get(entity.id);
  }

  keys(): Set<string> {
    return new Set([...this.held.values(), ...this.removed.values()].map(({ key }) => key));
  }

  hold(entity: ZoneEntity, indexed: boolean, online?: Online, isNew = false): Holding {
    const key = recordKey(entity);
    const earlier = this.replay.get(key);
    const claimedFrom = earlier?.claimedFrom?.slice(-REPLAYED_LOGINS) ?? [];
    const holding = { entity, key, indexed, written: indexed, online, isNew, saved: false, claimedFrom };
    this.replay.delete(key);
    this.held.set(entity.id, holding);
    // The player's earlier logout here may have been written again over the handoff that brings them back.
    if (earlier?.repeated) this.journal.append(this.reclaimSteps(holding), () => {});
    return holding;
  }

  forget(entity: ZoneEntity): void {
    this.held.delete(entity.id);
  }

  despawned(entity: ZoneEntity): void {
    const holding = this.held.get(entity.id);
    this.forget(entity);
    if (holding?.written) this.removed.set(entity.id, holding);
  }

  /** Has the next batch carry every change, which makes what is stored one consistent moment. */
  checkpoint(): void {
    this.checkpointDue = true;
    this.journal.flush();
  }

  get mending(): boolean {
    return this.clock.now() - this.rewoundAt < MENDING_MS;
  }

  recentLogouts(): Logout[] {
    return [...this.replay.values()].flatMap(({ logout }) => logout ?? []);
  }

  rewound(): void {
    this.rewoundAt = this.clock.now();
    this.rewriteAll = true;
    this.checkpoint();
  }

  /** For steps that are harmless to run twice. `name` must not be in use. */
  repeatIfLost(name: string, steps: Step[]): void {
    this.replay.set(name, { at: this.clock.now(), transactions: () => [steps] });
  }

  /** The record was erased, and writing its last logout again would bring it back. */
  neverRepeat(key: string): void {
    this.replay.delete(key);
  }

  beforeBatch(): void {
    if (!this.checkpointDue) return;
    const { journal, rewriteAll } = this;
    const takenAt = this.clock.now();
    this.checkpointDue = this.rewriteAll = false;
    for (const holding of this.removed.values()) journal.append(this.deleteSteps(holding), () => {});
    for (const replay of rewriteAll ? this.replay.values() : []) {
      replay.repeated = true;
      for (const steps of replay.transactions()) journal.append(steps, () => {});
    }
    for (const [key, { at }] of this.replay) {
      if (takenAt - at < REPLAY_MS) break;
      this.replay.delete(key);
    }
    for (const holding of this.held.values()) {
      if (!holding.entity.unsaved && !rewriteAll) continue;
      journal.append(rewriteAll ? this.reclaimSteps(holding) : this.putSteps(holding), (applied) => {
        if (applied === false && !this.rewriteAll && this.held.get(holding.entity.id) === holding)
          this.lost(holding.entity);
      });
    }
    journal.append([], (applied) => {
      if (applied) this.savedAt = takenAt;
    });
  }

  /** The steps that store these entities as they are now. Entities that are not persistent have none. */
  stepsFor(entities: Iterable<ZoneEntity>): Step[] {
    return [...new Set(entities)].flatMap((entity) => {
      const removed = this.removed.get(entity.id);
      const holding = this.held.get(entity.id);
      return removed ? this.deleteSteps(removed) : holding ? this.putSteps(holding) : [];
    });
  }

  async save(entities: readonly ZoneEntity[]): Promise<void> {
    for (const entity of entities) if (entity.isGhost || entity.isPlayer) entity.assertWritable();
    const holdings = entities.flatMap((entity) => this.get(entity) ?? []);
    const unlisted = holdings.filter(({ indexed }) => !indexed);
    for (const holding of holdings) holding.saved = true;
    if (this.journal.stalled) {
      // No snapshot is queued, so memory stays flat. The first batch after the outage holds them all together.
      this.checkpoint();
      throw new NinegridError("store_unavailable");
    }
    if (await this.journal.confirm(this.stepsFor(entities))) return;
    for (const entity of entities) asCluster(entity).unsaved = true;
    // They are all about to be written again.
    if (this.mending) throw new NinegridError("store_unavailable");
    for (const holding of unlisted) holding.indexed = false;
    throw new NinegridError("not_authority", "Another shard has taken one of the records, so nothing was saved.");
  }

  /** Stores a player as offline. `value` replaces the live state when a login is being undone. */
  release(entity: ZoneEntity, value = encodeRecord(snapshotOf(entity))): Promise<boolean> {
    const holding = this.held.get(entity.id);
    this.forget(entity);
    if (!holding) return Promise.resolve(false);
    const { key, online, claimedFrom } = holding;
    const steps = releaseSteps(this.shard, key, value, online, true);
    const ifLoginLost = (stamp: string): Step[] => [
      { op: "expectStamp", table: TABLES.entities, key, stamp },
      ...releaseSteps(this.shard, key, value, online, false),
    ];
    const transactions = (): Step[][] => [steps, ...claimedFrom.map(ifLoginLost)];
    this.replay.set(key, { at: this.clock.now(), transactions, claimedFrom, logout: { key, value, online } });
    return this.journal.commit(steps);
  }

  /** The steps that make another shard the owner of the entity's record, if it has one. */
  handOver(entity: ZoneEntity, snapshot: Snapshot, to: string): Step[] {
    const holding = this.held.get(entity.id);
    this.forget(entity);
    if (!holding) return [];
    const { key, online } = holding;
    return [
      { op: "put", table: TABLES.entities, key, owner: to, value: encodeRecord({ ...snapshot, online }), ifMine: true },
      { op: "delete", table: TABLES.holdings(this.shard), key },
      indexStep(to, key),
    ];
  }

  private putSteps(holding: Holding, ifMine = true): Step[] {
    const { entity, key } = holding;
    const record: EntityRecord = snapshotOf(entity);
    if (holding.online) record.online = holding.online;
    if (holding.isNew) record.isNew = true;
    asCluster(entity).unsaved = false;
    holding.written = true;
    const put: Step = {
      op: "put",
      table: TABLES.entities,
      key,
      owner: this.shard,
      value: encodeRecord(record),
      ifMine,
    };
    if (holding.indexed) return [put];
    holding.indexed = true;
    return [put, indexStep(this.shard, key)];
  }

  /** After a failover the store may name an earlier owner, but the live copy under a valid lease is the true one. */
  private reclaimSteps(holding: Holding): Step[] {
    holding.indexed = false;
    const steps = this.putSteps(holding, false);
    return holding.online ? [...steps, accountStep(holding.online.account, holding.entity.character)] : steps;
  }

  private deleteSteps({ entity, key }: Holding): Step[] {
    this.removed.delete(entity.id);
    const steps = (ifMine: boolean): Step[] => [
      { op: "delete", table: TABLES.entities, key, ifMine },
      { op: "delete", table: TABLES.holdings(this.shard), key },
    ];
    // A failover may bring the record back under an earlier owner, and an id is never used again.
    this.repeatIfLost(key, steps(false));
    return steps(true);
  }
}
