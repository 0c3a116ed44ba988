import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { Effects } from "../../zone/entities/host.js";
import { undoPoint } from "../../zone/entities/snapshot.js";
import { zoneOf } from "../../zone/zone.js";
import type { Step } from "../contract/store.js";
import type { Journal } from "../journal/journal.js";
import type { OwnedRecords } from "./owned-records.js";

/** Whether the store took a transaction. It waits through an outage, and rejects only if the shard ends. */
export type WriteOutcome = Promise<boolean>;

export interface Committed<R> {
  result: R;
  spawned: readonly ZoneEntity[];
  stored: WriteOutcome;
}

/** Enough turns of the microtask queue for a promise to reject that waits for nothing outside the process. */
const BRIEF_WAIT_TURNS = 32;

/** What one run of game code has done so far. */
class Draft {
  readonly entities = new Set<ZoneEntity>();
  readonly spawned: ZoneEntity[] = [];
  readonly steps: Step[] = [];
  readonly riders: { steps: Step[]; settle(applied: WriteOutcome): void }[] = [];
  readonly effects: ((stored: WriteOutcome) => void)[] = [];
  readonly undos: ((error: unknown) => void)[] = [];
  /** What runs inside it have thrown. */
  readonly errors: unknown[] = [];
  /** While it was undecided, something was done outside it. That may have been its own code, after an await. */
  overtaken = false;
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
    for (const rider of inner.riders) this.riders.push(rider);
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
  /** Async handlers that have just returned, and may yet turn out to have thrown. */
  private readonly undecided = new Set<Draft>();

  constructor(
    private readonly owned: OwnedRecords,
    private readonly journal: Pick<Journal, "commit">,
  ) {}

  /** The innermost run, if there is one, to tell it from another. */
  get running(): object | undefined {
    return this.draft;
  }

  /** A checkpoint now would store changes without what they sent. This ends before any timer or socket is served. */
  get deciding(): boolean {
    return this.undecided.size > 0;
  }

  /** `entities` are stored whatever the code does. With `despawnsWait`, what it despawns stays usable until it ends. */
  run<R>(entities: readonly ZoneEntity[], code: () => R, { despawnsWait = false } = {}): Committed<R> {
    this.noteDeed();
    const draft = new Draft(despawnsWait);
    const result = this.gather(draft, entities, code);
    if (this.draft) this.draft.absorb(draft);
    else this.write(draft);
    return { result, spawned: draft.spawned, stored: draft.stored };
  }

  /**
   * Like `run`, for code that may be async: a promise that rejects without waiting for anything counts as a throw.
   * It stands if it may have done something that no undo reaches, since each new try would do that again.
   */
  async runHandler<R>(entities: readonly ZoneEntity[], code: () => R): Promise<Committed<R>> {
    const draft = new Draft(false);
    const result = this.gather(draft, entities, code);
    this.undecided.add(draft);
    let threwAtOnce = false;
    try {
      if (result instanceof Promise) {
        // Of promises that have settled, a race takes the first.
        threwAtOnce = true;
        await Promise.race([result, undefined]);
        threwAtOnce = false;
        await Promise.race([result, briefWait()]);
      }
    } catch (error) {
      const isCovered = threwAtOnce || !draft.overtaken || draft.errors.includes(error);
      if (isCovered && entities.every(({ gone, isGhost }) => !gone && !isGhost) && this.undecided.delete(draft)) {
        this.undo(draft, error);
        throw error;
      }
    }
    if (this.undecided.delete(draft)) this.write(draft);
    return { result, spawned: draft.spawned, stored: draft.stored };
  }

  /** Adds rows of the caller's own to the transaction of the code that is running. */
  store(...steps: Step[]): void {
    this.draft?.steps.push(...steps);
  }

  /** Likewise, for steps whose conditions may fail without failing the rest. Resolves to whether they held. */
  storeIfAble(steps: Step[]): WriteOutcome {
    return new Promise((settle, reject) => {
      this.draft?.riders.push({ steps, settle });
      this.ifUndone(reject);
    });
  }

  willWrite(entity: ZoneEntity): void {
    if (this.undecided.size > 0) this.decideFor(entity);
    const { draft } = this;
    if (draft === undefined || draft.entities.has(entity)) return;
    draft.entities.add(entity);
    draft.undos.push(undoPoint(entity));
  }

  /** `stored` is given if the effect was held back. */
  later(effect: (stored?: WriteOutcome) => void): void {
    this.noteDeed();
    if (this.draft) this.draft.effects.push(effect);
    else effect();
  }

  start<R>(work: () => Promise<R>): Promise<R> {
    this.noteDeed();
    if (!this.draft) return work();
    const started = new Promise<R>((resolve, reject) => {
      this.later(() => resolve(work()));
      this.ifUndone(reject);
    });
    started.catch(() => {});
    return started;
  }

  ifUndone(undo: (error: unknown) => void): void {
    this.noteDeed();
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

  private gather<R>(draft: Draft, entities: readonly ZoneEntity[], code: () => R): R {
    try {
      return this.within(draft, () => {
        for (const entity of entities) this.willWrite(entity);
        return code();
      });
    } catch (error) {
      this.draft?.errors.push(error);
      this.undo(draft, error);
      throw error;
    }
  }

  private noteDeed(): void {
    if (this.undecided.size > 0 && !this.draft) for (const draft of this.undecided) draft.overtaken = true;
  }

  private within<R>(draft: Draft | undefined, work: () => R): R {
    const outer = this.draft;
    this.draft = draft;
    try {
      return work();
    } finally {
      this.draft = outer;
    }
  }

  /** An undo would take the coming write along, so a handler that changed the entity stands. */
  private decideFor(entity: ZoneEntity): void {
    this.noteDeed();
    for (const draft of this.undecided)
      if (draft.entities.has(entity) && this.undecided.delete(draft)) this.write(draft);
  }

  private undo(draft: Draft, error: unknown): void {
    this.within(undefined, () => {
      for (const undo of draft.undos.reverse()) undo(error);
    });
  }

  private write(draft: Draft): void {
    this.within(undefined, () => {
      for (const effect of draft.effects) effect(draft.stored);
    });
    const addRiders = (): void => {
      for (const { steps, settle } of draft.riders) settle(this.journal.commit(steps, true));
    };
    draft.settle(this.owned.write([...draft.entities], draft.steps, addRiders));
  }
}

async function briefWait(): Promise<void> {
  for (let turn = 0; turn < BRIEF_WAIT_TURNS; turn++) await undefined;
}
