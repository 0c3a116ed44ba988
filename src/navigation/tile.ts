import type { Area } from "../game/geometry.js";

/** Cells along a tile's side. */
export const TILE_CELLS = 128;
/** Four cells erode nearly a radius, and rounding walls out to whole cells does the rest. A gap of 2.5 radii stays open. */
const CELL_PER_RADIUS = 0.23;
/** Cells. Recast drops a lone cell in a tile's corner, so no corner lies at zero, where a doorway may well be. */
const SHIFT = 37.5;
const SMALLEST_CELL = 0.04;
/** Recast needs this many cells around a tile, beyond those that it erodes. */
const SPARE_CELLS = 3;

/** Who the navmesh is for. Metres and degrees. */
export interface Walker {
  bodyRadius: number;
  bodyHeight: number;
  stepHeight: number;
  maxSlope: number;
}

/** How the world is cut into cells and tiles for one size of body. */
export class TileGrid {
  /** Metres. */
  readonly cell: number;
  /** Cells. */
  readonly erosion: number;
  readonly border: number;

  constructor(bodyRadius: number) {
    this.cell = Math.max(SMALLEST_CELL, bodyRadius * CELL_PER_RADIUS);
    this.erosion = Math.max(1, Math.round(bodyRadius / this.cell));
    this.border = this.erosion + SPARE_CELLS;
  }

  tileOf(metres: number): number {
    return Math.floor((metres / this.cell - SHIFT) / TILE_CELLS);
  }

  /** Two tiles get the very same number for a line that they share. */
  lineAt(tile: number, cells: number): number {
    return (tile * TILE_CELLS + cells + SHIFT) * this.cell;
  }

  isSide(metres: number): boolean {
    return metres === this.lineAt(this.tileOf(metres + this.cell), 0);
  }

  /** All that can affect a tile lies in this area. */
  surroundingsOf(x: number, z: number): Area {
    const far = TILE_CELLS + this.border;
    return {
      min: { x: this.lineAt(x, -this.border), z: this.lineAt(z, -this.border) },
      max: { x: this.lineAt(x, far), z: this.lineAt(z, far) },
    };
  }
}

/** All that baking one tile needs. X and Z count from the tile's corner, so floats stay exact far from zero. */
export interface TileJob {
  shape: {
    cell: number;
    erosion: number;
    border: number;
    bodyHeight: number;
    /** Metres that the floor may rise from one cell to the next. */
    climb: number;
    lowest: number;
    highest: number;
  };
  /** Triangles, of nine numbers each, that can be stood on. */
  floors: Float32Array;
  /** Those that cannot. */
  walls: Float32Array;
  /** Boxes, of six numbers each, that hold no floor. The body keeps its radius from them. */
  solids: Float32Array;
  /** Boxes that its centre stays out of. */
  margins: Float32Array;
}

/** In `across`: an edge on the tile's -X, +Z, +X or -Z side is -1, -2, -3 or -4, and any other without a neighbour this. */
export const WALL = -5;

/** In flat arrays, since a level's tiles as objects would keep the garbage collector busy. */
export interface BakedTile {
  climb: number;
  /**
   * For each polygon, how many corners and triangles it has. Then for each corner, its X and Z in cells, and `across`:
   * the index of the polygon beyond the edge that follows.
   */
  outlines: Int32Array;
  /** The polygons' triangles, of nine numbers each, which follow the floor in metres. */
  surface: Float32Array;
}

export interface Baker {
  /** Tiles that were asked for and are not yet done. */
  readonly backlog: number;
  /** Holds the caller up until it is done. */
  bakeNow(job: TileJob): BakedTile | Error;
  bakeSoon(job: TileJob, done: (tile: BakedTile | Error) => void): void;
}
