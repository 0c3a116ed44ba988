import type { Box, Place } from "../../src/game/geometry.js";
import type { Body, MoveInput, Step } from "../../src/game/motion.js";
import { Obstacles } from "../../src/movement/boxes.js";
import type { MovementRules } from "../../src/movement/physics.js";
import { ZonePhysics } from "../../src/movement/zone-physics.js";

interface Scene extends Partial<MovementRules> {
  boxes?: Box[];
  heightAt?: (x: number, z: number) => number;
  step?: Step;
  at?: Place;
}

export function box(minX: number, minZ: number, maxX: number, maxZ: number, bottom?: number, top?: number): Box {
  return { min: { x: minX, y: bottom, z: minZ }, max: { x: maxX, y: top, z: maxZ } };
}

/** One body with a top speed of 5 m/s and a radius of 0.5 m, in a world 200 m across. */
export function scene({ boxes, heightAt = () => 0, step, at = { x: 0, z: 0 }, ...rules }: Scene = {}) {
  const world = { min: { x: -100, z: -100 }, max: { x: 100, z: 100 } };
  const obstacles = new Obstacles(boxes);
  const physics = new ZonePhysics(
    { world, gravity: 0, jumpSpeed: 8, maxSlope: 90, bodyRadius: 0.5, ...rules },
    { heightAt },
    obstacles,
    step,
  );
  const body: Body = { x: 0, y: 0, z: 0, vx: 0, vy: 0, vz: 0, yaw: 0, maxSpeed: 5, grounded: true };
  physics.place(body, at);
  function steer(input: Partial<MoveInput>, seconds: number, pieces = 1): Body {
    for (let piece = 0; piece < pieces; piece++) {
      const jump = piece === 0 && input.jump === true;
      physics.step(body, { x: 0, z: 0, yaw: undefined, fields: {}, ...input, jump }, seconds / pieces);
    }
    return body;
  }
  return { physics, obstacles, body, steer };
}
