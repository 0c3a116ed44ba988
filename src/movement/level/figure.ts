import type { MovementRules } from "../physics.js";

export interface LevelRules extends MovementRules {
  stepHeight: number;
  bodyHeight: number;
}

/** Metres by which a body is slimmer and shorter than its settings, which is more than a level's rounding. */
export const SKIN = 1e-3;
/** Metres that any body steps up, so that it does not trip over a seam. */
export const LEAST_STEP = 0.01;
const LEAST_RADIUS = 0.02;
/** Rise over run at 80 degrees. A steeper face is a wall whatever `maxSlope` says, since few walls are quite upright. */
const STEEPEST = 5.67;

/**
 * A body is an upright cylinder that comes to a point at its feet, like a pencil. The point stands on any slope that can
 * be walked, and the taper rides over the edges of stairs.
 */
export class Figure {
  readonly radius: number;
  readonly height: number;
  readonly step: number;
  /** Rise over run of the steepest face that gives a footing. */
  readonly walkable: number;
  /** Rise over run of the body's underside. */
  readonly taper: number;
  /** How far a ledge must reach under a body to give a footing, so that a wall's mouldings are no ladder. */
  readonly tread: number;

  constructor({ bodyRadius, bodyHeight, stepHeight, maxSlope }: LevelRules) {
    this.radius = Math.max(bodyRadius, LEAST_RADIUS);
    this.height = bodyHeight - SKIN;
    this.step = Math.max(stepHeight, LEAST_STEP) + SKIN;
    // Rounded, since runtimes differ in a tangent's last bit, and a little more, for a ramp of exactly the limit.
    this.walkable = Math.round(Math.min(Math.tan((maxSlope * Math.PI) / 180), STEEPEST) * 1e6) / 1e6 + SKIN;
    this.taper = Math.min(this.walkable, this.height / 2 / this.radius);
    this.tread = Math.min(0.1, this.radius / 4);
  }
}

/** Which heights stop a body on one leg of its way. What is lower goes under it, and what is higher over it. */
export class Band {
  head = 0;
  #base = 0;
  #step = 0;

  constructor(private readonly figure: Figure) {}

  /** For feet at `y` that may climb `step` above `base`. */
  set(y: number, base: number, step: number): void {
    this.head = y + this.figure.height;
    this.#base = base;
    this.#step = step;
  }

  /** The highest that a face of this slope may be and go under the body. A ramp may always reach in past the tread. */
  knee(slope: number): number {
    const { walkable, tread } = this.figure;
    const ramp = slope <= walkable ? 2 * slope * tread : 0;
    return Math.min(this.#base + Math.max(this.#step, ramp), this.head - LEAST_STEP);
  }
}
