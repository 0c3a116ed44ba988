import { Signal } from "../../base/signal.js";
import { NinegridError } from "../../game/errors.js";
import type { Commit } from "../../persistence/records/commit.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import { HeldRecord } from "../../persistence/shared/held-record.js";
import type { RecordLocks } from "../../persistence/shared/record-locks.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { synchronous } from "../../zone/contract/synchronous.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { RecordRef, TransactParts } from "../../zone/entities/host.js";
import type { Zone } from "../../zone/zone.js";
import type { Builds } from "../peers/builds.js";
import type { Peer } from "../peers/peer.js";
import type { Peers } from "../peers/peers.js";
import type { Pins } from "./pins.js";

/** Under the 5 s for which a running command may hold up its player's own handoff. */
const GATHER_MS = 4000;
const SUMMON_EVERY_MS = 250;

export interface Gathering {
  zone: Zone;
  ids: readonly number[];
  until: number;
  records: readonly RecordRef[];
  /** It has asked for its records. */
  locking: boolean;
  run(entities: ZoneEntity[], records: HeldRecord[]): void;
  fail(error: unknown): void;
}

/** `world.transact`: gathers entities on this shard by ordinary handoffs, locks the records, then changes and saves all as one. */
export class Transactions {
  /** Another shard wants the entity for a transaction. */
  readonly summoned = new Signal<[ZoneEntity]>();
  private readonly gatherings = new Set<Gathering>();

  constructor(
    private readonly runtime: Pick<Runtime, "boot" | "clock">,
    private readonly storage: Pick<ShardStorage, "journal" | "owned">,
    private readonly commit: Commit,
    private readonly locks: Pick<RecordLocks, "withRecords">,
    private readonly builds: Pick<Builds, "firstReleaseRuns">,
    private readonly peers: Pick<Peers, "get" | "on">,
    private readonly zones: Pick<LocalZones, "findEntity">,
    private readonly pins: Pins<Gathering>,
  ) {
    peers.on("summon", ({ id }, peer) => this.hearSummons(id, peer));
  }

  transact<R>(zone: Zone, parts: TransactParts, change: (...parts: unknown[]) => R): Promise<R> {
    return new Promise((resolve, reject) => {
      const ids = parts.filter((part) => typeof part === "number");
      const records = parts.filter((part) => typeof part !== "number");
      const run = (entities: ZoneEntity[], held: HeldRecord[]): void =>
        resolve(this.change(parts, entities, held, change));
      const gathering = {
        zone,
        ids,
        records,
        locking: false,
        until: this.runtime.clock.now() + GATHER_MS,
        run,
        fail: reject,
      };
      this.gatherings.add(gathering);
      for (const id of ids) this.pins.waiting.add(id, gathering);
      this.pursue(gathering);
      this.commit.ifUndone(() => this.end(gathering, new NinegridError("busy")));
    });
  }

  /** Entities have arrived. */
  proceed(): void {
    for (const gathering of this.gatherings) this.tryToRun(gathering);
  }

  abandon(): void {
    for (const gathering of this.gatherings) this.end(gathering, new NinegridError("busy"));
  }

  private pursue(gathering: Gathering): void {
    const { clock } = this.runtime;
    if (!this.gatherings.has(gathering) || this.tryToRun(gathering)) return;
    if (clock.now() >= gathering.until) {
      this.end(gathering, new NinegridError("busy"));
      return;
    }
    for (const id of gathering.ids) this.peers.get(gathering.zone.entities.get(id)?.ghostOf)?.send("summon", { id });
    clock.after(SUMMON_EVERY_MS, () => this.pursue(gathering));
  }

  /** Returns whether the gathering has ended. */
  private tryToRun(gathering: Gathering, held?: HeldRecord[]): boolean {
    const entities = gathering.ids.flatMap((id) => gathering.zone.find(id) ?? []);
    if (entities.length < gathering.ids.length) this.end(gathering, new NinegridError("entity_gone"));
    else if (this.storage.journal.stalled)
      this.end(gathering, new NinegridError("busy", "The store is away. Nothing was changed."));
    else if (entities.some((entity) => entity.isGhost)) return false;
    else if (gathering.records.length > 0 && this.builds.firstReleaseRuns)
      this.end(gathering, new NinegridError("busy", "Records join a transact once no shard runs the first release."));
    else if (gathering.records.length > 0 && !held) {
      if (!gathering.locking) this.lock(gathering);
      return false;
    } else {
      this.end(gathering);
      gathering.run(entities, held ?? []);
    }
    return true;
  }

  /** Its entities stay pinned meanwhile, but may still log out or despawn. */
  private lock(gathering: Gathering): void {
    gathering.locking = true;
    const run = (held: HeldRecord[]): boolean => this.gatherings.has(gathering) && this.tryToRun(gathering, held);
    this.locks
      .withRecords(gathering.records, gathering.until - this.runtime.clock.now(), run)
      .catch((error) => this.end(gathering, error));
  }

  private end(gathering: Gathering, error?: unknown): void {
    this.gatherings.delete(gathering);
    for (const id of gathering.ids) this.pins.waiting.delete(id, gathering);
    if (error) gathering.fail(error);
  }

  private async change<R>(
    parts: TransactParts,
    entities: ZoneEntity[],
    held: HeldRecord[],
    change: (...parts: unknown[]) => R,
  ): Promise<R> {
    const code = (): R =>
      HeldRecord.changeAll(held, (handles) => {
        const exposed = entities.map((entity) => entity.exposed);
        const args = parts.map((part) => (typeof part === "number" ? exposed : handles).shift());
        return synchronous("The function given to world.transact", change(...args));
      });
    const { result, stored } = this.commit.run(entities, code, { despawnsWait: true });
    await this.storage.owned.confirmed(stored);
    return result;
  }

  /** When two shards each wait for what the other holds, the younger one gives way. */
  private hearSummons(id: number, peer: Peer): void {
    const entity = this.zones.findEntity(id);
    const rivals = [...(this.pins.waiting.get(id) ?? [])];
    const earlier = this.pins.summonerOf(id);
    if (!entity || (earlier && earlier !== peer) || (rivals.length > 0 && this.runtime.boot < peer.card.boot)) return;
    for (const gathering of rivals) this.end(gathering, new NinegridError("busy"));
    this.pins.summon(id, peer);
    this.summoned.emit(entity);
  }
}
