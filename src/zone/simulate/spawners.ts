import { z } from "zod";
import { checkOptions, invalid } from "../../game/check.js";
import { NinegridError } from "../../game/errors.js";
import { fromStored } from "../../game/from-stored.js";
import type { Area } from "../../game/geometry.js";
import type { SpawnerOptions } from "../contract/api.js";
import { checkPlace, finite, label } from "../contract/checks.js";
import type { TickState } from "../contract/tick-state.js";
import type { ZoneEntity } from "../entities/entity.js";
import type { EntityTable } from "../entities/entity-table.js";
import type { Hooks } from "../entities/hooks.js";
import type { WithHost } from "../entities/host.js";
import { named } from "../entities/stored.js";
import type { Paths } from "./paths.js";

const OPTIONS = ["type", "position", "radius", "count", "respawnSeconds", "state"];
const MOST_CREATURES = 10_000;

/** A spawner as it is stored with the region or room that declared it. */
export const spawnerSchema = z.looseObject({
  key: z.string(),
  type: z.string(),
  position: z.object({ x: z.number(), y: z.number().optional(), z: z.number() }),
  radius: z.number(),
  count: z.int(),
  respawnSeconds: z.number(),
  state: named,
});
export type Spawner = z.infer<typeof spawnerSchema>;

interface SpawnerZone extends TickState, Pick<EntityTable, "entities" | "resolve">, WithHost<"catalog" | "effects"> {
  readonly name: string;
  readonly hooks: Pick<Hooks, "run">;
  readonly paths: Pick<Paths, "randomPoint" | "onFloor">;
}

/** Hears what `populate` declares, and makes creatures. It counts them only in a room, which has all its own. */
export class Spawners {
  #declared: Map<string, Spawner> | undefined;
  /** For each of a room's spawners, the world times at which its missing creatures are due. */
  #dues = new Map<Spawner, number[]>();

  constructor(private readonly zone: SpawnerZone) {}

  /** Runs the game's `populate`. Returns whether it ran to its end, and the spawners that it declared. */
  populate(area: Area, isNew: boolean): { ran: boolean; spawners: Spawner[] } {
    const declared = new Map<string, Spawner>();
    this.#declared = declared;
    const ran = this.zone.hooks.run("populate", (logic, world) => logic.populate?.(world, area, { isNew }));
    this.#declared = undefined;
    return { ran, spawners: [...declared.values()] };
  }

  declare(key: string, options: SpawnerOptions<string, unknown>): void {
    const declared = this.#declared;
    if (!declared) throw new NinegridError("forbidden", "world.spawner works only while populate is running.");
    label("A spawner's key", key);
    checkOptions("spawner", options, OPTIONS);
    const { type, position, radius = 0, count = 1, respawnSeconds = 0, state = {} } = options;
    if (type === "player") throw invalid("Players are made by logging in, not by a spawner.");
    const { shape } = this.zone.host.catalog.entities.get(type);
    checkPlace("spawner's position", position);
    if (!Number.isInteger(count) || count < 0 || count > MOST_CREATURES) {
      throw invalid(`spawner's count must be a whole number from 0 to ${MOST_CREATURES}, got ${String(count)}.`);
    }
    const earlier = declared.get(key);
    this.zone.host.effects.ifUndone(() => (earlier ? declared.set(key, earlier) : declared.delete(key)));
    declared.set(key, {
      key,
      type,
      position: { x: position.x, y: position.y, z: position.z },
      radius: finite("spawner's radius", radius, 0),
      count,
      respawnSeconds: finite("spawner's respawnSeconds", respawnSeconds, 0),
      state: shape.toStored(shape.check(state)),
    });
  }

  /** Undefined if it must be tried again later, as while the navmesh there is being baked. */
  spawn({ key, type, position, radius, state }: Spawner, slot: number): ZoneEntity | undefined {
    const { zone } = this;
    let creature: ZoneEntity | undefined;
    zone.hooks.run("spawner", (_, world) => {
      const point = radius > 0 ? zone.paths.randomPoint(position, radius, false) : "none";
      if (!point) return;
      const { shape } = zone.host.catalog.entities.get(type);
      const values = shape.toObject(fromStored(shape, state).values);
      creature = zone.resolve(world.spawn(type, { position: point === "none" ? position : point, state: values }));
      const { x, y, z } = zone.paths.onFloor(position);
      creature?.store({ spawner: { zone: zone.name, key, slot, position: [x, y, z] } });
    });
    return creature;
  }

  /** For a room. Those that are missing now come at once if it was just populated, and otherwise in their time. */
  keep(spawners: readonly Spawner[], populated: boolean): void {
    const { time } = this.zone;
    this.#dues = new Map(spawners.map((spawner) => [spawner, populated ? Array(spawner.count).fill(time) : []]));
    if (populated) this.run();
  }

  run(): void {
    if (this.#dues.size === 0) return;
    const { name, entities, time } = this.zone;
    const alive = new Map<string, number>();
    for (const { stored } of entities.values()) {
      if (stored.spawner?.zone === name) alive.set(stored.spawner.key, (alive.get(stored.spawner.key) ?? 0) + 1);
    }
    for (const [spawner, dues] of this.#dues) {
      const missing = Math.max(0, spawner.count - (alive.get(spawner.key) ?? 0));
      while (dues.length < missing) dues.push(time + spawner.respawnSeconds * 1000);
      dues.length = missing;
      while (dues[0] <= time && this.spawn(spawner, 0)) dues.shift();
    }
  }
}
