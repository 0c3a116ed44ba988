import { Signal } from "../../base/signal.js";
import { NinegridError } from "../../game/errors.js";
import type { Commit } from "../../persistence/records/commit.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { synchronous } from "../../zone/contract/synchronous.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { Zone } from "../../zone/zone.js";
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
  run(entities: ZoneEntity[]): void;
  fail(error: NinegridError): void;
}

/** `world.transact`: gathers entities on this shard by ordinary handoffs, then changes and saves them as one. */
export class Transactions {
  /** Another shard wants the entity for a transaction. */
  readonly summoned = new Signal<[ZoneEntity]>();
  private readonly gatherings = new Set<Gathering>();

  constructor(
    private readonly runtime: Pick<Runtime, "boot" | "clock">,
    private readonly storage: Pick<ShardStorage, "journal" | "owned">,
    private readonly commit: Commit,
    private readonly peers: Pick<Peers, "get" | "on">,
    private readonly zones: Pick<LocalZones, "findEntity">,
    private readonly pins: Pins<Gathering>,
  ) {
    peers.on("summon", ({ id }, peer) => this.hearSummons(id, peer));
  }

  transact<R>(zone: Zone, ids: readonly number[], change: (entities: ZoneEntity[]) => R): Promise<R> {
    return new Promise((resolve, reject) => {
      const run = (entities: ZoneEntity[]): void => resolve(this.change(entities, change));
      const gathering = { zone, ids, until: this.runtime.clock.now() + GATHER_MS, run, fail: reject };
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
  private tryToRun(gathering: Gathering): boolean {
    const entities = gathering.ids.flatMap((id) => gathering.zone.find(id) ?? []);
    if (entities.length < gathering.ids.length) this.end(gathering, new NinegridError("entity_gone"));
    else if (this.storage.journal.stalled)
      this.end(gathering, new NinegridError("busy", "The store is away. Nothing was changed."));
    else if (entities.some((entity) => entity.isGhost)) return false;
    else {
      this.end(gathering);
      gathering.run(entities);
    }
    return true;
  }

  private end(gathering: Gathering, error?: NinegridError): void {
    this.gatherings.delete(gathering);
    for (const id of gathering.ids) this.pins.waiting.delete(id, gathering);
    if (error) gathering.fail(error);
  }

  private async change<R>(entities: ZoneEntity[], change: (entities: ZoneEntity[]) => R): Promise<R> {
    const code = (): R => synchronous("The function given to world.transact", change(entities));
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
