import type { Row, Step } from "../../persistence/contract/store.js";
import { decodeRecord, type EntityRecord, encodeRecord, TABLES } from "../../persistence/records/entity-record.js";
import { indexStep, releaseSteps } from "../../persistence/records/owner-steps.js";
import type { Shard } from "../../shard/shard.js";
import { publicEntity } from "../../zone/entities/hooks.js";
import type { Zone } from "../../zone/zone.js";
import { closedInbox, inboxOf } from "../handoff/inbox.js";
import { unpack } from "../handoff/packed-entity.js";
import { SHARDS_TABLE } from "../peers/membership.js";

const PAGE = 1000;
/** After a failover, other shards get this many leases to claim what they really run. By then a silent one is revoked. */
const RECLAIM_LEASES = 2.5;

/** Brings back the stored entities of shards that have died or stopped, each on the shard that now has its region. */
export class Recovery {
  /** Records that this build cannot load. They stay untouched for one that can. */
  private readonly skipped = new Set<string>();
  private auditAt: number | undefined;

  constructor(private readonly shard: Shard) {}

  /** The store may name this shard for entities that it has since let go of. */
  rewound(): void {
    this.auditAt = this.shard.clock.now() + RECLAIM_LEASES * this.shard.membership.leaseMs;
  }

  async run(): Promise<void> {
    const { membership, store, journal, rooms } = this.shard;
    for (const dead of membership.dead) {
      // The store may still list under a dead shard what it had handed to a live one.
      if (this.shard.holdings.mending) break;
      const hadRooms = await rooms.recovery.run(dead);
      if ((await this.recover(dead)) || hadRooms) continue;
      const inbox = await store.scan(inboxOf(dead));
      await journal.commit([
        { op: "expectLease", shard: dead, held: false },
        { op: "delete", table: SHARDS_TABLE, key: dead },
        { op: "delete", ...closedInbox(dead) },
        ...[...inbox.keys()].map((key): Step => ({ op: "delete", table: inboxOf(dead), key })),
      ]);
    }
    rooms.recovery.finish();
    await this.audit();
  }

  private async audit(): Promise<void> {
    const { journal, arrivals, clock, id } = this.shard;
    const { auditAt } = this;
    if (auditAt === undefined || clock.now() < auditAt) return;
    // Only a write shows whether there has been another failover, which starts the wait again.
    await journal.commit([]);
    await arrivals.collect();
    if (this.auditAt === auditAt) await this.recover(id);
    if (this.auditAt === auditAt) this.auditAt = undefined;
  }

  /** Returns whether the holder had any records. */
  private async recover(holder: string): Promise<boolean> {
    const { store, holdings, id } = this.shard;
    const listed = [...(await store.scan(TABLES.holdings(holder))).keys()];
    const keys = listed.filter((key) => !this.skipped.has(key));
    for (let start = 0; start < keys.length; start += PAGE) {
      const page = keys.slice(start, start + PAGE);
      const rows = await store.read(TABLES.entities, page);
      if (holder === id) await this.catchUp(page);
      const live = holder === id ? holdings.keys() : undefined;
      await Promise.all(page.map((key, index) => live?.has(key) || this.seize(holder, key, rows[index])));
    }
    return listed.length > 0;
  }

  /** A handoff or a login names this shard in the store before the entity is live here, which is no sign of a loss. */
  private async catchUp(keys: string[]): Promise<void> {
    const { holdings, arrivals, journal } = this.shard;
    const live = holdings.keys();
    if (keys.some((key) => !live.has(key))) await Promise.all([arrivals.collect(), journal.commit([])]);
  }

  private async seize(holder: string, key: string, row: Row | undefined): Promise<void> {
    const { shard } = this;
    const unchanged: Step[] = [{ op: "expectStamp", table: TABLES.entities, key, stamp: row?.stamp ?? "" }];
    if (holder !== shard.id) unchanged.push({ op: "expectLease", shard: holder, held: false });
    const unlist: Step = { op: "delete", table: TABLES.holdings(holder), key };
    if (row?.owner !== holder) {
      await shard.journal.commit([...unchanged, unlist]);
      return;
    }

    const stored = this.decode(key, row);
    const record = stored && (await shard.rooms.recovery.place(stored));
    if (record === "ended")
      await shard.journal.commit([...unchanged, { op: "delete", table: TABLES.entities, key }, unlist]);
    if (typeof record !== "object") return;
    const { online, isNew, ...snapshot } = record;
    const zone = shard.zones.get(record.zone);
    const border = shard.borders.get(record.zone);
    if (record.character && (isNew || !online || !zone)) {
      // It never entered the world, or its zone is gone. The player's next login starts from this record.
      const offline = encodeRecord({ ...snapshot, isNew });
      await shard.journal.commit([...unchanged, ...releaseSteps(holder, key, offline, online, false)]);
      return;
    }
    const [x, , z] = record.position;
    if (!zone || (border && holder !== shard.id && !border.hosting.has(border.grid.ofPoint({ x, z })))) return;

    snapshot.hops++;
    const take: Step = {
      op: "put",
      table: TABLES.entities,
      key,
      owner: shard.id,
      value: encodeRecord({ ...snapshot, online }),
    };
    const taken = await shard.journal.commit([...unchanged, take, unlist, indexStep(shard.id, key)]);
    // If this write has revealed a failover, the entity may be live elsewhere, so it is left for the audit.
    if (taken && !shard.holdings.mending && !shard.find(record.id)) this.restore({ ...snapshot, online });
  }

  private restore({ online, ...snapshot }: EntityRecord): void {
    const { shard } = this;
    const [traveller] = shard.rooms.journeys.route([{ snapshot, epoch: 0, session: online && { online } }]);
    const zone = shard.zones.get(traveller.snapshot.zone) ?? (shard.zones.get("main") as Zone);
    const entity = unpack(shard, zone, traveller);
    zone.hooks.run("restored", (logic, world) => logic.restored?.(world, publicEntity(entity)));
  }

  private decode(key: string, row: Row): EntityRecord | undefined {
    const { catalog, logic, log } = this.shard;
    try {
      return decodeRecord(key, row.value, catalog, logic);
    } catch (error) {
      this.skipped.add(key);
      log.error({ err: error }, "A stored entity was not restored");
      return undefined;
    }
  }
}
