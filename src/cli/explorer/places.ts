import type { Vec3 } from "../../game/geometry.js";
import type { Level } from "../../level/contract/level.js";
import type { LevelMesh } from "../../movement/level-mesh.js";

const SAMPLES = 48;
const MOST_PLACES = 12;
/** The cosine of the steepest slope that is taken for a floor. */
const LEVEL_ENOUGH = 0.9;

/** Where someone might start: at the markers that say so, and else on floors in the open, the lowest first. */
export function placesIn({ mesh, markers }: Level): { marked: Vec3[]; guessed: Vec3[] } {
  const marked = markers.filter(({ name, type }) =>
    [name, type].some((word) => /^(player.?)?(start|spawn)(point)?(?![a-z])/i.test(word)),
  );
  const floors = sampleFloors(mesh).sort((a, b) => a.y - b.y);
  // The inside of a wall or a crate has a floor too, and the back of a top above it.
  const open = floors.filter((floor) => !isUnderTop(mesh, floor));
  const guessed = open.length > 0 ? open : floors;
  return {
    marked: marked.slice(0, MOST_PLACES).map(({ position }) => position),
    guessed: guessed.slice(0, MOST_PLACES),
  };
}

/** Evenly spread by area. */
function sampleFloors(mesh: LevelMesh): Vec3[] {
  const { vertices, triangles } = mesh;
  const areas = new Float32Array(triangles.length / 3).map((_, triangle) => {
    const [x, y, z] = normalOf(mesh, triangle);
    return y > LEVEL_ENOUGH * Math.hypot(x, y, z) ? y : 0;
  });
  const step = areas.reduce((a, b) => a + b) / SAMPLES;
  const floors: Vec3[] = [];
  let sum = 0;
  for (const [triangle, area] of areas.entries()) {
    for (sum += area; sum > (floors.length + 0.5) * step; ) {
      // Steps by irrational shares spread several samples over one large triangle.
      let [u, v] = [0.7549, 0.5698].map((share) => (0.3 + floors.length * share) % 1);
      if (u + v > 1) [u, v] = [1 - u, 1 - v];
      const [x, y, z] = [0, 1, 2].map((axis) =>
        [1 - u - v, u, v].reduce((at, share, i) => at + share * vertices[3 * triangles[3 * triangle + i] + axis], 0),
      );
      floors.push({ x, y, z });
    }
  }
  return floors;
}

function isUnderTop({ vertices: v, triangles }: LevelMesh, { x, y, z }: Vec3): boolean {
  let [lowest, facesUp] = [Infinity, false];
  const side = (a: number, b: number): number => (v[a + 2] - z) * (v[b] - x) - (v[a] - x) * (v[b + 2] - z);
  for (let at = 0; at < triangles.length; at += 3) {
    const a = 3 * triangles[at];
    const b = 3 * triangles[at + 1];
    const c = 3 * triangles[at + 2];
    const nearA = side(b, c);
    const nearB = side(c, a);
    const nearC = side(a, b);
    if (Math.min(nearA, nearB, nearC) < 0 && Math.max(nearA, nearB, nearC) > 0) continue;
    const height = (nearA * v[a + 1] + nearB * v[b + 1] + nearC * v[c + 1]) / (nearA + nearB + nearC);
    if (height > y + 0.01 && height < lowest) [lowest, facesUp] = [height, nearA + nearB + nearC > 0];
  }
  return facesUp;
}

function normalOf({ vertices: v, triangles }: LevelMesh, triangle: number): number[] {
  const [a, b, c] = [3 * triangles[3 * triangle], 3 * triangles[3 * triangle + 1], 3 * triangles[3 * triangle + 2]];
  const cross = (i: number, j: number): number =>
    (v[b + i] - v[a + i]) * (v[c + j] - v[a + j]) - (v[b + j] - v[a + j]) * (v[c + i] - v[a + i]);
  return [cross(1, 2), cross(2, 0), cross(0, 1)];
}
