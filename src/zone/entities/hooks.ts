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
    private readonly host: Pick<HostServices, "catalog" | "counters" | "log" | "now">,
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

  message(entity: ZoneEntity, { name, args, from }: Omit<Letter, "kind">): void {
    const message = this.host.catalog.messages.find(name);
    if (!message) return;
    const values = message.shape.toObject(message.shape.fromStored(args).values);
    this.run(`messages.${name}`, (logic, world) =>
      this.actingAs(entity, () => logic.messages?.[name]?.(world, publicEntity(entity), values, { from })),
    );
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
