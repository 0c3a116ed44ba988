import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { Zone, ZoneMap } from "../../zone/zone.js";

/** The zones and rooms that this shard runs, by name. */
export class LocalZones extends Map<string, Zone> {
  /** `maps` has every entry of the config, room types included. */
  constructor(readonly maps: ReadonlyMap<string, ZoneMap>) {
    super();
  }

  /** Every config has it, and it opens before any entity comes. */
  get main(): Zone {
    return this.get("main") as Zone;
  }

  get roomTypes(): string[] {
    return [...this.maps.values()].filter(({ settings }) => settings.instanced).map(({ name }) => name);
  }

  /** An entity that this shard runs, in any zone. */
  findEntity(id: number): ZoneEntity | undefined {
    for (const { entities } of this.values()) {
      const entity = entities.get(id);
      if (entity && !entity.isGhost) return entity;
    }
    return undefined;
  }
}
