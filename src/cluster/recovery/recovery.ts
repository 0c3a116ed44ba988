import type { Row, Step } from "../../persistence/contract/store.js";
import { TABLES } from "../../persistence/records/entity-record.js";
import { cellOf } from "../../persistence/records/listing.js";
import { finishStaged } from "../../persistence/records/staged-writes.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import { leaseMsOf, type Runtime } from "../../session/ports/runtime.js";
import { inboxOf } from "../handoff/handoff.js";
import type { HandoffInbox } from "../handoff/inbox.js";
import { closedInbox } from "../peers/closed-inbox.js";
import { SHARDS_TABLE } from "../peers/shard-card.js";
import { Backlog, type Listed } from "./backlog.js";
import type { Restorer } from "./restorer.js";

/** Records to one read. */
const PAGE = 500;
/** Records to one run, after which the shard looks at its peers and the plan again. */
const SLICE = 2000;
/** A starting shard restores this many before it opens, rather than after. */
const FEW = 5000;
const LONGEST_REST_MS = 300_000;
/** After a failover, other shards get this many leases to claim what they really run. By then a silent one is revoked. */
const RECLAIM_LEASES = 2.5;

/** How many rows a dead shard lists, and how many of them this build might still load. */
export interface Remains {
  listed: number;
  open: number;
}

export interface RoomRecoveries {
  /** Takes this shard's share of a dead shard's rooms. */
  run(dead: string): Promise<Remains>;
  /** The stored entities of the rooms that were taken are all here. */
  finish(): void;
}

/**
 * Brings back the stored entities of shards that have died or stopped, each on the shard that now has its region.
 * A pass reads their lists and works through them a slice at a time. What it leaves is another shard's, or nobody's, so
 * the next pass waits for as long as nothing has changed already.
 */
