import type { Area, Ground, Vec2, Vec3 } from "../../game/geometry.js";
import type { Body, Step } from "../../game/motion.js";
import { type Bounds, segmentHitsBox } from "../boxes.js";
import { SLACK } from "../rays.js";
import { ZonePhysics } from "../zone-physics.js";
import type { Doors } from "./doors.js";
import { Faces } from "./face.js";
import { type LevelRules, SKIN } from "./figure.js";
import { LevelStep } from "./level-step.js";
import { terrainAt } from "./scenery.js";

/** Metres below everything at which a body has fallen out of the world. */
const ABYSS = 20;
/** Metres within which a body is moved aside from a wall or a door that it was put in. */
const ASIDE = 4;
/** Metres that a ray goes to learn whether it starts inside something. */
const FAR = 1e4;
const UP = { x: 0, y: 1, z: 0 };
/** A little off the axes, along which seams run. */
const AROUND = [0.1, 1.7, 3.3, 4.9].map((angle) => ({ x: Math.cos(angle), y: 0, z: Math.sin(angle) }));

/** The server's physics in a zone with a level, steps, holes or doors. */
export class LevelPhysics extends ZonePhysics {
  readonly #step: LevelStep;
  readonly #column = new Faces();

  constructor(
    rules: LevelRules,
    ground: Ground,
    holes: readonly Area[],
    readonly doors: Doors,
    customStep?: Step,
  ) {
    const step = new LevelStep(rules, { ground, holes, boxes: doors.boxes, triangles: doors });
    super(rules, ground, doors.boxes, customStep, step);
    this.#step = step;
  }

  override floorAt(point: Vec3): number {
    return this.#step.floorAt(point);
  }

  override hasLost({ x, y, z }: Body): boolean {
    return this.gravity > 0 && y < Math.min(this.doors.collider.bottom, this.heightAt(x, z)) - ABYSS;
  }

