import type { Vec2 } from "../game/geometry.js";
import type { Body } from "../game/motion.js";
import { walkStraight } from "./corners.js";
import type { NavMesh } from "./nav-mesh.js";
import type { Spot } from "./polygon.js";
import type { Effort } from "./tile-store.js";
import { Whereabouts } from "./whereabouts.js";

/** Shares of the distance that counts as arrived, in the order in which they fill. */
const CIRCLES = [0.95, 0.65, 0.35];
const PLACES_PER_CIRCLE = 24;
/** Bounds the cost of a mob. Beyond it, places are shared. */
const MOST_MEMBERS = 96;

export interface Chaser {
  /** Where it stands or means to, from the target; undefined once it has no part in this ring. */
  placeIn(ring: Ring): Vec2 | undefined;
}

/** The places that chasers take round one target. */
export class Ring {
  private static readonly rings = new WeakMap<object, Ring>();
  readonly whereabouts = new Whereabouts();
  private readonly members = new Set<Chaser>();

  private constructor(readonly target: Body) {}

  /** `target` is the body itself, which moves. */
  static around(target: Body): Ring {
    const ring = Ring.rings.get(target) ?? new Ring(target);
    Ring.rings.set(target, ring);
    return ring;
  }

  join(chaser: Chaser): void {
    if (this.members.size < MOST_MEMBERS) this.members.add(chaser);
  }

  isFree(chaser: Chaser, place: Vec2, spacing: number): boolean {
    return roomAt(place.x, place.z, this.placesBut(chaser), spacing) === spacing;
  }

  /** The free place that is the least turn from `wish`, or else the least crowded, in a straight line from both. */
  choose(
    chaser: Chaser,
    wish: Vec2,
    within: number,
    from: Spot,
    goal: Spot,
    mesh: NavMesh,
    effort: Effort,
  ): Vec2 | undefined {
    const spacing = 2 * mesh.radius;
    const taken = this.placesBut(chaser);
    const bearing = Math.atan2(wish.z, wish.x);
    let best: Vec2 | undefined;
    let most = -1;
    for (const share of CIRCLES) {
      for (let turn = 0; turn < PLACES_PER_CIRCLE && most < spacing; turn++) {
        const angle = bearing + ((turn % 2 === 0 ? turn : -turn - 1) * Math.PI) / PLACES_PER_CIRCLE;
        const x = share * within * Math.cos(angle);
        const z = share * within * Math.sin(angle);
        const room = roomAt(x, z, taken, spacing);
        if (room <= most) continue;
        const point = { x: goal.x + x, z: goal.z + z };
        if (!walkStraight(mesh, goal, point, effort) || !walkStraight(mesh, from, point, effort)) continue;
        best = { x, z };
        most = room;
      }
    }
    return best;
  }

  private placesBut(chaser: Chaser): Vec2[] {
    const places: Vec2[] = [];
    for (const member of this.members) {
      const place = member.placeIn(this);
      if (!place) this.members.delete(member);
      else if (member !== chaser) places.push(place);
    }
    return places;
  }
}

function roomAt(x: number, z: number, taken: readonly Vec2[], enough: number): number {
  let room = Infinity;
  for (const place of taken) room = Math.min(room, (place.x - x) * (place.x - x) + (place.z - z) * (place.z - z));
  return room < enough * enough ? Math.sqrt(room) : enough;
}
