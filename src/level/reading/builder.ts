import { createHash } from "node:crypto";
import type { Place, Vec3 } from "../../game/geometry.js";
import type { LevelMesh } from "../../movement/level-mesh.js";
import { counted } from "../../terrain/heightmap.js";
import type { Level, Marker } from "../contract/level.js";
import type { LevelSettings } from "../contract/settings.js";
import { NumberList } from "./number-list.js";
import { checkLimit, damaged, FileFault } from "./source.js";

export const MAX_TRIANGLES = 4_000_000;
const MAX_MARKERS = 200_000;
/** How far a vertex may move when it becomes a 32-bit float, in metres. None does within 262 km of zero. */
const MAX_ROUNDING = 0.01;

/** Column by column, as in glTF. */
export type Matrix = readonly number[];
export const IDENTITY: Matrix = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

/** Takes triangles and markers in a file's own units, and makes a level of them. */
export class LevelBuilder {
  private readonly vertices = new NumberList(Float32Array);
  private readonly corners = new NumberList(Uint32Array);
  private readonly parts: LevelMesh["parts"] = [];
  private readonly markers: Marker[] = [];
  /** For each point handed to `add`, one more than its vertex. Entries of earlier calls are too low to be taken. */
  private vertexOf = new Uint32Array(0);
  private extent?: { min: Vec3; max: Vec3 };

  constructor(private readonly placement: Pick<LevelSettings, "scale" | "offset">) {}

  /** Adds a triangle for each three `corners`, which index the x, y, z triples of `points`. */
  add(points: ArrayLike<number>, corners: ArrayLike<number>, m: Matrix = IDENTITY): void {
    const count = points.length / 3;
    if (this.vertexOf.length < count) this.vertexOf = new Uint32Array(count);
    const { vertexOf, vertices } = this;
    const { scale, offset } = this.placement;
    const before = vertices.length / 3;
    const vertex = (point: number): number => {
      if (!(point >= 0 && point < count)) throw damaged(`a triangle has the vertex ${point}, of only ${count}`);
      if (vertexOf[point] <= before) {
        const [x, y, z] = [points[3 * point], points[3 * point + 1], points[3 * point + 2]];
        vertices.push(exact((m[0] * x + m[4] * y + m[8] * z + m[12]) * scale + offset.x));
        vertices.push(exact((m[1] * x + m[5] * y + m[9] * z + m[13]) * scale + offset.y));
        vertices.push(exact((m[2] * x + m[6] * y + m[10] * z + m[14]) * scale + offset.z));
        vertexOf[point] = vertices.length / 3;
      }
      return vertexOf[point] - 1;
    };
    const [second, third] = mirrors(m) ? [2, 1] : [1, 2];
    for (let i = 0; i + 2 < corners.length; i += 3) {
      this.triangle(vertex(corners[i]), vertex(corners[i + second]), vertex(corners[i + third]));
    }
    checkLimit(this.triangleCount, MAX_TRIANGLES, "solid triangles");
  }

  get triangleCount(): number {
    return this.corners.length / 3;
  }

  /** Names the triangles added since `triangleCount` was `first`. */
  name(names: Iterable<string>, first: number): void {
    const count = this.triangleCount - first;
    if (count > 0) for (const name of new Set(names)) if (name) this.parts.push({ name, first, count });
  }

  mark({ name, type, position, size, properties }: Marker): void {
    const { scale } = this.placement;
    const sides: Place | undefined = size && { x: tidy(size.x * scale), z: tidy(size.z * scale) };
    if (sides && size?.y !== undefined) sides.y = tidy(size.y * scale);
    this.markers.push({ name, type, position: this.place(position), ...(sides && { size: sides }), properties });
    checkLimit(this.markers.length, MAX_MARKERS, "markers");
  }

  /** For a format that states its bounds. Otherwise they are those of the triangles. */
  bound(min: Vec3, max: Vec3): void {
    this.extent = { min: this.place(min), max: this.place(max) };
  }

  finish(): Level {
    if (this.triangleCount === 0) throw new FileFault("has no solid triangles.");
    const { parts, markers } = this;
    const mesh = { vertices: this.vertices.view().slice(), triangles: this.corners.view().slice(), parts };
    const hash = createHash("sha256").update(mesh.vertices).update(mesh.triangles);
    hash.update(JSON.stringify([parts, markers]));
    const { extent } = this;
    return {
      mesh,
      markers,
      bounds: extent ?? boundsOf(mesh),
      flat: extent !== undefined,
      hash: hash.digest("hex").slice(0, 16),
    };
  }

  private place({ x, y, z }: Vec3): Vec3 {
    const { scale, offset } = this.placement;
    return { x: tidy(x * scale + offset.x), y: tidy(y * scale + offset.y), z: tidy(z * scale + offset.z) };
  }

  /** One without area has no side to stand on. Strips are joined by such triangles. */
  private triangle(a: number, b: number, c: number): void {
    const v = this.vertices.items;
    const [ux, uy, uz] = [v[3 * b] - v[3 * a], v[3 * b + 1] - v[3 * a + 1], v[3 * b + 2] - v[3 * a + 2]];
    const [wx, wy, wz] = [v[3 * c] - v[3 * a], v[3 * c + 1] - v[3 * a + 1], v[3 * c + 2] - v[3 * a + 2]];
    if (uy * wz === uz * wy && uz * wx === ux * wz && ux * wy === uy * wx) return;
    this.corners.push(a);
    this.corners.push(b);
    this.corners.push(c);
  }
}

function exact(metres: number): number {
  if (Math.abs(Math.fround(metres) - metres) <= MAX_ROUNDING) return metres + 0;
  if (!Number.isFinite(metres)) throw damaged(`a vertex is at ${metres}`);
  const where = `has a vertex ${counted(Math.round(Math.abs(metres)))} m from zero`;
  throw new FileFault(
    `${where}, too far to be held to a centimetre. Set level.offset or level.scale to bring it near.`,
  );
}

/** To a micrometre, so that a turn by a right angle gives round numbers. */
function tidy(metres: number): number {
  return Math.round(metres * 1e6) / 1e6 + 0;
}

function mirrors(m: Matrix): boolean {
  return (
    m[0] * (m[5] * m[10] - m[6] * m[9]) - m[4] * (m[1] * m[10] - m[2] * m[9]) + m[8] * (m[1] * m[6] - m[2] * m[5]) < 0
  );
}

function boundsOf({ vertices, triangles }: LevelMesh): Level["bounds"] {
  const [[minX, maxX], [minY, maxY], [minZ, maxZ]] = [0, 1, 2].map((axis) => {
    let [low, high] = [Infinity, -Infinity];
    for (let i = 0; i < triangles.length; i++) {
      low = Math.min(low, vertices[3 * triangles[i] + axis]);
      high = Math.max(high, vertices[3 * triangles[i] + axis]);
    }
    return [low, high];
  });
  return { min: { x: minX, y: minY, z: minZ }, max: { x: maxX, y: maxY, z: maxZ } };
}
