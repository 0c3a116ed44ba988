import type { Row, Step } from "../../persistence/contract/store.js";
import { decodeRecord, type EntityRecord, encodeRecord, TABLES } from "../../persistence/records/entity-record.js";
import { listStep, releaseSteps, unlistStep } from "../../persistence/records/owner-steps.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import { leaseMsOf, type Runtime } from "../../session/ports/runtime.js";
import { publicEntity } from "../../zone/entities/hooks.js";
import { zoneOf } from "../../zone/zone.js";
import { inboxOf } from "../handoff/handoff.js";
import type { HandoffInbox, RoomArrivals } from "../handoff/inbox.js";
import type { Packer } from "../handoff/packer.js";
import { closedInbox } from "../peers/closed-inbox.js";
import { SHARDS_TABLE } from "../peers/membership.js";
import type { Borders } from "../regions/border.js";
import { ListedRows } from "./listed-rows.js";

const PAGE = 1000;
/** After a failover, other shards get this many leases to claim what they really run. By then a silent one is revoked. */
const RECLAIM_LEASES = 2.5;

export interface RoomRecoveries {
  /** Takes this shard's share of a dead shard's rooms. Returns whether that had any. */
  run(dead: string): Promise<boolean>;
  /** The stored entities of the rooms that were taken are all here. */
  finish(): void;
  /**
   * A dead shard's entity, as this shard should see it: unchanged, or back home if its room has ended.
   * "elsewhere" leaves it to its room's host, and "ended" means that it was spawned in a room that is no more.
   */
  place(record: EntityRecord): Promise<EntityRecord | "elsewhere" | "ended">;
}

/** Brings back the stored entities of shards that have died or stopped, each on the shard that now has its region. */
export class Recovery {
  private readonly listed: ListedRows;
  private auditAt: number | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly storage: ShardStorage,
    private readonly zones: LocalZones,
    private readonly borders: Borders,
    private readonly packer: Pick<Packer, "unpack">,
    private readonly inbox: Pick<HandoffInbox, "collect">,
    private readonly rooms: RoomRecoveries,
    private readonly arrivals: RoomArrivals,
  ) {
    this.listed = new ListedRows(storage.store, TABLES.entities, PAGE);
  }

  /** The store may name this shard for entities that it has since let go of. */
  auditSoon(): void {
    this.auditAt = this.runtime.clock.now() + RECLAIM_LEASES * leaseMsOf(this.runtime.settings);
  }

  async run(deadShards: readonly string[]): Promise<void> {
    const { store, journal, redo } = this.storage;
    for (const dead of deadShards) {
      // The store may still list under a dead shard what it had handed to a live one.
      if (redo.mending) break;
      const hadRooms = await this.rooms.run(dead);
      if ((await this.recover(dead)) || hadRooms) continue;
      const inbox = await store.scan(inboxOf(dead));
      await journal.commit([
        { op: "expectLease", shard: dead, held: false },
        { op: "delete", table: SHARDS_TABLE, key: dead },
        { op: "delete", ...closedInbox(dead) },
        ...[...inbox.keys()].map((key): Step => ({ op: "delete", table: inboxOf(dead), key })),
      ]);
    }
    this.rooms.finish();
    await this.audit();
  }

  private async audit(): Promise<void> {
    const { clock, id } = this.runtime;
    const { auditAt } = this;
    if (auditAt === undefined || clock.now() < auditAt) return;
    // Only a write shows whether there has been another failover, which starts the wait again.
    await this.storage.journal.commit([]);
    await this.inbox.collect();
    if (this.auditAt === auditAt) await this.recover(id);
    if (this.auditAt === auditAt) this.auditAt = undefined;
  }

  /** Returns whether the owner had any records. */
  private recover(owner: string): Promise<boolean> {
    const isAudit = owner === this.runtime.id;
    return this.listed.visit(TABLES.ownedBy(owner), async (keys, rows) => {
      if (isAudit) await this.catchUp(keys);
      const live = isAudit ? this.storage.owned.keys() : undefined;
      await Promise.all(keys.map((key, index) => live?.has(key) || this.seize(owner, key, rows[index])));
    });
  }

  /** A handoff or a login names this shard in the store before the entity is live here, which is no sign of a loss. */
  private async catchUp(keys: string[]): Promise<void> {
    const { owned, journal } = this.storage;
    const live = owned.keys();
    if (keys.some((key) => !live.has(key))) await Promise.all([this.inbox.collect(), journal.commit([])]);
  }

  private async seize(owner: string, key: string, row: Row | undefined): Promise<void> {
    const { id } = this.runtime;
    const { journal, redo } = this.storage;
    const unchanged: Step[] = [{ op: "expectStamp", table: TABLES.entities, key, stamp: row?.stamp ?? "" }];
    if (owner !== id) unchanged.push({ op: "expectLease", shard: owner, held: false });
    const unlist = unlistStep(owner, key);
    if (row?.owner !== owner) {
      await journal.commit([...unchanged, unlist]);
      return;
    }

    const stored = this.decode(key, row);
    const record = stored && (await this.rooms.place(stored));
    if (record === "ended") await journal.commit([...unchanged, { op: "delete", table: TABLES.entities, key }, unlist]);
    if (typeof record !== "object") return;
    const { online, isNew, ...snapshot } = record;
    const zone = this.zones.get(record.zone);
    const border = this.borders.get(record.zone);
    if (record.character && (isNew || !online || !zone)) {
      // It never entered the world, or its zone is gone. The player's next login starts from this record.
      const offline = encodeRecord({ ...snapshot, isNew });
      await journal.commit([...unchanged, ...releaseSteps(owner, key, offline, online, false)]);
      return;
    }
    const [x, , z] = record.position;
    if (!zone || (border && owner !== id && !border.hosting.has(border.grid.ofPoint({ x, z })))) return;

    snapshot.hops++;
    const take: Step = {
      op: "put",
      table: TABLES.entities,
      key,
      owner: id,
      value: encodeRecord({ ...snapshot, online }),
    };
    const taken = await journal.commit([...unchanged, take, unlist, listStep(id, key)]);
    // If this write has revealed a failover, the entity may be live elsewhere, so it is left for the audit.
    if (taken && !redo.mending && !this.zones.findEntity(record.id)) this.restore({ ...snapshot, online });
  }

  private restore({ online, ...snapshot }: EntityRecord): void {
    const [packed] = this.arrivals.receive({ travellers: [{ snapshot, epoch: 0, session: online && { online } }] });
    const entity = this.packer.unpack(packed);
    zoneOf(entity).hooks.run("restored", (logic, world) => logic.restored?.(world, publicEntity(entity)));
  }

  private decode(key: string, row: Row): EntityRecord | undefined {
    const { catalog, logic, log } = this.runtime;
    try {
      return decodeRecord(key, row.value, catalog, logic);
    } catch (error) {
      this.listed.skipped.add(key);
      log.error({ err: error }, "A stored entity was not restored");
      return undefined;
    }
  }
}
