import type { Area, Vec2, Vec3 } from "../game/geometry.js";
import { distanceBetween, Link, Polygon, type Spot, Surface, type Tile } from "./polygon.js";
import { intersection, overlap, type Scenery } from "./scenery.js";
import { type BakedTile, TILE_CELLS, TileGrid, WALL } from "./tile.js";
import type { Effort, TileStore } from "./tile-store.js";
import type { Visits } from "./visits.js";

/** The step to the next tile, for each side in the order of `across`. */
const SIDES = [
  { x: -1, z: 0 },
  { x: 0, z: 1 },
  { x: 1, z: 0 },
  { x: 0, z: -1 },
];
const OPEN_EDGES = [-1, -2, -3, -4];
/** Tiles to each side of a missing one that are asked for along with it, so that a search seldom waits twice. */
const LOOK_AHEAD = 1;
/** Past this many, all are dropped, to be made again as they are needed. */
const MOST_TILES = 250_000;

/** One zone's polygons, made tile by tile as searches come to them. */
export class NavMesh {
  readonly grid: TileGrid;
  /** The body's, or a cell for a body that is a point. */
  readonly radius: number;
  /** Rises whenever a way that was found may have become wrong. */
  version = 0;
  /** How many searches there have been, the one whose marks are on the polygons, and what one has left for the next. */
  searches = 0;
  lastSearch = 0;
  spareVisits: Visits | undefined;
  private readonly columns = new Map<number, Map<number, Tile>>();
  private count = 0;

  constructor(
    readonly scenery: Scenery,
    private readonly store: TileStore,
  ) {
    this.grid = new TileGrid(scenery.layout.walker.bodyRadius);
    this.radius = Math.max(scenery.layout.walker.bodyRadius, this.grid.cell);
    scenery.onChange((area) => this.forget(area));
  }

  /** Those whose bounds come within `reach` of a point; undefined while some are being baked. */
  polygonsNear({ x, z }: Vec2, reach: number, effort: Effort): Polygon[] | undefined {
    const { grid } = this;
    const found: Polygon[] = [];
    for (let column = grid.tileOf(x - reach); column <= grid.tileOf(x + reach); column++) {
      for (let row = grid.tileOf(z - reach); row <= grid.tileOf(z + reach); row++) {
        const tile = this.tileAt(column, row, effort);
        if (!tile) return undefined;
        const { polygons, bounds } = tile;
        effort.steps -= 1 + (polygons.length >> 4);
        for (let at = 0; at < bounds.length; at += 4) {
          if (x < bounds[at] - reach || x > bounds[at + 1] + reach) continue;
          if (z >= bounds[at + 2] - reach && z <= bounds[at + 3] + reach) found.push(polygons[at / 4]);
        }
      }
    }
    return found;
  }

  /** The nearest point of each polygon that is within `reach` of a point on a floor, nearest first. */
  spotsNear(point: Vec3, reach: number, effort: Effort): Spot[] | undefined {
    const distanceTo = (spot: Spot): number => distanceBetween(spot, point) + Math.abs(spot.y - point.y) / 2;
    return this.polygonsNear(point, reach, effort)
      ?.map((polygon) => polygon.nearestTo(point))
      .filter((spot) => {
        const distance = distanceBetween(spot, point);
        return distance <= reach && Math.abs(spot.y - point.y) <= spot.polygon.tile.tolerance + distance / 2;
      })
      .sort((a, b) => distanceTo(a) - distanceTo(b));
  }

  /** Undefined while a tile beyond it is being baked. */
  linksOf(polygon: Polygon, effort: Effort): Link[] | undefined {
    if (polygon.links) return polygon.links;
    const { tile, first, end } = polygon;
    const links: Link[] = [];
    for (let at = first; at < end; at += 2) {
      const beyond = tile.across[at >> 1];
      if (beyond === WALL) continue;
      const link = new Link(beyond < 0 ? polygon : tile.polygons[beyond], tile.corners, at, polygon.after(at));
      if (beyond >= 0) {
        links.push(link);
        continue;
      }
      const side = -1 - beyond;
      const neighbour = this.tileAt(tile.x + SIDES[side].x, tile.z + SIDES[side].z, effort);
      if (!neighbour) return undefined;
      for (const other of neighbour.polygons) linkAcross(polygon, link, side, other, links);
    }
    effort.steps -= (end - first) / 2;
    polygon.links = links.slice();
    return polygon.links;
  }

  private forget(area: Area): void {
    for (const column of this.columns.values()) {
      for (const { x, z } of column.values()) {
        if (!overlap(area, this.grid.surroundingsOf(x, z))) continue;
        column.delete(z);
        this.count--;
        this.version++;
        for (const side of SIDES) {
          for (const polygon of this.columns.get(x + side.x)?.get(z + side.z)?.polygons ?? [])
            polygon.links = undefined;
        }
      }
    }
  }