  /** A move is believed if a path with one bend, at most half a metre aside or up, is clear at the knee and the neck. */
  override blocks(from: Vec3, to: Vec3): boolean {
    // A body that starts inside a box may walk out of it.
    const boxes = this.obstacles.around(from, to, SLACK).filter((box) => !this.#holds(box, from));
    const underground = [from, to].some(({ x, y, z }) => y < terrainAt(this.#step.scenery, x, z) - SKIN);
    const { step, height } = this.#step.figure;
    const firstHit = (start: Vec3, end: Vec3): number => {
      const hits = [Math.min(Math.max(step, SLACK), height / 2), Math.max(height - SLACK, height / 2)].map((up) => {
        const [a, b] = [start, end].map(({ x, y, z }) => ({ x, y: y + up, z }));
        const hit = Math.min(this.doors.raycast(a, b), underground ? this.#step.rayCrossesGround(a, b, 1) : Infinity);
        return boxes.reduce((first, box) => Math.min(first, segmentHitsBox(a, b, box, box.bottom, box.top)), hit);
      });
      return Math.min(...hits);
    };
    const fraction = firstHit(from, to);
    if (fraction === Infinity) return false;
    return !bends(from, to, fraction).some((via) => firstHit(from, via) === Infinity && firstHit(via, to) === Infinity);
  }

  /** After a door changed: moves a body out of it, or lets one fall that stood on it. Returns whether it did. */
  makeWay(body: Body, name: string): boolean {
    const door = this.doors.collider.doors.get(name)?.extent;
    const { radius, height, step } = this.#step.figure;
    const { x, y, z } = body;
    if (!door || x < door.minX - radius || x > door.maxX + radius || z < door.minZ - radius || z > door.maxZ + radius)
      return false;
    if (y + height < door.minY || y - step > door.maxY) return false;
    const spot = { ...body };
    const isInDoor = (): boolean => {
      const within = spot.x > door.minX && spot.x < door.maxX && spot.z > door.minZ && spot.z < door.maxZ;
      const across = door.maxX - door.minX + door.maxZ - door.minZ;
      // Where a door meets its posts, a ray may strike either, so one of its own sides seen from behind is enough.
      return within && AROUND.some((direction) => this.#isEnclosed(spot, [direction], across));
    };
    const waist = ({ x, y, z }: Vec3): Vec3 => ({ x, y: y + height / 2, z });
    const isReached = (): boolean => this.doors.without(name, () => this.raycast(waist(body), waist(spot)) >= 1);
    for (const place of rings(body, this.world, ASIDE)) {
      Object.assign(spot, place, { y });
      if (!this.#step.walker.settle(spot) || isInDoor() || !isReached()) continue;
      // With no gravity, a walker whose floor has gone is put on the one below.
      const grounded = body.grounded && (spot.grounded || this.gravity === 0);
      if (spot.x === x && spot.z === z && Math.abs(spot.y - y) < SKIN && spot.grounded === body.grounded) return false;
      Object.assign(body, { x: spot.x, y: spot.y, z: spot.z, grounded, vy: body.grounded ? 0 : body.vy });
      if (grounded && !spot.grounded) this.restore(body);
      return true;
    }
    return false;
  }

  protected override stand(body: Body, y: number | undefined): void {
    const { x, z } = body;
    if (y !== undefined && this.#staysAt(body, y)) return;
    // In empty space a body floats.
    const floats = y === undefined && this.gravity === 0 && !this.doors.collider.hasMesh;
    if (y !== undefined && this.#standsOn(body, rings({ x, z }, this.world, ASIDE), y, this.#step.figure.height))
      return;
    if (this.#standsOn(body, floats ? [{ x, z }] : this.#everywhere({ x, z }), y, Infinity)) return;
    Object.assign(body, { x, y: y ?? 0, z });
    this.#step.walker.settle(body);
  }

  /** Keeps a given height, unless that is under every floor or has a face through the body. Over nothing, it falls. */
  #staysAt(body: Body, y: number): boolean {
    body.y = y;
    if (!this.#step.walker.settle(body)) return false;
    return body.grounded || this.floorAt(body) !== -Infinity || this.#floorsAt(body.x, body.z).length === 0;
  }

  /** Takes the first of these places that has room on a floor, the nearest to `y` and at most `within` from it. */
  #standsOn(body: Body, places: Iterable<Vec2>, y: number | undefined, within: number): boolean {
    const gap = (floor: number): number => (y === undefined ? 0 : Math.abs(floor - y));
    // A flat map has nothing overhead but the tops of its walls, which may overlap.
    const directions = this.doors.collider.flat ? [UP] : [UP, ...AROUND];
    for (const { x, z } of places) {
      for (const floor of this.#floorsAt(x, z).sort((a, b) => gap(a) - gap(b))) {
        if (gap(floor) > within) break;
        Object.assign(body, { x, y: floor, z });
        if (this.#step.walker.settle(body) && body.grounded && !this.#isEnclosed(body, directions, FAR)) return true;
      }
    }
    return false;
  }

  /** Places all over the world, the nearest first, and then on triangles, since rings can miss a small island. */
  *#everywhere(centre: Vec2): Generator<Vec2> {
    const { min, max } = this.world;
    yield* rings(centre, this.world, max.x - min.x + max.z - min.z);
    const { vertices, triangles } = this.doors.collider.tree;
    for (let at = 0, stride = 4 * Math.ceil(triangles.length / 4000); at < triangles.length; at += stride) {
      const corners = [...triangles.subarray(at, at + 3)];
      const [x, z] = [0, 2].map((axis) => corners.reduce((sum, corner) => sum + vertices[corner + axis] / 3, 0));
      if (x >= min.x && x <= max.x && z >= min.z && z <= max.z) yield { x, z };
    }
  }

  /** The heights that could be walked on, the likeliest first: from the ground upwards, and then those in caves. */
  #floorsAt(x: number, z: number): number[] {
    const column = this.#column;
    column.extent.set(x, -Infinity, z, x, Infinity, z);
    column.count = 0;
    this.doors.gather(column);
    const faces = column.list
      .slice(0, column.count)
      .filter((face) => face.slope <= this.#step.figure.walkable && face.covers(x, z));
    const point = { x, y: 0, z };
    const terrain = terrainAt(this.#step.scenery, x, z);
    const tops = this.obstacles.around(point, point, 0).map(({ top }) => top);
    const floors = [terrain, ...tops, ...faces.map((face) => face.heightAt(x, z))]
      .filter(Number.isFinite)
      .sort((a, b) => a - b);
    if (this.doors.collider.flat) return floors.slice(0, 1);
    return [...floors.filter((y) => y >= terrain), ...floors.filter((y) => y < terrain).reverse()];
  }

  /** Whether a body is within something solid: in a box, or with the back of a triangle in each of these directions. */
  #isEnclosed(body: Body, directions: Vec3[], metres: number): boolean {
    if (this.obstacles.around(body, body, 0).some((box) => this.#holds(box, body))) return true;
    const from = { x: body.x, y: body.y + this.#step.figure.height / 2, z: body.z };
    return directions.every(({ x, y, z }) => {
      const to = { x: from.x + x * metres, y: from.y + y * metres, z: from.z + z * metres };
      return this.doors.raycast(from, to) <= 1 && this.doors.collider.tree.hitBehind;
    });
  }

  #holds(box: Bounds, feet: Vec3): boolean {
    const { step, height } = this.#step.figure;
    return segmentHitsBox(feet, feet, box, box.bottom - height + SKIN, box.top - step) === 0;
  }
}

/** The centre, and then points of the world on ever wider rings round it. */
function* rings({ x, z }: Vec2, { min, max }: Area, widest: number): Generator<Vec2> {
  yield { x, z };
  for (let radius = 0.25; radius <= widest; radius = Math.max(radius + 0.25, radius * 1.2)) {
    for (let angle = 0; angle < 16; angle++) {
      const place = {
        x: x + radius * Math.cos((angle * Math.PI) / 8),
        z: z + radius * Math.sin((angle * Math.PI) / 8),
      };
      if (place.x >= min.x && place.x <= max.x && place.z >= min.z && place.z <= max.z) yield place;
    }
  }
}

/** Where a real path may have bent, if the straight one is stopped at `fraction`. */
function bends(from: Vec3, to: Vec3, fraction: number): Vec3[] {
  const [dx, dy, dz] = [to.x - from.x, to.y - from.y, to.z - from.z];
  const slack = SLACK / Math.hypot(dx, dz);
  if (slack === Infinity) return [];
  // Off a ledge it went out and then down, and onto one up and then in.
  const ledge = dy < 0 ? { x: to.x, y: from.y, z: to.z } : { x: from.x, y: to.y, z: from.z };
  const shares = [fraction, Math.min(1, fraction + slack / 2), Math.min(1, fraction + slack)];
  return [
    ledge,
    ...shares.flatMap((share) => {
      const [x, y, z] = [from.x + dx * share, from.y + dy * share, from.z + dz * share];
      return [
        { x: x - dz * slack, y, z: z + dx * slack },
        { x: x + dz * slack, y, z: z - dx * slack },
        { x, y: y + SLACK, z },
      ];
    }),
  ];
}
