import { within } from "../../aoi/chunk-grid.js";
import { SetMap } from "../../base/set-map.js";
import type { TickState } from "../contract/tick-state.js";
import type { ZoneEntity } from "./entity.js";
import type { Hooks } from "./hooks.js";

interface SightZone extends TickState {
  readonly hooks: Pick<Hooks, "visibleTo">;
  readonly roster: { review(entity: ZoneEntity): void };
}

/** The rules of who sees whom beyond the plain nine-grid, and the indexes that keep them cheap. */
export class Sight {
  readonly owned = new SetMap<number, ZoneEntity>();
  readonly groups = new SetMap<string, ZoneEntity>();
  private readonly shownTo = new SetMap<number, ZoneEntity>();
  private readonly everywhere = new Set<ZoneEntity>();

  constructor(private readonly zone: SightZone) {}

  /** Whether someone may see the entity from outside its nine-grid. */
  static reachesFar(entity: ZoneEntity): boolean {
    if (entity.visibility === "everywhere" || (entity.ownerId !== 0 && !entity.isPlayer)) return true;
    return hasTrue(entity.overrides) || hasTrue(entity.memberships);
  }

  /** Runs a change to an entity's owner, visibility, overrides or groups. */
  update(entity: ZoneEntity, change: () => void): void {
    const placed = entity.chunk !== undefined;
    if (placed) this.remove(entity);
    change();
    entity.changeTraits();
    if (!placed) return;
    this.add(entity);
    this.zone.roster.review(entity);
  }

  add(entity: ZoneEntity): void {
    if (entity.visibility === "everywhere") this.everywhere.add(entity);
    if (entity.visibility === "ruled" || entity.overrides) entity.chunk?.ruled.add(entity);
    if (entity.ownerId !== 0 && !entity.isPlayer) this.owned.add(entity.ownerId, entity);
    for (const [viewer, visible] of entity.overrides ?? []) if (visible) this.shownTo.add(viewer, entity);
    for (const group of entity.memberships?.keys() ?? []) this.groups.add(group, entity);
  }

  remove(entity: ZoneEntity): void {
    this.everywhere.delete(entity);
    entity.chunk?.ruled.delete(entity);
    this.owned.delete(entity.ownerId, entity);
    for (const viewer of entity.overrides?.keys() ?? []) this.shownTo.delete(viewer, entity);
    for (const group of entity.memberships?.keys() ?? []) this.groups.delete(group, entity);
  }

  /** The entities that a player may see wherever they are, or undefined if there are none. */
  distantFor(player: ZoneEntity): ZoneEntity[] | undefined {
    const owned = this.owned.get(player.id);
    const shown = this.shownTo.get(player.id);
    if (!owned && !shown && this.everywhere.size === 0 && !hasTrue(player.memberships)) return undefined;
    const distant = [...this.everywhere, ...(owned ?? []), ...(shown ?? [])];
    for (const [group, seeEachOther] of player.memberships ?? []) {
      if (seeEachOther) for (const member of this.groups.get(group) ?? []) distant.push(member);
    }
    return distant;
  }

  sees(player: ZoneEntity, entity: ZoneEntity): boolean {
    return this.wants(player, entity, within(entity.chunk, player.chunk, this.zone.settings.aoi.radius));
  }

  wants(player: ZoneEntity, entity: ZoneEntity, inGrid: boolean): boolean {
    if (entity.chunk === undefined) return false;
    if (entity.ownerId === player.id) return true;
    const override = entity.overrides?.get(player.id);
    if (override !== undefined) return override;
    if (entity.visibility === "everywhere" || seeEachOther(player, entity)) return true;
    return inGrid && (entity.visibility === "nearby" || this.zone.hooks.visibleTo(entity, player));
  }
}

function hasTrue(map: Map<unknown, boolean> | undefined): boolean {
  if (map) for (const value of map.values()) if (value) return true;
  return false;
}

function seeEachOther(a: ZoneEntity, b: ZoneEntity): boolean {
  if (!a.memberships || !b.memberships) return false;
  for (const [group, sighted] of a.memberships) if (sighted && b.memberships.get(group)) return true;
  return false;
}
