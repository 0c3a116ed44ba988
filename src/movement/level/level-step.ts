import type { Place, Vec3 } from "../../game/geometry.js";
import type { Body } from "../../game/motion.js";
import type { LevelMoves } from "../physics.js";
import { rayHitsGround, rayHitsObstacles } from "../rays.js";
import { SlopeLimit } from "../slope.js";
import { GROUND_SNAP } from "../sweep.js";
import { Figure, type LevelRules, SKIN } from "./figure.js";
import { EVERYWHERE, inHole, type Scenery, terrainAt, triangleUnder } from "./scenery.js";
import { Walker } from "./walker.js";

/** Metres by which a ray is lifted, so that one along a floor, or from the feet of a body on it, is above that floor. */
const LIFT = 1e-4;
/** A ray that passes through the ground in more holes than this is taken to be clear of it. */
const MAX_CROSSINGS = 16;

/** Moves bodies and casts rays in a zone with a level, steps or holes, alike on the server and in a client. */
export class LevelStep implements LevelMoves {
  readonly figure: Figure;
  readonly walker: Walker;
  readonly #slope: SlopeLimit;

  constructor(
    rules: LevelRules,
    readonly scenery: Scenery,
  ) {
    this.figure = new Figure(rules);
    this.#slope = new SlopeLimit(scenery.ground, rules.maxSlope);
    this.walker = new Walker(rules, this.figure, scenery, this.#slope);
  }

  raycast(from: Vec3, to: Vec3): number {
    const { boxes, triangles } = this.scenery;
    const lifted = ({ x, y, z }: Vec3): Vec3 => ({ x, y: y + LIFT, z });
    const solid = Math.min(rayHitsObstacles(boxes, from, to), triangles.raycast(lifted(from), lifted(to)));
    return Math.min(solid, this.rayCrossesGround(from, to, Math.min(solid, 1)));
  }

  /** The height of the floor at or under a point, or -Infinity. */
  floorAt(point: Vec3): number {
    const { x, y, z } = point;
    const { scenery } = this;
    const highest = y + GROUND_SNAP;
    const tops = scenery.boxes.around(point, point, 0).map(({ top }) => top);
    const others = [terrainAt(scenery, x, z), ...tops].filter((height) => height <= highest);
    return Math.max(triangleUnder(scenery.triangles, { x, y: highest, z }), ...others);
  }

  groundFor(from: Vec3, { x, y, z }: Place): number {
    const { height, step } = this.figure;
    let feet = y;
    if (feet === undefined) {
      // Which of the floors there is meant shows from walking to it.
      const walked = {
        x: from.x,
        y: from.y,
        z: from.z,
        vx: x - from.x,
        vy: 0,
        vz: z - from.z,
        yaw: 0,
        maxSpeed: 0,
        grounded: true,
      };
      this.walker.run(walked, 1);
      if (walked.grounded && Math.abs(walked.x - x) + Math.abs(walked.z - z) < SKIN) return walked.y;
      feet = Math.max(from.y, walked.y);
    }
    const floor = this.floorAt({ x, y: feet + step, z });
    const terrain = terrainAt(this.scenery, x, z);
    return floor !== -Infinity && feet + height <= terrain ? floor : Math.max(floor, terrain);
  }

  advance(body: Body, dt: number): void {
    this.walker.run(body, dt);
  }

  allowsJump(body: Body): boolean {
    return body.y !== terrainAt(this.scenery, body.x, body.z) || this.#slope.allowsJump(body);
  }

  /** The ground stops a ray from either side, except in a hole. */
  rayCrossesGround(from: Vec3, to: Vec3, until: number): number {
    const { scenery } = this;
    if (scenery.holes.some(({ min }) => min.x <= EVERYWHERE.min.x)) return Infinity;
    const at = (share: number, up: number): Vec3 => ({
      x: from.x + (to.x - from.x) * share,
      y: up * (from.y + (to.y - from.y) * share),
      z: from.z + (to.z - from.z) * share,
    });
    let up = from.y < scenery.ground.heightAt(from.x, from.z) - SKIN ? -1 : 1;
    for (let crossings = 0, start = 0; crossings < MAX_CROSSINGS; crossings++, up = -up) {
      // Seen upside down, a ray in a cave is above the ground.
      const ground = { heightAt: (x: number, z: number): number => up * scenery.ground.heightAt(x, z) };
      const share = rayHitsGround(ground, at(start, up), at(until, up), 1);
      if (share === Infinity) break;
      start += (until - start) * share;
      const { x, z } = at(start, 1);
      if (!inHole(scenery, x, z)) return start;
    }
    return Infinity;
  }
}
