import * as core from "@recast-navigation/core";
import type * as Arrays from "@recast-navigation/core/dist/arrays.js";
import type * as Raw from "@recast-navigation/core/dist/raw.js";
import type * as Steps from "@recast-navigation/core/dist/recast.js";
import { type BakedTile, TILE_CELLS, type TileJob, WALL } from "../navigation/tile.js";

/** Recast keeps headroom in 8 bits and heights in 13. These leave a little to spare. */
const MOST_HEADROOM = 245;
const MOST_HEIGHT = 8000;
const MOST_CORNERS = 12;
/** Cells. Under one, so that a passage one cell wide keeps its width. */
const OUTLINE_ERROR = 0.9;
/** Smaller regions join a neighbour, since Recast drops one of a single cell. */
const MERGED_CELLS = 16;
const SURFACE_SAMPLE_CELLS = 8;
const SURFACE_ERROR_PER_HEIGHT = 0.1;
const NO_INDEX = 0xffff;
const ON_TILE_SIDE = 0x8000;

// The package's own index of types has no file extensions, so it does not resolve under Node's rules.
const recast = core as unknown as typeof Arrays & typeof Raw & typeof Steps;
await recast.init();
const context = new recast.RecastBuildContext(false);

/** Runs Recast's steps on one tile. After a throw the module may be dead, so the thread must not be used again. */
export function bakeTile(job: TileJob): BakedTile {
  const { cell, erosion, border, bodyHeight, climb, lowest, highest } = job.shape;
  const finest = Math.max((bodyHeight + climb) / MOST_HEADROOM, (highest - lowest + 2 * bodyHeight) / MOST_HEIGHT);
  // A whole number of layers to a step, and round heights in the middle of one, so that rounding closes no stairs.
  const climbLayers = Math.max(1, Math.floor(climb / finest));
  const layer = Math.max(finest, climb / climbLayers);
  const bottom = (Math.floor(lowest / layer) - 2.5) * layer;
  const top = highest + 2 * bodyHeight;
  const headroom = Math.floor(bodyHeight / layer);
  const [near, far, cells] = [-border * cell, (TILE_CELLS + border) * cell, TILE_CELLS + 2 * border];

  const solid = recast.allocHeightfield();
  const open = recast.allocCompactHeightfield();
  const outlines = recast.allocContourSet();
  const mesh = recast.allocPolyMesh();
  const surface = recast.allocPolyMeshDetail();
  const keepOut = (boxes: Float32Array): void => {
    for (let at = 0; at < boxes.length; at += 6) {
      const [minX, minY, minZ, maxX, maxY, maxZ] = boxes.subarray(at, at + 6);
      if (minY > top || maxY < bottom) continue;
      const [from, to] = [Math.max(minY, bottom), Math.min(maxY, top)];
      recast.markBoxArea(context, [minX, from, minZ], [maxX, to, maxZ], recast.Recast.RC_NULL_AREA, open);
    }
  };

  must(recast.createHeightfield(context, solid, cells, cells, [near, bottom, near], [far, top, far], cell, layer));
  rasterize(job.floors, recast.Recast.RC_WALKABLE_AREA, solid, climbLayers);
  rasterize(job.walls, recast.Recast.RC_NULL_AREA, solid, climbLayers);
  recast.filterLowHangingWalkableObstacles(context, climbLayers, solid);
  recast.filterWalkableLowHeightSpans(context, headroom, solid);
  must(recast.buildCompactHeightfield(context, headroom, climbLayers, solid, open));
  keepOut(job.solids);
  must(recast.erodeWalkableArea(context, erosion, open));
  keepOut(job.margins);
  must(recast.buildRegionsMonotone(context, open, border, 0, MERGED_CELLS));
  must(recast.buildContours(context, open, OUTLINE_ERROR, 0, outlines, 0));
  must(recast.buildPolyMesh(context, outlines, MOST_CORNERS, mesh));
  const surfaceError = SURFACE_ERROR_PER_HEIGHT * bodyHeight;
  must(recast.buildPolyMeshDetail(context, mesh, open, SURFACE_SAMPLE_CELLS * cell, surfaceError, surface));
  const polygons = polygonsOf(mesh, surface);

  recast.freeHeightfield(solid);
  recast.freeCompactHeightfield(open);
  recast.freeContourSet(outlines);
  recast.freePolyMesh(mesh);
  recast.freePolyMeshDetail(surface);
  return { climb, ...polygons };
}

function must(succeeded: boolean): void {
  if (!succeeded) throw new Error("the geometry there is too intricate for Recast");
}

function rasterize(triangles: Float32Array, area: number, solid: Steps.RecastHeightfield, climb: number): void {
  const count = triangles.length / 9;
  if (count === 0) return;
  const [corners, indices, areas] = [new recast.FloatArray(), new recast.IntArray(), new recast.UnsignedCharArray()];
  corners.copy(triangles);
  indices.copy(new Int32Array(3 * count).map((_, index) => index));
  areas.copy(new Uint8Array(count).fill(area));
  must(recast.rasterizeTriangles(context, corners, 3 * count, indices, areas, count, solid, climb));
  for (const array of [corners, indices, areas]) array.destroy();
}

function polygonsOf(mesh: Steps.RecastPolyMesh, detail: Steps.RecastPolyMeshDetail): Omit<BakedTile, "climb"> {
  const outlines: number[] = [];
  const surface: number[] = [];
  for (let index = 0; index < mesh.npolys(); index++) {
    const corners: number[] = [];
    const start = 2 * MOST_CORNERS * index;
    for (let at = start; at < start + MOST_CORNERS && mesh.polys(at) !== NO_INDEX; at++) {
      const [vertex, beyond] = [3 * mesh.polys(at), mesh.polys(at + MOST_CORNERS)];
      const across = beyond === NO_INDEX ? WALL : beyond & ON_TILE_SIDE ? -1 - (beyond & 3) : beyond;
      corners.push(mesh.verts(vertex), mesh.verts(vertex + 2), across);
    }
    const [firstVertex, , firstTriangle, triangles] = [0, 1, 2, 3].map((part) => detail.meshes(4 * index + part));
    outlines.push(corners.length / 3, triangles, ...corners);
    for (let triangle = firstTriangle; triangle < firstTriangle + triangles; triangle++) {
      for (let corner = 0; corner < 3; corner++) {
        const vertex = 3 * (firstVertex + detail.tris(4 * triangle + corner));
        surface.push(detail.verts(vertex), detail.verts(vertex + 1), detail.verts(vertex + 2));
      }
    }
  }
  return { outlines: new Int32Array(outlines), surface: new Float32Array(surface) };
}
