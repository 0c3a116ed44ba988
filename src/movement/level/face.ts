import type { Vec3 } from "../../game/geometry.js";

/** A box along the axes. */
export class Extent {
  minX = Infinity;
  minY = Infinity;
  minZ = Infinity;
  maxX = -Infinity;
  maxY = -Infinity;
  maxZ = -Infinity;

  set(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): this {
    this.minX = minX;
    this.minY = minY;
    this.minZ = minZ;
    this.maxX = maxX;
    this.maxY = maxY;
    this.maxZ = maxZ;
    return this;
  }

  /** Whether the box whose corners are the six numbers from `at` touches this one. */
  meets(corners: Float32Array, at: number): boolean {
    return (
      corners[at] <= this.maxX &&
      corners[at + 3] >= this.minX &&
      corners[at + 2] <= this.maxZ &&
      corners[at + 5] >= this.minZ &&
      corners[at + 1] <= this.maxY &&
      corners[at + 4] >= this.minY
    );
  }
}

/** A face that rises more than this for each metre is upright. */
const UPRIGHT = 1e6;
/** The share of a face by which a ray may miss it, so that none slips between two. */
const SEAM = 1e-9;

/** One solid triangle. Only placing cares which way it is wound. */
export class Face {
  ax = 0;
  ay = 0;
  az = 0;
  bx = 0;
  by = 0;
  bz = 0;
  cx = 0;
  cy = 0;
  cz = 0;
  minX = 0;
  minY = 0;
  minZ = 0;
  maxX = 0;
  maxY = 0;
  maxZ = 0;
  /** Rise for each metre along X, along Z, and straight uphill. An upright face has only `slope`, which is Infinity. */
  slopeX = 0;
  slopeZ = 0;
  slope = 0;
  /** After `hit`: whether the segment came from behind it, by the usual winding. */
  hitBehind = false;

  /** Takes the corners that start at `a`, `b` and `c`. */
  read(numbers: Float32Array | Float64Array, a: number, b: number, c: number): void {
    this.ax = numbers[a];
    this.ay = numbers[a + 1];
    this.az = numbers[a + 2];
    this.bx = numbers[b];
    this.by = numbers[b + 1];
    this.bz = numbers[b + 2];
    this.cx = numbers[c];
    this.cy = numbers[c + 1];
    this.cz = numbers[c + 2];
  }

  /** Works out the rest from the corners, if the face may touch `extent`. */
  prepare(extent: Extent): boolean {
    const { ax, ay, az, bx, by, bz, cx, cy, cz } = this;
    this.minX = Math.min(ax, bx, cx);
    this.maxX = Math.max(ax, bx, cx);
    if (this.minX > extent.maxX || this.maxX < extent.minX) return false;
    this.minZ = Math.min(az, bz, cz);
    this.maxZ = Math.max(az, bz, cz);
    if (this.minZ > extent.maxZ || this.maxZ < extent.minZ) return false;
    this.minY = Math.min(ay, by, cy);
    this.maxY = Math.max(ay, by, cy);
    if (this.minY > extent.maxY || this.maxY < extent.minY) return false;
    const area = (bx - ax) * (cz - az) - (bz - az) * (cx - ax);
    this.slopeX = ((by - ay) * (cz - az) - (bz - az) * (cy - ay)) / area;
    this.slopeZ = ((bx - ax) * (cy - ay) - (by - ay) * (cx - ax)) / area;
    const slope = Math.sqrt(this.slopeX * this.slopeX + this.slopeZ * this.slopeZ);
    this.slope = slope < UPRIGHT ? slope : Infinity;
    return true;
  }

  isNear(x: number, z: number, reach: number): boolean {
    return this.minX <= x + reach && this.maxX >= x - reach && this.minZ <= z + reach && this.maxZ >= z - reach;
  }

  /** Whether it lies over or under a point. */
  covers(x: number, z: number): boolean {
    const { ax, az, bx, bz, cx, cz } = this;
    const ab = (ax - x) * (bz - z) - (az - z) * (bx - x);
    const bc = (bx - x) * (cz - z) - (bz - z) * (cx - x);
    const ca = (cx - x) * (az - z) - (cz - z) * (ax - x);
    return this.slope !== Infinity && ((ab >= 0 && bc >= 0 && ca >= 0) || (ab <= 0 && bc <= 0 && ca <= 0));
  }

  /** The height of its plane. */
  heightAt(x: number, z: number): number {
    return this.ay + this.slopeX * (x - this.ax) + this.slopeZ * (z - this.az);
  }

  /** The fraction of a segment at which it meets the face, or Infinity. It needs only the corners. */
  hit(from: Vec3, to: Vec3): number {
    const dx = to.x - from.x;
    const dy = to.y - from.y;
    const dz = to.z - from.z;
    const { ax, ay, az, bx, by, bz, cx, cy, cz } = this;
    const nx = (by - ay) * (cz - az) - (bz - az) * (cy - ay);
    const ny = (bz - az) * (cx - ax) - (bx - ax) * (cz - az);
    const nz = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax);
    const along = nx * dx + ny * dy + nz * dz;
    this.hitBehind = along > 0;
    const ox = ax - from.x;
    const oy = ay - from.y;
    const oz = az - from.z;
    const fraction = (nx * ox + ny * oy + nz * oz) / along;
    if (!(fraction >= 0 && fraction <= 1)) return Infinity;
    const px = oy * dz - oz * dy;
    const py = oz * dx - ox * dz;
    const pz = ox * dy - oy * dx;
    const towardsB = ((cx - ax) * px + (cy - ay) * py + (cz - az) * pz) / along;
    const towardsC = -((bx - ax) * px + (by - ay) * py + (bz - az) * pz) / along;
    return Math.min(towardsB, towardsC) >= -SEAM && towardsB + towardsC <= 1 + SEAM ? fraction : Infinity;
  }
}

/** The faces within an extent. The objects are used again, because a tick must not allocate. */
export class Faces {
  readonly extent = new Extent();
  readonly list: Face[] = [];
  count = 0;

  /** Keeps the triangle whose corners start at `a`, `b` and `c`, if it may touch the extent. */
  offer(numbers: Float32Array | Float64Array, a: number, b: number, c: number): void {
    if (this.count === this.list.length) this.list.push(new Face());
    const face = this.list[this.count];
    face.read(numbers, a, b, c);
    if (face.prepare(this.extent)) this.count++;
  }
}
