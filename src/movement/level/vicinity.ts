import type { Vec3 } from "../../game/geometry.js";
import type { BBox, Bounds } from "../boxes.js";
import { TOUCH } from "../contacts.js";
import { Faces } from "./face.js";
import type { Figure } from "./figure.js";
import { offerBox, type Scenery } from "./scenery.js";

/** Metres gathered beyond the need, so that a body which climbs or slides seldom has to gather again. */
const SPARE_HEIGHT = 0.5;
const SPARE_WIDTH = 0.05;

/** The faces around the body that is being moved: the level's triangles, and those of the boxes. */
export class Vicinity extends Faces {
  /** How far the body is expected to go. */
  aheadX = 0;
  aheadZ = 0;
  /** Rises whenever the faces change. */
  edition = 0;
  readonly #boxes: Bounds[] = [];
  readonly #area: BBox = { minX: 0, minY: 0, maxX: 0, maxY: 0 };

  constructor(
    private readonly figure: Figure,
    private readonly scenery: Scenery,
  ) {
    super();
  }

  /** For another body, or after the scenery may have changed. */
  forget(): void {
    this.extent.minX = Infinity;
  }

  /** Makes sure of all that the body could touch on moving by (dx, dz), and then down by `drop` or up by `rise`. */
  cover(body: Vec3, dx: number, dz: number, drop: number, rise: number): void {
    const { radius, height, step } = this.figure;
    const { extent, aheadX, aheadZ } = this;
    const { x, y, z } = body;
    const minX = x + Math.min(0, dx) - radius;
    const maxX = x + Math.max(0, dx) + radius;
    const minZ = z + Math.min(0, dz) - radius;
    const maxZ = z + Math.max(0, dz) + radius;
    const minY = y - drop - step;
    const maxY = y + rise + height;
    const within = minX >= extent.minX && maxX <= extent.maxX && minZ >= extent.minZ && maxZ <= extent.maxZ;
    if (within && minY >= extent.minY && maxY <= extent.maxY) return;
    extent.minX = Math.min(minX, x + aheadX - radius) - SPARE_WIDTH;
    extent.maxX = Math.max(maxX, x + aheadX + radius) + SPARE_WIDTH;
    extent.minZ = Math.min(minZ, z + aheadZ - radius) - SPARE_WIDTH;
    extent.maxZ = Math.max(maxZ, z + aheadZ + radius) + SPARE_WIDTH;
    extent.minY = minY - SPARE_HEIGHT;
    extent.maxY = maxY + SPARE_HEIGHT;
    this.count = 0;
    this.scenery.triangles.gather(this);
    if (this.scenery.boxes.size > 0) this.#gatherBoxes(body);
    this.edition++;
  }

  #gatherBoxes({ x, y, z }: Vec3): void {
    const { extent, figure } = this;
    const area = this.#area;
    area.minX = extent.minX;
    area.maxX = extent.maxX;
    area.minY = extent.minZ;
    area.maxY = extent.maxZ;
    const count = this.scenery.boxes.gather(area, this.#boxes);
    for (let at = 0; at < count; at++) {
      const box = this.#boxes[at];
      // A body that was put down inside a box may walk out of it.
      const level = y + figure.step < box.top && y + figure.height > box.bottom + 2 * TOUCH;
      if (!(level && x > box.minX && x < box.maxX && z > box.minY && z < box.maxY)) offerBox(this, box);
    }
  }
}
