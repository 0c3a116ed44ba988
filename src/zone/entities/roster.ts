import type { Chunk } from "../../aoi/chunk-grid.js";
import type { TickState } from "../contract/tick-state.js";
import { asTick, type ZoneEntity } from "./entity.js";
import type { WithHost } from "./host.js";
import { Sight } from "./sight.js";

/** The entities that this shard runs and that are awake, by type. Sleepers are in no list, so they cost nothing. */
export class Roster {
  private readonly sets: Set<ZoneEntity>[];
  private readonly lists: (readonly ZoneEntity[] | undefined)[] = [];

  constructor(private readonly zone: TickState & WithHost<"catalog">) {
    this.sets = zone.host.catalog.entities.list.map(() => new Set());
  }

  get types(): number {
    return this.sets.length;
  }

  get size(): number {
    return this.sets.reduce((sum, set) => sum + set.size, 0);
  }

  /** A list that later changes leave alone, so a loop over it may spawn and despawn. */
  of(typeIndex: number): readonly ZoneEntity[] {
    this.lists[typeIndex] ??= [...this.sets[typeIndex]];
    return this.lists[typeIndex];
  }

  reviewChunk(chunk: Chunk<ZoneEntity>): void {
    for (const entity of chunk.serverEntities) if (entity.kind.sleeps) this.review(entity);
  }

  review(entity: ZoneEntity): void {
    const { chunk } = entity;
    const runs = chunk !== undefined && !entity.isGhost;
    const awake = runs && (!entity.kind.sleeps || chunk.watchers > 0 || Sight.reachesFar(entity));
    if (awake === entity.awake) return;
    asTick(entity).awake = awake;
    this.lists[entity.typeIndex] = undefined;
    if (awake) {
      this.sets[entity.typeIndex].add(entity);
      asTick(entity).simulatedTo = this.zone.movedTo;
    } else this.sets[entity.typeIndex].delete(entity);
    // A sleeper keeps its velocity but stands still, so its motion record changes both ways.
    const { body, motion } = entity;
    if (runs && (motion.velocity !== 0 || body.vx !== 0 || body.vy !== 0 || body.vz !== 0)) entity.touch();
  }
}