export class Recovery {
  private backlog: Backlog | undefined;
  private situation: readonly unknown[] = [];
  /** What the last pass found, since when that has been so, and when to look again. */
  private rest = { open: -1, since: 0, until: Number.NEGATIVE_INFINITY };
  private changes = 0;
  private auditAt: number | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly storage: ShardStorage,
    private readonly zones: Pick<LocalZones, "values">,
    private readonly inbox: Pick<HandoffInbox, "collect">,
    private readonly rooms: RoomRecoveries,
    private readonly restorer: Restorer,
  ) {}

  /** A pass is under way, and should go on at once. */
  get busy(): boolean {
    return this.backlog !== undefined;
  }

  /** Players are back, and too much is left to keep them waiting for it. */
  get takesLong(): boolean {
    return this.backlog !== undefined && this.backlog.players.length === 0 && this.backlog.size > FEW;
  }

  /** Something has happened that may give a waiting record a place. */
  lookAgain(): void {
    this.changes++;
  }

  /** The store may name this shard for entities that it has since let go of. */
  auditSoon(): void {
    this.auditAt = this.runtime.clock.now() + RECLAIM_LEASES * leaseMsOf(this.runtime.settings);
    this.lookAgain();
  }

  /** Returns whether all is here that belongs here under `plan`. */
  async run(dead: readonly string[], plan: unknown): Promise<boolean> {
    const situation = [dead.join(), plan, this.changes];
    if (situation.some((fact, index) => fact !== this.situation[index])) {
      this.situation = situation;
      this.backlog = undefined;
      this.rest = { open: -1, since: 0, until: Number.NEGATIVE_INFINITY };
    }
    // The store may still list under a dead shard what it had handed to a live one.
    if (dead.length > 0 && this.storage.redo.mending) {
      this.backlog = undefined;
      this.lookAgain();
      return false;
    }
    try {
      if (this.runtime.clock.now() >= this.rest.until) this.backlog ??= await this.list(dead);
      if (this.backlog) await this.restoreSlice(this.backlog);
    } catch (error) {
      // The slice is lost to its pass, so a new one begins.
      this.lookAgain();
      throw error;
    }
    if (this.backlog?.size === 0) this.backlog = undefined;
    if (this.busy || this.changes !== situation[2]) return false;
    this.rooms.finish();
    await this.audit();
    return true;
  }

  private async list(deadShards: readonly string[]): Promise<Backlog> {
    const { store, journal } = this.storage;
    const backlog = new Backlog();
    let open = 0;
    for (const dead of deadShards) {
      if (!(await finishStaged(store, journal, this.runtime.log, dead))) this.lookAgain();
      else {
        const [rooms, listings] = await Promise.all([this.rooms.run(dead), store.scan(TABLES.ownedBy(dead))]);
        for (const listed of this.unskipped(dead, listings)) backlog.add(listed);
        open += rooms.open;
        if (rooms.listed + listings.size === 0 && !(await this.clearAway(dead))) open++;
      }
    }
    this.planRest(open + backlog.size);
    return backlog;
  }

  private planRest(open: number): void {
    const now = this.runtime.clock.now();
    const since = open === this.rest.open ? this.rest.since : now;
    this.rest = { open, since, until: now + (open === 0 ? LONGEST_REST_MS : Math.min(LONGEST_REST_MS, now - since)) };
  }

  private async clearAway(dead: string): Promise<boolean> {
    const inbox = await this.storage.store.scan(inboxOf(dead));
    return this.storage.journal.commit([
      { op: "expectLease", shard: dead, held: false },
      { op: "delete", table: SHARDS_TABLE, key: dead },
      { op: "delete", ...closedInbox(dead) },
      ...[...inbox.keys()].map((key): Step => ({ op: "delete", table: inboxOf(dead), key })),
    ]);
  }

  private async restoreSlice(backlog: Backlog): Promise<void> {
    if (backlog.size <= SLICE) return this.restore(backlog.takeAny(SLICE));
    await this.restore(backlog.takePlayers(SLICE));
    if (backlog.players.length > 0) return;
    const urgent = backlog.takeUrgent(SLICE, this.zones.values());
    if (urgent.length > 0) return this.restore(urgent);
    if (backlog.unplaced.length > 0) return this.place(backlog);
    this.rooms.finish();
    return this.restore(backlog.takeAny(SLICE));
  }

  /** Reading a record only for its cell costs a small part of restoring it. */
  private place(backlog: Backlog): Promise<void> {
    return this.read(backlog.takeUnplaced(FEW), (listed, row) => backlog.add(listed, cellOfRow(row)));
  }

  private restore(records: Listed[]): Promise<void> {
    return this.read(records, (listed, row) => this.restorer.seize(listed, row));
  }

  private async read(records: Listed[], visit: (listed: Listed, row: Row | undefined) => unknown): Promise<void> {
    const visits: Promise<unknown>[] = [];
    for (let start = 0; start < records.length; start += PAGE) {
      const page = records.slice(start, start + PAGE);
      const keys = page.map(({ key }) => key);
      const reading = this.storage.store.read(TABLES.entities, keys);
      visits.push(reading.then((rows) => Promise.all(page.map((listed, index) => visit(listed, rows[index])))));
    }
    await Promise.all(visits);
  }

  private unskipped(owner: string, listings: Map<string, Row>): Listed[] {
    const listed = Array.from(listings, ([key, { value }]) => ({ owner, key, listing: value }));
    return listed.filter((record) => !this.restorer.skips(record));
  }

  private async audit(): Promise<void> {
    const { auditAt } = this;
    if (auditAt === undefined || this.runtime.clock.now() < auditAt) return;
    // Only a write shows whether there has been another failover, which starts the wait again.
    await this.storage.journal.commit([]);
    await this.inbox.collect();
    if (this.auditAt === auditAt) await this.restoreOwn();
    if (this.auditAt === auditAt) this.auditAt = undefined;
  }

  private async restoreOwn(): Promise<void> {
    const { id } = this.runtime;
    const { store, journal, owned } = this.storage;
    const listed = this.unskipped(id, await store.scan(TABLES.ownedBy(id)));
    let live = owned.keys();
    const missing = listed.filter(({ key }) => !live.has(key));
    if (missing.length === 0) return;
    const rows = new Map<Listed, Row | undefined>();
    await this.read(missing, (record, row) => rows.set(record, row));
    // A handoff or a login names this shard in the store before the entity is live here, which is no sign of a loss.
    await Promise.all([this.inbox.collect(), journal.commit([])]);
    live = owned.keys();
    await Promise.all([...rows].map(([record, row]) => live.has(record.key) || this.restorer.seize(record, row)));
  }
}

/** A row that says nothing readable gets a cell that is near nobody. */
function cellOfRow(row: Row | undefined): string {
  try {
    return cellOf(JSON.parse(row?.value ?? "")) || "nowhere";
  } catch {
    return "nowhere";
  }
}
