import { join } from "node:path";
import { scratchFolder } from "../../support/cli.js";
import { block, floor, type Soup, stairs, wall } from "./stage.js";

/**
 * A yard from -40 to 40, paved with 3,200 triangles. Stairs from x = 2 lead to a gallery at y = 3, from x = 6 to 20, with
 * a `hatch` in it from x = 14 to 16. A wall at x = -10 has a `gate` from z = -2 to 2. Returns the OBJ file's path.
 */
export function houseFile(): string {
  const paving = Array.from({ length: 1600 }, (_, at) => [2 * (at % 40) - 40, 2 * Math.floor(at / 40) - 40]);
  const objects: Record<string, Soup> = {
    yard: paving.flatMap(([x, z]) => floor(x, z, x + 2, z + 2)),
    gallery: [...stairs(2, 12, 0.25, 0.3), ...block(10, -2, 14, 2, 2.8, 3), ...block(16, -2, 20, 2, 2.8, 3)],
    hatch: floor(14, -2, 16, 2, 3),
    fence: [...wall(-10, -40, -10, -2), ...wall(-10, 2, -10, 40)],
    gate: block(-10.5, -2, -9.5, 2, 0, 3),
  };
  const lines = Object.entries(objects).flatMap(([name, soup]) => [
    `o ${name}`,
    ...Array.from(
      { length: soup.length / 3 },
      (_, at) => `v ${soup.slice(3 * at, 3 * at + 3).join(" ")}${at % 3 === 2 ? "\nf -3 -2 -1" : ""}`,
    ),
  ]);
  return join(scratchFolder({ "house.obj": lines.join("\n") }), "house.obj");
}
