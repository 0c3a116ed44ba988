// A town of over 100,000 triangles: rolling ground, and in each block a round tower or a turned house with a porch.
import { randomFrom } from "../workloads.mjs";

export const TOWN_METRES = 512;
const BLOCK = 16;
const GROUND_CELL = 4;
const TOWER_SIDES = 40;

const heightAt = (x, z) => 2 + Math.sin(x / 19) + Math.cos(z / 23);

/** The text of an OBJ file, and how many triangles it has. */
export function townObj() {
  const random = randomFrom(11);
  const lines = [];
  let triangles = 0;
  const face = (...corners) => {
    lines.push(...corners.map((corner) => `v ${corner.map((metres) => metres.toFixed(3)).join(" ")}`));
    lines.push(`f ${corners.map((_, index) => index - corners.length).join(" ")}`);
    triangles += corners.length - 2;
  };
  const prism = (outline, top) => {
    for (const [index, [x, z]] of outline.entries()) {
      const [nextX, nextZ] = outline[(index + 1) % outline.length];
      face([x, -1, z], [x, top, z], [nextX, top, nextZ], [nextX, -1, nextZ]);
    }
    face(...outline.toReversed().map(([x, z]) => [x, top, z]));
  };

  const onGround = (x, z) => [x, heightAt(x, z), z];
  for (let x = 0; x < TOWN_METRES; x += GROUND_CELL) {
    for (let z = 0; z < TOWN_METRES; z += GROUND_CELL) {
      const [farX, farZ] = [x + GROUND_CELL, z + GROUND_CELL];
      face(onGround(x, z), onGround(x, farZ), onGround(farX, farZ), onGround(farX, z));
    }
  }
  for (let x = BLOCK / 2; x < TOWN_METRES; x += BLOCK) {
    for (let z = BLOCK / 2; z < TOWN_METRES; z += BLOCK) {
      const turn = 2 * Math.PI * random();
      const ring = (sides, radius) =>
        Array.from({ length: sides }, (_, side) => turn + (2 * Math.PI * side) / sides).map((angle) => [
          x + radius * Math.cos(angle),
          z + radius * Math.sin(angle),
        ]);
      const isTower = random() < 0.5;
      prism(isTower ? ring(TOWER_SIDES, 2 + 2 * random()) : ring(4, 5), heightAt(x, z) + 6);
      if (!isTower) prism(ring(4, 6.5), heightAt(x, z) + 0.25);
    }
  }
  return { text: `${lines.join("\n")}\n`, triangles };
}