  /** Undefined while it is being baked. */
  tileAt(x: number, z: number, effort: Effort): Tile | undefined {
    const tile = this.columns.get(x)?.get(z) ?? this.load(x, z, effort);
    if (tile !== "asked") return tile === "baking" ? undefined : tile;
    for (let column = x - LOOK_AHEAD; column <= x + LOOK_AHEAD; column++) {
      for (let row = z - LOOK_AHEAD; row <= z + LOOK_AHEAD; row++) {
        if (effort.steps <= 0 || !this.store.hasTimeToSpare) return undefined;
        if (!this.columns.get(column)?.has(row)) this.load(column, row, effort);
      }
    }
    return undefined;
  }

  private load(x: number, z: number, effort: Effort): Tile | "asked" | "baking" {
    const { grid, scenery, columns } = this;
    const origin = { x: grid.lineAt(x, 0), z: grid.lineAt(z, 0) };
    const area = { min: origin, max: { x: grid.lineAt(x, TILE_CELLS), z: grid.lineAt(z, TILE_CELLS) } };
    const baked = overlap(area, scenery.layout.world) ? this.store.get(scenery, grid, x, z, effort) : "empty";
    if (baked === "asked" || baked === "baking") return baked;
    const climb = typeof baked === "object" ? baked.climb : scenery.layout.walker.stepHeight;
    const tolerance = climb + scenery.layout.walker.bodyHeight / 3;
    const tile: Tile = { x, z, tolerance, polygons: [], corners: [], across: [], bounds: [] };
    if (typeof baked === "object") tile.polygons = this.polygonsOf(tile, baked, origin);
    else if (baked === "open") {
      const { min, max } = intersection(area, scenery.layout.world);
      const corners = [min.x, min.z, min.x, max.z, max.x, max.z, max.x, min.z];
      tile.polygons = [new Polygon(tile, corners, OPEN_EDGES, scenery.layout.ground)];
    }
    // An array that has grown keeps room to spare.
    for (const numbers of ["corners", "across", "bounds"] as const) tile[numbers] = tile[numbers].slice();
    effort.steps -= 2 * tile.polygons.length;
    if (++this.count > MOST_TILES) {
      columns.clear();
      this.count = 1;
      this.version++;
    }
    columns.set(x, (columns.get(x) ?? new Map<number, Tile>()).set(z, tile));
    return tile;
  }

  private polygonsOf(tile: Tile, { outlines, surface }: BakedTile, origin: Vec2): Polygon[] {
    const polygons: Polygon[] = [];
    for (let at = 0, first = 0; at < outlines.length; ) {
      const count = outlines[at];
      const end = first + 9 * outlines[at + 1];
      const corners = new Array<number>(2 * count);
      const across = new Array<number>(count);
      at += 2;
      for (let corner = 0; corner < count; corner++) {
        corners[2 * corner] = this.grid.lineAt(tile.x, outlines[at++]);
        corners[2 * corner + 1] = this.grid.lineAt(tile.z, outlines[at++]);
        across[corner] = outlines[at++];
      }
      polygons.push(new Polygon(tile, corners, across, new Surface(surface, first, end, origin)));
      first = end;
    }
    return polygons;
  }
}

/** Adds the part of an edge on a tile's side that `other`, in the next tile, shares with it on the same floor. */
function linkAcross(polygon: Polygon, edge: Link, side: number, other: Polygon, links: Link[]): void {
  const { corners, across } = other.tile;
  const alongZ = side % 2 === 0;
  const [left, right] = alongZ ? [edge.leftZ, edge.rightZ] : [edge.leftX, edge.rightX];
  for (let at = other.first; at < other.end; at += 2) {
    if (across[at >> 1] !== -1 - ((side + 2) % 4)) continue;
    const a = corners[at + (alongZ ? 1 : 0)];
    const b = corners[other.after(at) + (alongZ ? 1 : 0)];
    const low = Math.max(Math.min(left, right), Math.min(a, b));
    const high = Math.min(Math.max(left, right), Math.max(a, b));
    if (low >= high) continue;
    const [x, z] = alongZ ? [edge.leftX, (low + high) / 2] : [(low + high) / 2, edge.leftZ];
    const rise = Math.abs(polygon.floor.heightAt(x, z) - other.floor.heightAt(x, z));
    if (rise > Math.max(polygon.tile.tolerance, other.tile.tolerance)) continue;
    const [from, to] = left < right ? [low, high] : [high, low];
    links.push(new Link(other, alongZ ? [x, from, x, to] : [from, z, to, z]));
  }
}
