import type { ZoneEntity } from "../../zone/entities/entity.js";
import { applyState, storedState } from "../../zone/entities/snapshot.js";
import { zoneOf } from "../../zone/zone.js";
import type { Step } from "../contract/store.js";
import type { OwnedRecords } from "./owned-records.js";

export interface Committed<R> {
  result: R;
  spawned: readonly ZoneEntity[];
  /** Whether the store took the transaction. It waits through an outage, and rejects only if the shard ends. */
  stored: Promise<boolean>;
}

interface Draft {
  entities: Set<ZoneEntity>;
  spawned: ZoneEntity[];
  steps: Step[];
  effects: (() => void)[];
  despawnsWait: boolean;
}

/** Runs game code and gathers what it did. That is stored as one transaction, or undone if the code throws. */
export class Commit {
  private draft: Draft | undefined;

  constructor(private readonly owned: OwnedRecords) {}

  /** `entities` are stored whatever the code does. With `despawnsWait`, what it despawns stays usable until it ends. */
  run<R>(entities: readonly ZoneEntity[], code: () => R, { despawnsWait = false } = {}): Committed<R> {
    const before = entities.map(storedState);
    const outer = this.draft;
    const draft: Draft = { entities: new Set(entities), spawned: [], steps: [], effects: [], despawnsWait };
    let result: R;
    this.draft = draft;
    try {
      result = code();
    } catch (error) {
      this.draft = outer;
      for (const [index, entity] of entities.entries()) applyState(entity, before[index]);
      for (const entity of draft.spawned) zoneOf(entity).world.despawn(entity);
      throw error;
    }
    this.draft = outer;
    for (const effect of draft.effects) effect();
    const stored = this.owned.write([...draft.entities], draft.steps);
    stored.catch(() => {});
    return { result, spawned: draft.spawned, stored };
  }

  /** Adds rows of the caller's own to the transaction of the code that is running. */
  store(...steps: Step[]): void {
    this.draft?.steps.push(...steps);
  }

  spawned(entity: ZoneEntity): void {
    this.draft?.spawned.push(entity);
    this.draft?.entities.add(entity);
    if (entity.persistent) this.owned.own(entity, false);
  }

  despawn(entity: ZoneEntity): void {
    this.draft?.entities.add(entity);
    if (this.draft?.despawnsWait) {
      this.draft.effects.push(() => zoneOf(entity).world.despawn(entity));
      return;
    }
    zoneOf(entity).remove(entity);
    this.owned.despawned(entity);
  }
}
