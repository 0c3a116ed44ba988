import type { ChunkPosition } from "../../aoi/chunk-grid.js";
import type { Area, Vec2 } from "../../game/geometry.js";
import type { ZoneSettings } from "../../zone/contract/settings.js";

/** A zone cut into square regions, numbered row by row. Regions start at multiples of their side, as chunks do. */
export class RegionGrid {
  readonly columns: number;
  readonly rows: number;
  private readonly firstX: number;
  private readonly firstZ: number;
  private readonly side: number;

  constructor(
    private readonly settings: ZoneSettings,
    private readonly regionChunks: number,
  ) {
    const { min, max } = settings.world;
    this.side = settings.aoi.chunkSize * regionChunks;
    this.firstX = Math.floor(min.x / this.side);
    this.firstZ = Math.floor(min.z / this.side);
    this.columns = Math.ceil(max.x / this.side) - this.firstX;
    this.rows = Math.ceil(max.z / this.side) - this.firstZ;
  }

  ofChunk({ x, z }: ChunkPosition): number {
    return this.row(z) * this.columns + this.column(x);
  }

  ofPoint({ x, z }: Vec2): number {
    const { chunkSize } = this.settings.aoi;
    return this.ofChunk({ x: Math.floor(x / chunkSize), z: Math.floor(z / chunkSize) });
  }

  /** Whether any of the regions comes within `reach` chunks of a chunk. */
  touches(regions: ReadonlySet<number>, { x, z }: ChunkPosition, reach: number): boolean {
    for (let row = this.row(z - reach); row <= this.row(z + reach); row++) {
      for (let column = this.column(x - reach); column <= this.column(x + reach); column++) {
        if (regions.has(row * this.columns + column)) return true;
      }
    }
    return false;
  }

  /** The part of the world that a region covers. */
  area(region: number): Area {
    const { min, max } = this.settings.world;
    const x = (this.firstX + (region % this.columns)) * this.side;
    const z = (this.firstZ + Math.floor(region / this.columns)) * this.side;
    return {
      min: { x: Math.max(min.x, x), z: Math.max(min.z, z) },
      max: { x: Math.min(max.x, x + this.side), z: Math.min(max.z, z + this.side) },
    };
  }

  private column(chunkX: number): number {
    return Math.max(0, Math.min(this.columns - 1, Math.floor(chunkX / this.regionChunks) - this.firstX));
  }

  private row(chunkZ: number): number {
    return Math.max(0, Math.min(this.rows - 1, Math.floor(chunkZ / this.regionChunks) - this.firstZ));
  }
}
