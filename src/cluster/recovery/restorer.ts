import type { Row, Step } from "../../persistence/contract/store.js";
import { decodeRecord, type EntityRecord, encodeRecord, TABLES } from "../../persistence/records/entity-record.js";
import { cellOf, withMotion } from "../../persistence/records/listing.js";
import { listStep, releaseSteps, unlistStep } from "../../persistence/records/owner-steps.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { asCluster } from "../../zone/entities/entity.js";
import { publicEntity } from "../../zone/entities/hooks.js";
import { zoneOf } from "../../zone/zone.js";
import type { RoomArrivals } from "../handoff/inbox.js";
import type { Packer } from "../handoff/packer.js";
import type { Peers } from "../peers/peers.js";
import type { Borders } from "../regions/border.js";
import type { Listed } from "./backlog.js";

export interface RoomPlaces {
  /**
   * A dead shard's entity, as this shard should see it: unchanged, or back home if its room has ended or cannot be read.
   * "elsewhere" leaves it to its room's host. One that was spawned in its room has "ended" with it, or is "unreadable".
   */
  place(record: EntityRecord): Promise<EntityRecord | "elsewhere" | "ended" | "unreadable">;
}

/** Takes one stored entity from the shard that lists it, if it belongs here. */
export class Restorer {
  /** Records that this build can never run. They stay untouched for one that can. */
  private readonly skipped = new Set<string>();
  private readonly missingZones = new Set<string>();

  constructor(
    private readonly runtime: Runtime,
    private readonly storage: Pick<ShardStorage, "journal" | "redo">,
    private readonly peers: Pick<Peers, "all">,
    private readonly zones: LocalZones,
    private readonly borders: Borders,
    private readonly packer: Pick<Packer, "unpack">,
    private readonly rooms: RoomPlaces,
    private readonly arrivals: RoomArrivals,
  ) {}

  skips({ owner, key }: Listed): boolean {
    return this.skipped.size > 0 && this.skipped.has(`${owner} ${key}`);
  }

  async seize({ owner, key, listing }: Listed, row: Row | undefined): Promise<void> {
    const { id } = this.runtime;
    const { journal, redo } = this.storage;
    const unchanged: Step[] = [{ op: "expectStamp", table: TABLES.entities, key, stamp: row?.stamp ?? "" }];
    if (owner !== id) unchanged.push({ op: "expectLease", shard: owner, held: false });
    const unlist = unlistStep(owner, key);
    if (row?.owner !== owner) {
      await journal.commit([...unchanged, unlist]);
      return;
    }

    const stored = this.decode(key, withMotion(row.value, listing));
    const record = stored ? await this.rooms.place(stored) : "unreadable";
    if (record === "unreadable") this.skipped.add(`${owner} ${key}`);
    if (record === "ended") await journal.commit([...unchanged, { op: "delete", table: TABLES.entities, key }, unlist]);
    if (typeof record !== "object") return;
    const { online, isNew, ...snapshot } = record;
    const zone = this.zones.get(record.zone);
    const isDropped = !zone && !this.peers.all().some(({ card }) => Object.hasOwn(card.zones, record.zone));
    if (record.character && (isNew || !online || isDropped)) {
      // It never entered the world, or its zone is gone. The player's next login starts from this record.
      const offline = encodeRecord({ ...snapshot, isNew });
      await journal.commit([...unchanged, ...releaseSteps(owner, key, offline, online, false)]);
      return;
    }
    if (!zone && !record.character) this.skipped.add(`${owner} ${key}`);
    if (isDropped) this.reportMissing(record.zone);
    const border = this.borders.get(record.zone);
    const [x, , z] = record.position;
    if (!zone || (border && owner !== id && !border.hosting.has(border.grid.ofPoint({ x, z })))) return;

    snapshot.hops++;
    const value = encodeRecord({ ...snapshot, online });
    const take: Step = { op: "put", table: TABLES.entities, key, owner: id, value };
    const taken = await journal.commit([...unchanged, take, unlist, listStep(id, key, cellOf(snapshot))]);
    // If this write has revealed a failover, the entity may be live elsewhere, so it is left for the audit.
    if (taken && !redo.mending && !this.zones.findEntity(record.id)) this.restore({ ...snapshot, online });
  }

  private restore({ online, ...snapshot }: EntityRecord): void {
    const [packed] = this.arrivals.receive({ travellers: [{ snapshot, epoch: 0, session: online && { online } }] });
    const entity = this.packer.unpack(packed);
    // It has just been stored as it is, so the next checkpoint need not write a whole world again.
    if (!online && packed.snapshot === snapshot && !snapshot.arrivingFrom) asCluster(entity).unsaved = false;
    zoneOf(entity).hooks.run("restored", (logic, world) => logic.restored?.(world, publicEntity(entity)));
  }

  private decode(key: string, text: string): EntityRecord | undefined {
    const { catalog, logic, log } = this.runtime;
    try {
      return decodeRecord(key, text, catalog, logic);
    } catch (error) {
      log.error({ err: error }, "A stored entity was not restored");
      return undefined;
    }
  }

  private reportMissing(zone: string): void {
    if (this.missingZones.has(zone)) return;
    this.missingZones.add(zone);
    this.runtime.log.warn({ zone }, "Stored entities are in a zone that no shard has. They are kept until one does");
  }
}
