import { NinegridError } from "../game/errors.js";
import type { Vec3 } from "../game/geometry.js";

/** Six planes `[nx, ny, nz, d]` in any order. A point is inside where `n . p + d >= 0`. */
interface PlanesCamera {
  position: Vec3;
  planes: readonly (readonly number[])[];
  /** Metres by which every plane is pushed outward. */
  margin?: number;
}

interface PerspectiveCamera {
  position: Vec3;
  forward: Vec3;
  up: Vec3;
  /** Degrees. */
  fovY: number;
  aspect: number;
  near: number;
  far: number;
  margin?: number;
}

export type Camera = PlanesCamera | PerspectiveCamera;

/** Keeps a point that lies exactly on a plane from being lost to rounding, in metres. */
const SLACK = 1e-6;

/** The camera's six planes as 24 numbers, with unit inward normals, widened by its margin. */
export function frustumOf(camera: Camera): number[] {
  const { position, margin = 0 } = camera;
  need(Math.hypot(position.x, position.y, position.z) <= 1e9, "position must be within 1e9 metres of the origin");
  need(margin >= 0, "margin must not be negative");
  const planes = "planes" in camera ? camera.planes : perspectivePlanes(camera);
  need(planes.length === 6, "planes must hold six planes");
  const frustum: number[] = [];
  for (const [x, y, z, d] of planes) {
    const length = Math.hypot(x, y, z);
    if (!Number.isFinite(length + d / length)) {
      need(false, `planes[${frustum.length / 4}] must be four finite numbers with a normal that is not zero`);
    }
    frustum.push(x / length, y / length, z / length, d / length + margin + SLACK);
  }
  return frustum;
}

function perspectivePlanes({ position, forward, up, fovY, aspect, near, far }: PerspectiveCamera): number[][] {
  need(fovY > 0 && fovY < 180, "fovY must be above 0 and below 180 degrees");
  need(aspect > 0, "aspect must be above 0");
  need(near >= 0, "near must not be negative");
  need(far > near, "far must be greater than near");
  const ahead = unit(forward, 0, "forward must not be zero");
  const side = unit(cross(ahead, unit(up, 0, "up must not be zero")), 1e-12, "up must not be parallel to forward");
  const above = cross(side, ahead);
  const halfY = (fovY * Math.PI) / 360;
  const halfX = Math.atan(Math.tan(halfY) * aspect);
  const plane = (alongAhead: number, axis: Vec3, alongAxis: number, distance: number): number[] => {
    const x = ahead.x * alongAhead + axis.x * alongAxis;
    const y = ahead.y * alongAhead + axis.y * alongAxis;
    const z = ahead.z * alongAhead + axis.z * alongAxis;
    return [x, y, z, distance - x * position.x - y * position.y - z * position.z];
  };
  return [
    plane(Math.sin(halfX), side, Math.cos(halfX), 0),
    plane(Math.sin(halfX), side, -Math.cos(halfX), 0),
    plane(Math.sin(halfY), above, Math.cos(halfY), 0),
    plane(Math.sin(halfY), above, -Math.cos(halfY), 0),
    plane(1, side, 0, -near),
    plane(-1, side, 0, Math.min(far, 1e12)),
  ];
}

/** Whether the planes leave no point inside, as a frustum's do when its normals point outward. */
export function enclosesNothing(frustum: readonly number[]): boolean {
  const planes = [0, 4, 8, 12, 16, 20].map((at) => {
    const [x, y, z, d] = frustum.slice(at);
    return { x, y, z, d };
  });
  let hasCorner = false;
  for (const a of planes) {
    for (const b of planes) {
      for (const c of planes) {
        const [bc, ca, ab] = [cross(b, c), cross(c, a), cross(a, b)];
        const volume = dot(a, bc);
        if (volume < 1e-9) continue;
        hasCorner = true;
        const along = (axis: keyof Vec3): number => -(a.d * bc[axis] + b.d * ca[axis] + c.d * ab[axis]) / volume;
        const corner = { x: along("x"), y: along("y"), z: along("z") };
        const rounding = 1e-9 * (1 + Math.hypot(corner.x, corner.y, corner.z));
        if (planes.every((plane) => dot(plane, corner) + plane.d >= -rounding)) return false;
      }
    }
  }
  return hasCorner;
}

function need(holds: boolean, message: string): void {
  if (!holds) throw new NinegridError("invalid_request", `${message}.`);
}

function unit({ x, y, z }: Vec3, shortest: number, message: string): Vec3 {
  const length = Math.hypot(x, y, z);
  need(length > shortest, message);
  return { x: x / length, y: y / length, z: z / length };
}

function cross(a: Vec3, b: Vec3): Vec3 {
  return { x: a.y * b.z - a.z * b.y, y: a.z * b.x - a.x * b.z, z: a.x * b.y - a.y * b.x };
}

function dot(a: Vec3, b: Vec3): number {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
