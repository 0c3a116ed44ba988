import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { Effects } from "../../zone/entities/host.js";
import { undoPoint } from "../../zone/entities/snapshot.js";
import { zoneOf } from "../../zone/zone.js";
import type { Step } from "../contract/store.js";
import type { OwnedRecords } from "./owned-records.js";

/** Whether the store took a transaction. It waits through an outage, and rejects only if the shard ends. */
export type WriteOutcome = Promise<boolean>;

export interface Committed<R> {
  result: R;
  spawned: readonly ZoneEntity[];
  stored: WriteOutcome;
}

/** What one run of game code has done so far. */
class Draft {
  readonly entities = new Set<ZoneEntity>();
  readonly spawned: ZoneEntity[] = [];
  readonly steps: Step[] = [];
  readonly effects: ((stored: WriteOutcome) => void)[] = [];
  readonly undos: ((error: unknown) => void)[] = [];
  readonly stored: WriteOutcome;
  settle: (stored: WriteOutcome) => void = () => {};

  constructor(readonly despawnsWait: boolean) {
    this.stored = new Promise((resolve, reject) => {
      this.settle = resolve;
      this.undos.push(reject);
    });
    this.stored.catch(() => {});
  }

  absorb(inner: Draft): void {
    for (const entity of inner.entities) this.entities.add(entity);
    for (const entity of inner.spawned) this.spawned.push(entity);
    for (const step of inner.steps) this.steps.push(step);
    for (const effect of inner.effects) this.effects.push(effect);
    for (const undo of inner.undos) this.undos.push(undo);
    inner.settle(this.stored);
  }
}

/**
 * Runs game code and gathers what it changed, spawned, despawned and sent. That is stored as one transaction, or undone
 * if the code throws. A run inside another is stored with the outer one, and undone with it.
 */
export class Commit implements Effects {
  private draft: Draft | undefined;

  constructor(private readonly owned: OwnedRecords) {}

  get running(): boolean {
    return this.draft !== undefined;
  }

  /** `entities` are stored whatever the code does. With `despawnsWait`, what it despawns stays usable until it ends. */
  run<R>(entities: readonly ZoneEntity[], code: () => R, { despawnsWait = false } = {}): Committed<R> {
    const outer = this.draft;
    const draft = new Draft(despawnsWait);
    let result: R;
    this.draft = draft;
    try {
      for (const entity of entities) this.willWrite(entity);
      result = code();
    } catch (error) {
      this.draft = undefined;
      for (const undo of draft.undos.reverse()) undo(error);
      throw error;
    } finally {
      this.draft = outer;
    }
    if (outer) outer.absorb(draft);
    else this.write(draft);
    return { result, spawned: draft.spawned, stored: draft.stored };
  }

  /** Adds rows of the caller's own to the transaction of the code that is running. */
  store(...steps: Step[]): void {
    this.draft?.steps.push(...steps);
  }

  willWrite(entity: ZoneEntity): void {
    const { draft } = this;
    if (draft === undefined || draft.entities.has(entity)) return;
    draft.entities.add(entity);
    draft.undos.push(undoPoint(entity));
  }

  /** `stored` is given if the effect was held back. */
  later(effect: (stored?: WriteOutcome) => void): void {
    if (this.draft) this.draft.effects.push(effect);
    else effect();
  }

  start<R>(work: () => Promise<R>): Promise<R> {
    if (!this.draft) return work();
    const started = new Promise<R>((resolve, reject) => {
      this.later(() => resolve(work()));
      this.ifUndone(reject);
    });
    started.catch(() => {});
    return started;
  }

  ifUndone(undo: (error: unknown) => void): void {
    this.draft?.undos.push(undo);
  }

  async save(entities: readonly ZoneEntity[]): Promise<void> {
    for (const entity of entities) if (entity.isGhost || entity.isPlayer) entity.assertWritable();
    if (!this.draft) return this.owned.save(entities);
    return this.owned.confirmed(this.run(entities, () => {}).stored);
  }

  spawned(entity: ZoneEntity): void {
    if (entity.persistent) this.owned.own(entity, false);
    this.draft?.spawned.push(entity);
    this.draft?.entities.add(entity);
    this.ifUndone(() => this.despawn(entity));
  }

  despawn(entity: ZoneEntity): void {
    const zone = zoneOf(entity);
    if (this.draft?.despawnsWait) {
      this.later(() => this.despawn(entity));
    } else if (!entity.gone) {
      const { chunk } = entity;
      zone.remove(entity);
      const record = this.owned.despawned(entity);
      this.ifUndone(() => {
        zone.restore(entity, chunk);
        if (record) this.owned.restore(record);
      });
    }
  }

  private write(draft: Draft): void {
    for (const effect of draft.effects) effect(draft.stored);
    draft.settle(this.owned.write([...draft.entities], draft.steps));
  }
}
