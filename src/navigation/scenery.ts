import type { Area, Box, Vec3 } from "../game/geometry.js";
import type { Doors } from "../movement/level/doors.js";
import { Extent, Faces } from "../movement/level/face.js";
import type { ZonePhysics } from "../movement/zone-physics.js";
import type { HeightField } from "../terrain/height-field.js";
import type { Walker } from "./tile.js";

export interface Layout {
  world: Area;
  walker: Walker;
  ground: HeightField;
  /** Where the ground is missing. */
  holes: readonly Area[];
}

/** What a navmesh is made from, with one zone's doors as they stand now. */
export class Scenery {
  constructor(
    readonly layout: Layout,
    private readonly doors: Doors,
    private readonly physics: Pick<ZonePhysics, "floorAt" | "raycast">,
  ) {}

  boxesIn({ min, max }: Area): Box[] {
    return this.doors.boxes.around({ x: min.x, y: 0, z: min.z }, { x: max.x, y: 0, z: max.z }, 0).map(({ box }) => box);
  }

  facesIn({ min, max }: Area): Faces["list"] {
    const faces = new Faces();
    faces.extent.set(min.x, -Infinity, min.z, max.x, Infinity, max.z);
    this.doors.gather(faces);
    return faces.list.slice(0, faces.count);
  }

  /** The same text for every zone of a map in which the area is the same. */
  openDoorsIn(area: Area): string {
    const near = [...this.doors.open].filter((name) => overlap(this.areaOf(name), area));
    return near.length > 0 ? JSON.stringify(near.sort()) : "";
  }

  onChange(listener: (area: Area) => void): void {
    this.doors.onChange(({ name }) => listener(this.areaOf(name)));
  }

  /** A point in the air is taken down to the floor under it, if there is one. */
  footingOf({ x, y, z }: Vec3, grounded = false): Vec3 {
    const floor = grounded ? y : this.physics.floorAt({ x, y, z });
    return { x, y: floor === -Infinity ? y : floor, z };
  }

  /** At the height of a waist. */
  sees(a: Vec3, b: Vec3): boolean {
    const waist = ({ x, y, z }: Vec3): Vec3 => ({ x, y: y + this.layout.walker.bodyHeight / 2, z });
    return this.physics.raycast(waist(a), waist(b)) >= 1;
  }

  private areaOf(door: string): Area {
    const { minX, minZ, maxX, maxZ } = this.doors.collider.doors.get(door)?.extent ?? new Extent();
    return { min: { x: minX, z: minZ }, max: { x: maxX, z: maxZ } };
  }
}

/** Areas that only touch do not overlap. */
export const overlap = (a: Area, b: Area): boolean =>
  a.min.x < b.max.x && b.min.x < a.max.x && a.min.z < b.max.z && b.min.z < a.max.z;

export const intersection = (a: Area, b: Area): Area => ({
  min: { x: Math.max(a.min.x, b.min.x), z: Math.max(a.min.z, b.min.z) },
  max: { x: Math.min(a.max.x, b.max.x), z: Math.min(a.max.z, b.max.z) },
});
