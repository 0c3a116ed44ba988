import { SetMap } from "../../base/set-map.js";
import { NinegridError } from "../../game/errors.js";
import type { Shard } from "../../shard/shard.js";
import { synchronous } from "../../zone/contract/synchronous.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { applyState, storedState } from "../../zone/entities/snapshot.js";
import { type Zone, zoneOf } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";

/** Under the 5 s for which a running command may hold up its player's own handoff. */
const GATHER_MS = 4000;
const SUMMON_EVERY_MS = 250;
/** A summons that is not repeated lapses. */
const SUMMONS_MS = 1000;

interface Gathering {
  zone: Zone;
  ids: readonly number[];
  until: number;
  run(entities: ZoneEntity[]): void;
  fail(error: NinegridError): void;
}

/** `world.transact`: gathers entities on this shard by ordinary handoffs, then changes and saves them as one. */
export class Transactions {
  private readonly gatherings = new Set<Gathering>();
  /** Entities that must not leave, because a gathering here waits with them. */
  private readonly pins = new SetMap<number, Gathering>();
  private readonly summonses = new Map<number, { by: Peer; until: number }>();

  constructor(private readonly shard: Shard) {
    shard.membership.on("summon", ({ id }, peer) => this.hearSummons(id, peer));
  }

  isPinned(entity: ZoneEntity): boolean {
    return this.pins.get(entity.id) !== undefined;
  }

  summonerOf(entity: ZoneEntity): Peer | undefined {
    const summons = this.summonses.size > 0 ? this.summonses.get(entity.id) : undefined;
    return summons && summons.until > this.shard.clock.now() ? summons.by : undefined;
  }

  transact<R>(zone: Zone, ids: readonly number[], change: (entities: ZoneEntity[]) => R): Promise<R> {
    return new Promise((resolve, reject) => {
      const run = (entities: ZoneEntity[]): void => resolve(this.commit(entities, change));
      const gathering = { zone, ids, until: this.shard.clock.now() + GATHER_MS, run, fail: reject };
      this.gatherings.add(gathering);
      for (const id of ids) this.pins.add(id, gathering);
      this.pursue(gathering);
    });
  }

  /** Entities have arrived. */
  proceed(): void {
    for (const gathering of this.gatherings) this.tryToRun(gathering);
  }

  tidy(): void {
    const now = this.shard.clock.now();
    for (const [id, { until }] of this.summonses) if (until < now) this.summonses.delete(id);
  }

  abandon(): void {
    for (const gathering of this.gatherings) this.end(gathering, new NinegridError("busy"));
  }

  private pursue(gathering: Gathering): void {
    const { clock, membership } = this.shard;
    if (!this.gatherings.has(gathering) || this.tryToRun(gathering)) return;
    if (clock.now() >= gathering.until) {
      this.end(gathering, new NinegridError("busy"));
      return;
    }
    for (const id of gathering.ids)
      membership.peers.get(gathering.zone.entities.get(id)?.ghostOf ?? "")?.send("summon", { id });
    clock.after(SUMMON_EVERY_MS, () => this.pursue(gathering));
  }

  /** Returns whether the gathering has ended. */
  private tryToRun(gathering: Gathering): boolean {
    const entities = gathering.ids.flatMap((id) => gathering.zone.find(id) ?? []);
    if (entities.length < gathering.ids.length) this.end(gathering, new NinegridError("entity_gone"));
    else if (this.shard.journal.stalled)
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
    for (const id of gathering.ids) this.pins.delete(id, gathering);
    if (error) gathering.fail(error);
  }

  private async commit<R>(entities: ZoneEntity[], change: (entities: ZoneEntity[]) => R): Promise<R> {
    const before = entities.map(storedState);
    const { result, spawned, despawned } = this.shard.zoneHost.recording(() => {
      try {
        return { value: synchronous("The function given to world.transact", change(entities)) };
      } catch (error) {
        return { error };
      }
    }, true);
    if ("error" in result) {
      for (const [index, entity] of entities.entries()) applyState(entity, before[index]);
      for (const entity of spawned) zoneOf(entity).world.despawn(entity);
      throw result.error;
    }
    for (const entity of despawned) zoneOf(entity).world.despawn(entity);
    await this.shard.holdings.save([...entities, ...spawned, ...despawned]);
    return result.value;
  }

  /** When two shards each wait for what the other holds, the younger one gives way. */
  private hearSummons(id: number, peer: Peer): void {
    const { shard } = this;
    const entity = shard.find(id);
    const rivals = [...(this.pins.get(id) ?? [])];
    const earlier = entity && this.summonerOf(entity);
    if (!entity || (earlier && earlier !== peer) || (rivals.length > 0 && shard.worldClock.boot < peer.card.boot))
      return;
    for (const gathering of rivals) this.end(gathering, new NinegridError("busy"));
    this.summonses.set(id, { by: peer, until: shard.clock.now() + SUMMONS_MS });
    shard.handoffs.review(entity);
    shard.handoffs.run(zoneOf(entity));
  }

  /** The entity has left, so its summons must not call it back out if it returns. */
  answered(entity: ZoneEntity): void {
    this.summonses.delete(entity.id);
  }
}
