import type { Vec2 } from "../game/geometry.js";
import type { NavMesh } from "./nav-mesh.js";
import { distanceBetween, Link, type Polygon, SLACK, type Spot, sideOf } from "./polygon.js";
import type { Effort } from "./tile-store.js";

/** A line through a corner may turn about it from polygon to polygon, but not for ever. */
const MOST_TURNS = 16;
/** Cells by which a path swings wide of a corner, since the navmesh may come this much too near a wall. */
const BERTH = 1.5;

/** The points at which a taut string from start to end bends, with both of those. */
export function cornersOf(mesh: NavMesh, start: Spot, links: Link[], end: Spot, effort: Effort): Spot[] {
  effort.steps -= links.length;
  const last = new Link(end.polygon, [end.x, end.z], 0, 0);
  return widened(mesh, shortened(mesh, [...pulledTaut(start, [...links, last]), end], effort), effort);
}

/** Narrows a funnel through the links. Where one of its sides crosses the other, the string bends. */
function pulledTaut(start: Spot, links: readonly Link[]): Spot[] {
  const corners = [start];
  let { x, z } = start;
  let left = -1;
  let right = -1;
  for (let at = 0; at < links.length; at++) {
    const { leftX, leftZ, rightX, rightZ } = links[at];
    // A link that the string starts on, or ends on, constrains nothing.
    if (at < links.length - 1 && sideOf(leftX, leftZ, rightX, rightZ, x, z) > -SLACK && left < 0) {
      if ((leftX - x) * (rightX - x) + (leftZ - z) * (rightZ - z) <= SLACK) continue;
    }
    if (left < 0) {
      left = right = at;
      continue;
    }
    const onLeft = links[left];
    const onRight = links[right];
    const bendsLeft = sideOf(x, z, onLeft.leftX, onLeft.leftZ, rightX, rightZ) > SLACK;
    if (bendsLeft || sideOf(x, z, onRight.rightX, onRight.rightZ, leftX, leftZ) < -SLACK) {
      x = bendsLeft ? onLeft.leftX : onRight.rightX;
      z = bendsLeft ? onLeft.leftZ : onRight.rightZ;
      at = bendsLeft ? left : right;
      corners.push(links[at].to.spotAt(x, z));
      left = right = -1;
      continue;
    }
    if (sideOf(x, z, onLeft.leftX, onLeft.leftZ, leftX, leftZ) <= 0) left = at;
    if (sideOf(x, z, onRight.rightX, onRight.rightZ, rightX, rightZ) >= 0) right = at;
  }
  return corners;
}

/** The search's polygons can make the string bend where no wall is, but only on the side of a tile. */
function shortened(mesh: NavMesh, corners: readonly Spot[], effort: Effort): Spot[] {
  const isOnSide = ({ x, z }: Spot): boolean => mesh.grid.isSide(x) || mesh.grid.isSide(z);
  const kept: Spot[] = [];
  for (const corner of corners) {
    while (kept.length > 1 && isOnSide(kept[kept.length - 1])) {
      const { y, polygon } = walkStraight(mesh, kept[kept.length - 2], corner, effort) ?? {};
      if (!polygon || Math.abs((y ?? 0) - corner.y) > polygon.tile.tolerance) break;
      kept.pop();
    }
    kept.push(corner);
  }
  return kept;
}

/** Moves each bend away from its wall, where there is room for that. */
function widened(mesh: NavMesh, corners: Spot[], effort: Effort): Spot[] {
  for (let at = 1; at < corners.length - 1; at++) {
    const before = corners[at - 1];
    const corner = corners[at];
    const after = corners[at + 1];
    const back = distanceBetween(before, corner);
    const on = distanceBetween(corner, after);
    const outX = (corner.x - before.x) / back + (corner.x - after.x) / on;
    const outZ = (corner.z - before.z) / back + (corner.z - after.z) / on;
    const scale = (BERTH * mesh.grid.cell) / Math.sqrt(outX * outX + outZ * outZ);
    if (!Number.isFinite(scale)) continue;
    for (const share of [scale, scale / 2]) {
      const wide = walkStraight(mesh, before, { x: corner.x + outX * share, z: corner.z + outZ * share }, effort);
      if (!wide || !walkStraight(mesh, wide, after, effort)) continue;
      corners[at] = wide;
      break;
    }
  }
  return corners;
}

/** Where a straight walk ends, or undefined if it would leave the navmesh. */
export function walkStraight(mesh: NavMesh, from: Spot, { x, z }: Vec2, effort: Effort): Spot | undefined {
  let polygon: Polygon = from.polygon;
  let reached = -Infinity;
  for (let turns = 0; turns < MOST_TURNS; turns++) {
    effort.steps--;
    if (polygon.contains(x, z)) return polygon.spotAt(x, z);
    let exit: Link | undefined;
    for (const link of mesh.linksOf(polygon, effort) ?? []) {
      const { leftX, leftZ, rightX, rightZ } = link;
      if (sideOf(from.x, from.z, x, z, leftX, leftZ) < -SLACK || sideOf(from.x, from.z, x, z, rightX, rightZ) > SLACK)
        continue;
      if (sideOf(leftX, leftZ, rightX, rightZ, x, z) <= SLACK) continue;
      exit = link;
      break;
    }
    if (!exit) return undefined;
    const progress = (exit.leftX + exit.rightX) * (x - from.x) + (exit.leftZ + exit.rightZ) * (z - from.z);
    if (progress > reached) [reached, turns] = [progress, 0];
    polygon = exit.to;
  }
  return undefined;
}
