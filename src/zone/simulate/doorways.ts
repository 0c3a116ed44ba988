import { closest } from "fastest-levenshtein";
import { describe, misfit } from "../../game/check.js";
import { NinegridError } from "../../game/errors.js";
import type { Doors } from "../../movement/level/doors.js";
import { LevelPhysics } from "../../movement/level/level-physics.js";
import { PIECE_FORMAT } from "../../movement/level/pieces.js";
import type { LevelNews } from "../../movement/level/streaming.js";
import { type EventNotice, eventNotice } from "../contract/notices.js";
import type { EntityZone, ZoneEntity } from "../entities/entity.js";
import type { EntityTable } from "../entities/entity-table.js";
import type { WithHost } from "../entities/host.js";

type DoorZone = Pick<EntityZone, "name" | "settings" | "physics" | "assertOpen"> &
  Pick<EntityTable, "entities"> &
  WithHost<"catalog" | "effects"> & {
    readonly doors: Doors;
    readonly viewers: Iterable<{ notify(notice: EventNotice): void }>;
    /** Stores the change, and tells whoever else runs this zone. */
    keepDoor(name: string, solid: boolean): void;
  };

/** What follows in one zone when a door opens or shuts: bodies make way, and clients that predict are told. */
export class Doorways {
  /** Since the last tick. An undone change is in them too, and then does nothing. */
  private readonly names = new Set<string>();
  private readonly parts = new Set<number>();

  constructor(private readonly zone: DoorZone) {
    zone.doors.onChange(({ name, parts }) => {
      this.names.add(name);
      for (const part of parts) this.parts.add(part);
    });
  }

  setSolid(name: string, solid: boolean): void {
    const { zone } = this;
    const { doors } = zone;
    zone.assertOpen();
    if (typeof solid !== "boolean") throw misfit("setSolid's second argument", "true or false", solid);
    if (!doors.collider.doors.has(name)) {
      const names = [...doors.collider.doors.keys()];
      const hint =
        names.length > 0
          ? `The nearest name is ${describe(closest(String(name), names))}.`
          : "Nothing solid there has a name.";
      throw new NinegridError(
        "not_found",
        `The zone ${zone.name} has no obstacle, node or object ${describe(name)}. ${hint}`,
      );
    }
    if (solid !== doors.open.has(name)) return;
    doors.set(name, solid);
    zone.host.effects.ifUndone(() => doors.set(name, !solid));
    zone.keepDoor(name, solid);
  }

  /** After each welcome: how this zone is walked, unless that is over ground and boxes alone. */
  greet({ viewer }: ZoneEntity): void {
    const { physics, doors, settings } = this.zone;
    if (!(physics instanceof LevelPhysics)) return;
    const { stepHeight, bodyHeight } = settings.movement;
    const walking = { level: levelIdOf(doors), stepHeight, bodyHeight, holes: settings.holes };
    viewer?.notify(this.news({ walking, open: doors.openParts, shut: [] }));
  }

  run(): void {
    const { physics, doors, entities, viewers } = this.zone;
    if (this.names.size === 0 || !(physics instanceof LevelPhysics)) return;
    for (const name of this.names) {
      for (const entity of entities.values()) {
        if (!entity.isGhost && physics.makeWay(entity.body, name)) entity.shoved();
      }
    }
    const parts = [...this.parts];
    const notice = this.news({
      open: parts.filter((part) => doors.isOpen(part)),
      shut: parts.filter((part) => !doors.isOpen(part)),
    });
    for (const viewer of viewers) viewer.notify(notice);
    this.names.clear();
    this.parts.clear();
  }

  private news(news: Omit<LevelNews, "zone">): EventNotice {
    const { name, host } = this.zone;
    return eventNotice(host.catalog, "$level", { json: JSON.stringify({ zone: name, ...news }) });
  }
}

export function levelIdOf({ collider }: Doors): string {
  return `${PIECE_FORMAT}.${collider.hash}`;
}
