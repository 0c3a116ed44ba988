import { SetMap } from "../../base/set-map.js";
import { NinegridError } from "../../game/errors.js";
import type { TickState } from "../contract/tick-state.js";
import type { ZoneEntity } from "./entity.js";
import type { Hooks } from "./hooks.js";
import type { WithHost } from "./host.js";
import type { Timer } from "./stored.js";

const MOST_PER_ENTITY = 256;
/** A timer that is due, but that only another build can run, is looked at this often. */
const LOOK_AGAIN_MS = 10_000;

/** Timers live on their entity. This only remembers on which tick to look at whom. */
export class Timers {
  private readonly due = new SetMap<number, ZoneEntity>();
  private readonly dueAt = new Map<ZoneEntity, number>();
  private firedTo: number;

  constructor(
    private readonly zone: TickState &
      WithHost<"catalog"> & { readonly hooks: Pick<Hooks, "message" | "understands" | "warn"> },
  ) {
    this.firedTo = zone.tick;
  }

  start(entity: ZoneEntity, seconds: number, name: string, args: unknown, key: string): void {
    const { shape } = this.zone.host.catalog.messages.get(name);
    const timer = { at: this.zone.time + seconds * 1000, name, args: shape.toStored(shape.check(args)), key };
    const others = (entity.stored.timers ?? []).filter((other) => key === "" || other.key !== key);
    if (others.length >= MOST_PER_ENTITY) {
      throw new NinegridError("limit_reached", `${entity.type} ${entity.id} already has ${MOST_PER_ENTITY} timers.`);
    }
    this.set(entity, [...others, timer].sort(byTime));
  }

  cancel(entity: ZoneEntity, key: string): void {
    this.set(entity, entity.stored.timers?.filter((timer) => timer.key !== key) ?? []);
  }

  /** Files the entity under its first timer, or nowhere if it has none or is no longer run here. */
  review(entity: ZoneEntity, at = entity.stored.timers?.[0].at): void {
    const filed = this.dueAt.get(entity);
    if (filed !== undefined) this.due.delete(filed, entity);
    this.dueAt.delete(entity);
    if (at === undefined || entity.chunk === undefined || entity.isGhost) return;
    const tick = Math.max(this.firedTo + 1, Math.ceil(at / this.zone.settings.tickMs));
    this.due.add(tick, entity);
    this.dueAt.set(entity, tick);
  }

  fire(): void {
    const { tick, time, hooks } = this.zone;
    const ticks = tick === this.firedTo + 1 ? [tick] : [...this.due.keys()].filter((due) => due <= tick);
    this.firedTo = tick;
    for (const entity of ticks.flatMap((due) => [...this.due.take(due)])) {
      for (const timer of entity.stored.timers?.filter(({ at }) => at <= time) ?? []) {
        // An earlier handler may have cancelled this timer or despawned the entity.
        if (entity.gone || !entity.stored.timers?.includes(timer) || !hooks.understands(timer)) continue;
        this.set(
          entity,
          entity.stored.timers.filter((other) => other !== timer),
        );
        hooks.message(entity, { name: timer.name, args: timer.args, from: entity.id });
      }
      const { timers } = entity.stored;
      if (!timers || timers[0].at > time) continue;
      if (!hooks.understands(timers[0]))
        hooks.warn(`A timer for ${timers[0].name} waits for a build that declares its values`);
      const next = timers.find((timer) => timer.at > time || hooks.understands(timer));
      this.review(entity, Math.min(next?.at ?? Number.POSITIVE_INFINITY, time + LOOK_AGAIN_MS));
    }
  }

  private set(entity: ZoneEntity, timers: Timer[]): void {
    entity.store({ timers: timers.length > 0 ? timers : undefined });
    this.review(entity);
  }
}

const byTime = (a: Timer, b: Timer): number => a.at - b.at;
