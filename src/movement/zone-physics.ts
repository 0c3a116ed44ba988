import { invalid } from "../game/check.js";
import type { Place, Vec3 } from "../game/geometry.js";
import type { Body } from "../game/motion.js";
import { clamp, Physics } from "./physics.js";
import { moveIsBlocked } from "./rays.js";
import { GROUND_SNAP } from "./sweep.js";

/** Adds what only the server asks: where to put a body, and whether a reported move can be true. */
export class ZonePhysics extends Physics {
  /** Puts a body in the world, on a floor unless `y` is above it. Then it falls, or with no gravity it flies. */
  place(body: Body, at: Place): void {
    if (!(Number.isFinite(at.x) && Number.isFinite(at.z) && Number.isFinite(at.y ?? 0))) {
      throw invalid(
        `A position must have finite x and z, and y if given, not (${at.x}, ${at.y ?? "ground"}, ${at.z}).`,
      );
    }
    body.x = clamp(at.x, this.world.min.x, this.world.max.x);
    body.z = clamp(at.z, this.world.min.z, this.world.max.z);
    body.vy = 0;
    this.stand(body, at.y);
  }

  /** Puts a stored body back where it was. The floor or the world's size may have changed since. */
  restore(body: Body): void {
    const { x, y, z, grounded } = body;
    this.place(body, { x, y, z });
    if (!grounded || body.grounded || this.gravity > 0) return;
    const floor = this.floorAt(body);
    this.place(body, { x, y: floor === -Infinity ? undefined : floor, z });
  }

  /** The height of the floor at or under a point, or -Infinity. */
  floorAt(point: Vec3): number {
    const tops = this.obstacles.around(point, point, 0).map(({ top }) => top);
    return Math.max(...[this.heightAt(point.x, point.z), ...tops].filter((y) => y <= point.y + GROUND_SNAP));
  }

  /** Whether a body in the air has fallen out of the world. */
  hasLost(_body: Body): boolean {
    return false;
  }

  /** Whether a reported move passes through an obstacle, with half a metre of slack for corners and jumps. */
  blocks(from: Vec3, to: Vec3): boolean {
    return this.obstacles.size > 0 && moveIsBlocked(this.obstacles, from, to);
  }

  /** Gives a height to a body that has its x and z. */
  protected stand(body: Body, y = -Infinity): void {
    const { x, z } = body;
    this.contacts.gather(body, 0);
    const floor = Math.max(this.heightAt(x, z), this.contacts.topUnder(x, y + GROUND_SNAP, z));
    body.grounded = y <= floor + GROUND_SNAP;
    body.y = body.grounded ? floor : y;
  }
}
