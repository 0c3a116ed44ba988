import type { Area, Box, Vec2 } from "../game/geometry.js";
import { type Axis, type HeightField, linesBetween } from "../terrain/height-field.js";
import { intersection, overlap, type Scenery } from "./scenery.js";
import type { TileGrid, TileJob, Walker } from "./tile.js";

/** The ground goes to Recast as flat pieces of at most this many cells a side. */
const PIECE_CELLS = 8;
/** Rise over run. Whatever `maxSlope` says, a steeper triangle is a wall. */
const STEEPEST_TRIANGLE = 5;
/** Metres. */
const MOST_CLIMB = 5;
const FAR = 1e9;
const TOUCH = 1e-4;
/** Lets a ramp of exactly the limit be climbed in spite of rounding. */
const SLOPE_SLACK = 1e-3;

/** "open" is ground that can be walked all over, and "empty" has no floor. Neither needs baking. */
export function jobFor(scenery: Scenery, grid: TileGrid, x: number, z: number): TileJob | "open" | "empty" {
  const area = grid.surroundingsOf(x, z);
  const { ground, walker, world } = scenery.layout;
  const boxes = scenery.boxesIn(area);
  const faces = scenery.facesIn(area);
  const holes = scenery.layout.holes.filter((hole) => overlap(hole, area));
  const limit = walker.maxSlope < 90 ? Math.tan((walker.maxSlope * Math.PI) / 180) + SLOPE_SLACK : Infinity;
  const isBare = boxes.length + faces.length === 0;
  const hasGround = !holes.some((hole) => covers(hole, area));
  if (isBare && holes.length === 0 && (limit === Infinity || steepestIn(ground, area) <= limit)) return "open";

  const job = new JobWriter({ x: grid.lineAt(x, 0), z: grid.lineAt(z, 0) }, area);
  if (hasGround) addGround(job, ground, holes, area, PIECE_CELLS * grid.cell, limit);
  for (const { ax, ay, az, bx, by, bz, cx, cy, cz, slope } of faces) {
    job.triangle([ax, ay, az, bx, by, bz, cx, cy, cz], slope, Math.min(limit, STEEPEST_TRIANGLE));
  }
  for (const box of boxes) addBox(job, box, walker);
  if (job.floors.length === 0) return "empty";
  job.box(job.margins, { min: { x: -FAR, z: -FAR }, max: { x: world.min.x, z: FAR } });
  job.box(job.margins, { min: { x: -FAR, z: -FAR }, max: { x: FAR, z: world.min.z } });
  job.box(job.margins, { min: { x: world.max.x, z: -FAR }, max: { x: FAR, z: FAR } });
  job.box(job.margins, { min: { x: -FAR, z: world.max.z }, max: { x: FAR, z: FAR } });

  const { cell, erosion, border } = grid;
  const { lowest, highest } = job;
  // Recast takes a slope for a flight of small steps, so a walker who cannot step must still climb those.
  const climb = Math.max(walker.stepHeight, Math.min(MOST_CLIMB, (1.25 * job.steepest + 0.25) * cell));
  return {
    shape: { cell, erosion, border, bodyHeight: walker.bodyHeight, climb, lowest, highest },
    floors: new Float32Array(job.floors),
    walls: new Float32Array(job.walls),
    solids: new Float32Array(job.solids),
    margins: new Float32Array(job.margins),
  };
}

class JobWriter {
  readonly floors: number[] = [];
  readonly walls: number[] = [];
  readonly solids: number[] = [];
  readonly margins: number[] = [];
  /** Of the floors. */
  steepest = 0;
  lowest = Infinity;
  highest = -Infinity;

  constructor(
    private readonly origin: Vec2,
    private readonly area: Area,
  ) {}

  triangle(numbers: readonly number[], slope: number, limit: number): void {
    const isFloor = slope <= limit;
    if (isFloor) this.steepest = Math.max(this.steepest, slope);
    for (let at = 0; at < 9; at += 3) {
      const y = numbers[at + 1];
      (isFloor ? this.floors : this.walls).push(numbers[at] - this.origin.x, y, numbers[at + 2] - this.origin.z);
      if (!isFloor) continue;
      this.lowest = Math.min(this.lowest, y);
      this.highest = Math.max(this.highest, y);
    }
  }

