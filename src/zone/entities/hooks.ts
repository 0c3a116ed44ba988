import { dropsAny, fromStored } from "../../game/from-stored.js";
import type { AnyEntity, Player, World } from "../contract/api.js";
import type { Letter } from "../contract/letter.js";
import type { ZoneLogic } from "../contract/logic.js";
import { synchronous } from "../contract/synchronous.js";
import type { ZoneEntity } from "./entity.js";
import type { HostServices } from "./host.js";

/** A hook that fails on every tick is logged this often, with a count. */
const LOG_EVERY_MS = 1000;

export const publicEntity = (entity: ZoneEntity): AnyEntity => entity.exposed as AnyEntity;
export const publicPlayer = (entity: ZoneEntity): Player => entity.exposed as Player;

/** Calls the game's code so that nothing it throws can reach the tick. */
export class Hooks {
  /** The entity whose command or message is running, up to its first await. It is the default sender of a tell. */
  actor = 0;
  private readonly logged = new Map<string, { at: number; since: number }>();

  constructor(
    private readonly host: Pick<HostServices, "builds" | "catalog" | "counters" | "log" | "now">,
    readonly logic: ZoneLogic,
    readonly world: World,
  ) {}

  /** Returns false if the hook threw. */
  run(name: string, hook: (logic: ZoneLogic, world: World) => unknown): boolean {
    try {
      const result = hook(this.logic, this.world);
      if (result instanceof Promise) result.catch((error) => this.failed(name, error));
      return true;
    } catch (error) {
      this.failed(name, error);
      return false;
    }
  }

  actingAs<R>(entity: ZoneEntity, hook: () => R): R {
    const outer = this.actor;
    this.actor = entity.id;
    try {
      return hook();
    } finally {
      this.actor = outer;
    }
  }

  /** A rule that throws hides, so that a fault never gives a hidden entity away. */
  visibleTo(entity: ZoneEntity, player: ZoneEntity): boolean {
    try {
      const verdict = this.logic.visibleTo?.(this.world, publicEntity(entity), publicPlayer(player));
      return synchronous("visibleTo", verdict) === true;
    } catch (error) {
      this.failed("visibleTo", error);
      return false;
    }
  }

  /** Runs `transferred`, also for an entity that was stored on its way here. */
  transferred(entity: ZoneEntity, from = entity.stored.arrivingFrom): void {
    if (entity.stored.arrivingFrom) entity.store({ arrivingFrom: undefined });
    if (from) this.run("transferred", (logic, world) => logic.transferred?.(world, publicEntity(entity), { from }));
  }

  message(entity: ZoneEntity, letter: Omit<Letter, "kind">): void {
    const handler = this.handlerOf(entity, letter);
    if (handler) this.run(`messages.${letter.name}`, handler);
  }

  /** Undefined if this zone has none. What it throws is the caller's to catch. */
  handlerOf(entity: ZoneEntity, { name, args, from }: Omit<Letter, "kind">): (() => unknown) | undefined {
    const { messages } = this.logic;
    const shape = this.host.catalog.messages.find(name)?.shape;
    if (!shape || !messages?.[name]) return undefined;
    const values = shape.toObject(fromStored(shape, args).values);
    return () => this.actingAs(entity, () => messages[name]?.(this.world, publicEntity(entity), values, { from }));
  }

  /** Whether a stored message can run on this build without losing a value. */
  understands({ name, args }: Pick<Letter, "name" | "args">): boolean {
    const shape = this.host.catalog.messages.find(name)?.shape;
    if (!shape) return false;
    const { values, misfits } = fromStored(shape, args);
    return misfits.length === 0 && !(this.host.builds.superseded && dropsAny(shape, args, values));
  }

  failed(hook: string, error: unknown): void {
    this.host.counters.hookFailures++;
    this.log("error", `The ${hook} hook failed`, { hook, err: error });
  }

  warn(message: string): void {
    this.log("warn", message, {});
  }

  private log(level: "warn" | "error", message: string, fields: object): void {
    const now = this.host.now();
    const earlier = this.logged.get(message);
    if (earlier && now - earlier.at < LOG_EVERY_MS) {
      earlier.since++;
      return;
    }
    this.logged.set(message, { at: now, since: 0 });
    this.host.log[level]({ ...fields, zone: this.world.zone, times: 1 + (earlier?.since ?? 0) }, message);
  }
}
