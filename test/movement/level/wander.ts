import { Ray, Triangle, Vector3 } from "three";
import type { Vec3 } from "../../../src/game/geometry.js";
import type { Body } from "../../../src/game/motion.js";
import type { LevelRules } from "../../../src/movement/level/figure.js";
import type { LevelMesh } from "../../../src/movement/level-mesh.js";
import { block, type Soup, stage } from "./stage.js";

/** A closed room 16 m wide, full of slabs, blocks and triangles at any angle. */
export function randomRoom(random: () => number): Soup {
  const any = (span: number) => (random() - 0.5) * span;
  const soup = block(-8, -8, 8, 8, 0, 7);
  for (let count = 0; count < 25; count++) {
    const [x, y, z, size, flat] = [any(16), random() ** 2 * 5, any(16), random() * 8, random()];
    for (let corner = 0; corner < 3; corner++) soup.push(x + any(size), y + any(size * flat), z + any(size));
  }
  for (let count = 0; count < 12; count++) {
    const [x, y, z, angle] = [any(16), Math.max(0, any(6)), any(16), random() < 0.5 ? 0 : any(3)];
    const made = block(0, 0, random() * 4, random() * 4, y, y + random() ** 2 * 2);
    for (let at = 0; at < made.length; at += 3) {
      const [u, v] = [made[at], made[at + 2]];
      soup.push(
        x + u * Math.cos(angle) - v * Math.sin(angle),
        made[at + 1],
        z + u * Math.sin(angle) + v * Math.cos(angle),
      );
    }
  }
  return soup;
}

/** Judges bodies against a mesh by brute force, with three.js's geometry. */
function judgeOf({ vertices, triangles }: LevelMesh, { bodyRadius, bodyHeight, maxSlope }: LevelRules) {
  const corner = (at: number) => new Vector3().fromArray(vertices, 3 * triangles[at]);
  const all = Array.from(
    { length: triangles.length / 3 },
    (_, at) => new Triangle(corner(3 * at), corner(3 * at + 1), corner(3 * at + 2)),
  );
  const [lows, highs] = (["min", "max"] as const).map((pick) => all.map(({ a, b, c }) => a.clone()[pick](b)[pick](c)));
  const near = (a: Vec3, b: Vec3) => {
    const [x0, x1, z0, z1] = [
      Math.min(a.x, b.x) - bodyRadius,
      Math.max(a.x, b.x) + bodyRadius,
      Math.min(a.z, b.z) - bodyRadius,
      Math.max(a.z, b.z) + bodyRadius,
    ];
    return all.filter((_, at) => lows[at].x <= x1 && highs[at].x >= x0 && lows[at].z <= z1 && highs[at].z >= z0);
  };
  const crosses = (faces: Triangle[], from: Vector3, to: Vector3) => {
    const ray = new Ray(from, to.clone().sub(from).normalize());
    return faces.some(
      ({ a, b, c }) =>
        (ray.intersectTriangle(a, b, c, false, new Vector3())?.distanceTo(from) ?? Infinity) < from.distanceTo(to),
    );
  };
  const over = ({ x, y, z }: Vec3, up: number) => new Vector3(x, y + up, z);
  // The largest balls that fit in the point of the body and under its head.
  const angle = Math.atan(Math.min(Math.tan((maxSlope * Math.PI) / 180) + 0.001, bodyHeight / 2 / bodyRadius));
  const radius = Math.min(bodyRadius, bodyHeight / (1 + 1 / Math.cos(angle)));
  const lowest = radius / Math.cos(angle);
  const centres = [0, 0.33, 0.67, 1].map((share) => lowest + share * (bodyHeight - radius - lowest));
  return {
    isInside(body: Vec3) {
      const faces = near(body, body);
      const touches = (centre: Vector3) =>
        faces.some((face) => face.closestPointToPoint(centre, new Vector3()).distanceTo(centre) < radius - 0.003);
      return (
        crosses(faces, over(body, 0.003), over(body, bodyHeight - 0.003)) ||
        centres.some((up) => touches(over(body, up)))
      );
    },
    /** Going level, and then up or down. */
    passesThrough(from: Vec3, to: Vec3) {
      const [start, bend, end] = [from, { ...to, y: from.y }, to].map((feet) => over(feet, bodyHeight * 0.95));
      return crosses(near(from, to), start, bend) || crosses(near(to, to), bend, end);
    },
  };
}

/** A body that notes every place that it is at within a step, since a fast one may go round a corner. */
function traced(body: Body, trail: Vec3[]): Body {
  let last: string | symbol = "";
  return new Proxy(body, {
    set(target, key, value) {
      if (key === "x" || (key === "y" && last !== "x")) trail.push({ ...target });
      last = key;
      return Reflect.set(target, key, value);
    },
  });
}

/** Walks, jumps and flings bodies about at any speed. Returns what went wrong, and the metres that they covered. */
export function wander(
  mesh: LevelMesh,
  given: Partial<LevelRules>,
  random: () => number,
  bodies: number,
  steps: number,
) {
  const { physics, rules, body } = stage(mesh, given);
  const { min, max } = rules.world;
  const judge = judgeOf(mesh, rules);
  const faults: object[] = [];
  let metres = 0;
  for (let count = 0; count < bodies; count++) {
    const at = 3 * mesh.triangles[Math.floor(random() * mesh.triangles.length)];
    const [x, y, z] = [0, 1, 2].map((axis) => mesh.vertices[at + axis] + 2 * random() - 1);
    physics.place(body, { x: Math.min(max.x, Math.max(min.x, x)), y: random() < 0.5 ? y : undefined, z });
    if (judge.isInside(body)) faults.push({ placedInside: { ...body }, x, y, z });
    let heading = 0;
    for (let step = 0; step < steps && faults.length === 0 && !physics.hasLost(body); step++) {
      if (random() < 0.2) heading = random() < 0.3 ? (Math.floor(random() * 8) * Math.PI) / 4 : random() * 7;
      const speed = random() < 0.9 ? 8 * random() : 10 ** (6 * random());
      Object.assign(body, { vx: speed * Math.sin(heading), vz: speed * Math.cos(heading) });
      if (random() < 0.1) Object.assign(body, { grounded: false, vy: (random() - 0.3) * Math.max(10, speed) });
      const before = { ...body };
      const dt = random() < 0.5 ? 0.2 : random() * 0.2;
      const trail: Vec3[] = [];
      physics.advance(traced(body, trail), dt);
      trail.push(body);
      const through = trail.slice(1, 60).some((to, at) => judge.passesThrough(trail[at], to));
      if (through || judge.isInside(body) || !Number.isFinite(body.x + body.y + body.z + body.vx + body.vy + body.vz)) {
        faults.push({ through, before, dt, after: { ...body } });
      }
      if (speed < 8) metres += Math.hypot(body.x - before.x, body.z - before.z);
    }
  }
  return { faults, metres };
}