  rectangle({ min, max }: Area, heightAt: (x: number, z: number) => number, slope: number, limit: number): void {
    const [a, b, c, d] = [
      heightAt(min.x, min.z),
      heightAt(min.x, max.z),
      heightAt(max.x, max.z),
      heightAt(max.x, min.z),
    ];
    this.triangle([min.x, a, min.z, min.x, b, max.z, max.x, c, max.z], slope, limit);
    this.triangle([min.x, a, min.z, max.x, c, max.z, max.x, d, min.z], slope, limit);
  }

  box(list: number[], box: Box): void {
    if (!overlap(box, this.area)) return;
    const { min, max } = this.clip(box);
    const { x, z } = this.origin;
    list.push(min.x - x, box.min.y ?? -FAR, min.z - z, max.x - x, box.max.y ?? FAR, max.z - z);
  }

  clip(box: Area): Area {
    return intersection(box, this.area);
  }
}

function addGround(
  job: JobWriter,
  ground: HeightField,
  holes: readonly Area[],
  area: Area,
  longest: number,
  limit: number,
): void {
  const cuts = (axis: "x" | "z"): number[] => {
    const [from, to] = [area.min[axis], area.max[axis]];
    const edges = holes.flatMap(({ min, max }) => [min[axis], max[axis]]).filter((at) => at > from && at < to);
    const lines = [...new Set([...linesOver(ground[axis], from, to), ...edges])].sort((a, b) => a - b);
    return lines.flatMap((line, index) => {
      const length = (lines[index + 1] ?? line) - line;
      const pieces = Math.max(1, Math.ceil(length / longest));
      return Array.from({ length: pieces }, (_, piece) => line + (length * piece) / pieces);
    });
  };
  const [xs, zs] = [cuts("x"), cuts("z")];
  const heightAt = (x: number, z: number): number => ground.heightAt(x, z);
  for (let row = 1; row < zs.length; row++) {
    for (let column = 1; column < xs.length; column++) {
      const piece = { min: { x: xs[column - 1], z: zs[row - 1] }, max: { x: xs[column], z: zs[row] } };
      if (holes.some((hole) => overlap(hole, piece))) continue;
      job.rectangle(piece, heightAt, groundSlope(ground, piece.min.x, piece.min.z, piece.max.x, piece.max.z), limit);
    }
  }
}

/** A body meets a box as a square, which Recast's round erosion would let cut the corners. So margins keep it off. */
function addBox(job: JobWriter, box: Box, walker: Walker): void {
  const { bodyRadius: radius, bodyHeight, stepHeight } = walker;
  const { min, max } = box;
  const under = (min.y ?? -FAR) - bodyHeight;
  const top = max.y ?? FAR;
  if (top < FAR) job.rectangle(job.clip(box), () => top, 0, 0);
  if (top < FAR && stepHeight > 0) {
    job.box(job.solids, { min: { ...min, y: under }, max: { ...max, y: top - stepHeight - TOUCH } });
  }
  // On stairs of boxes, a body is on the next step before it touches the one after.
  job.box(job.margins, {
    min: { x: min.x - radius, y: under, z: min.z - radius },
    max: { x: max.x + radius, y: top - 2 * stepHeight - TOUCH, z: max.z + radius },
  });
}

const covers = (outer: Area, inner: Area): boolean =>
  outer.min.x <= inner.min.x && outer.min.z <= inner.min.z && outer.max.x >= inner.max.x && outer.max.z >= inner.max.z;

function steepestIn(ground: HeightField, { min, max }: Area): number {
  const [xs, zs] = [linesOver(ground.x, min.x, max.x), linesOver(ground.z, min.z, max.z)];
  let steepest = 0;
  for (let row = 1; row < zs.length; row++) {
    for (let column = 1; column < xs.length; column++) {
      steepest = Math.max(steepest, groundSlope(ground, xs[column - 1], zs[row - 1], xs[column], zs[row]));
    }
  }
  return steepest;
}

const linesOver = (axis: Axis, from: number, to: number): number[] => [from, ...linesBetween(axis, from, to), to];

/** Between the lattice's lines the ground is bilinear, so it is steepest at a corner. */
function groundSlope(ground: HeightField, minX: number, minZ: number, maxX: number, maxZ: number): number {
  const [a, b] = [ground.heightAt(minX, minZ), ground.heightAt(maxX, minZ)];
  const [c, d] = [ground.heightAt(minX, maxZ), ground.heightAt(maxX, maxZ)];
  const alongX = Math.max(Math.abs(b - a), Math.abs(d - c)) / (maxX - minX);
  const alongZ = Math.max(Math.abs(c - a), Math.abs(d - b)) / (maxZ - minZ);
  return Math.sqrt(alongX * alongX + alongZ * alongZ);
}
