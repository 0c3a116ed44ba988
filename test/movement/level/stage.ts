import type { Area, Place, Vec3 } from "../../../src/game/geometry.js";
import type { Body, MoveInput } from "../../../src/game/motion.js";
import { Collider, type NamedBox } from "../../../src/movement/level/collider.js";
import { Doors } from "../../../src/movement/level/doors.js";
import type { LevelRules } from "../../../src/movement/level/figure.js";
import { LevelPhysics } from "../../../src/movement/level/level-physics.js";
import { EVERYWHERE } from "../../../src/movement/level/scenery.js";
import type { LevelMesh } from "../../../src/movement/level-mesh.js";

type Point = [x: number, y: number, z: number];
/** Nine numbers for each triangle. */
export type Soup = number[];

export const quad = (a: Point, b: Point, c: Point, d: Point): Soup => [a, b, c, a, c, d].flat();

export const floor = (x0: number, z0: number, x1: number, z1: number, y = 0): Soup => ramp(x0, z0, x1, z1, y, y);

/** Rises along X. */
export const ramp = (x0: number, z0: number, x1: number, z1: number, y0: number, y1: number): Soup =>
  quad([x0, y0, z0], [x0, y0, z1], [x1, y1, z1], [x1, y1, z0]);

export const wall = (x0: number, z0: number, x1: number, z1: number, y0 = 0, y1 = 3): Soup =>
  quad([x0, y0, z0], [x0, y1, z0], [x1, y1, z1], [x1, y0, z1]);

/** Closed, and wound outwards. */
export const block = (x0: number, z0: number, x1: number, z1: number, y0: number, y1: number): Soup => [
  ...floor(x0, z0, x1, z1, y1),
  ...floor(x1, z0, x0, z1, y0),
  ...wall(x0, z0, x1, z0, y0, y1),
  ...wall(x1, z0, x1, z1, y0, y1),
  ...wall(x1, z1, x0, z1, y0, y1),
  ...wall(x0, z1, x0, z0, y0, y1),
];

/** From x along X, 4 m wide, with a landing 5 m long. */
export const stairs = (x: number, steps: number, rise: number, tread: number): Soup =>
  Array.from({ length: steps }, (_, step) =>
    block(x + step * tread, -2, x + steps * tread + 5, 2, step * rise, (step + 1) * rise),
  ).flat();

export function meshOf(unnamed: Soup, named: Record<string, Soup> = {}): LevelMesh {
  let first = unnamed.length / 9;
  const parts = Object.entries(named).map(([name, { length }]) => {
    first += length / 9;
    return { name, first: first - length / 9, count: length / 9 };
  });
  const vertices = new Float32Array([unnamed, ...Object.values(named)].flat());
  return { vertices, triangles: Uint32Array.from({ length: vertices.length / 3 }, (_, at) => at), parts };
}

const RULES: LevelRules = {
  world: { min: { x: -100, z: -100 }, max: { x: 100, z: 100 } },
  gravity: 20,
  jumpSpeed: 8,
  maxSlope: 45,
  bodyRadius: 0.4,
  bodyHeight: 1.8,
  stepHeight: 0.5,
};

interface Stage extends Partial<LevelRules> {
  boxes?: NamedBox[];
  /** Without it there is no terrain. */
  heightAt?: (x: number, z: number) => number;
  holes?: Area[];
  at?: Place;
}

/** One body with a top speed of 5 m/s. */
export function stage(
  mesh: Soup | LevelMesh,
  { boxes, heightAt, holes = [], at = { x: 0, z: 0 }, ...given }: Stage = {},
) {
  const rules = { ...RULES, ...given };
  const doors = new Doors(new Collider({ mesh: Array.isArray(mesh) ? meshOf(mesh) : mesh, hash: "" }, boxes));
  const physics = new LevelPhysics(rules, { heightAt: heightAt ?? (() => 0) }, heightAt ? holes : [EVERYWHERE], doors);
  const body: Body = { x: 0, y: 0, z: 0, vx: 0, vy: 0, vz: 0, yaw: 0, maxSpeed: 5, grounded: true };
  physics.place(body, at);
  const trail: (Vec3 & { grounded: boolean })[] = [];
  function steer(input: Partial<MoveInput>, seconds: number, dt = 0.2): Body {
    for (let piece = 0; piece < Math.round(seconds / dt); piece++) {
      const jump = piece === 0 && input.jump === true;
      physics.step(body, { x: 0, z: 0, yaw: undefined, fields: {}, ...input, jump }, dt);
      trail.push({ ...body });
    }
    return body;
  }
  return { physics, doors, rules, body, steer, trail };
}
