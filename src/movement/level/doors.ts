import type { Vec3 } from "../../game/geometry.js";
import type { BBox, Bounds, Solids } from "../boxes.js";
import type { Collider, PartBox } from "./collider.js";
import type { Faces } from "./face.js";
import type { Triangles } from "./scenery.js";

interface DoorChange {
  name: string;
  solid: boolean;
  /** The parts that it made solid or opened. Another open name may keep some of its parts open. */
  parts: number[];
}

/** Which of a collider's named things are open in one zone or room, and so its triangles and boxes that are solid. */
export class Doors implements Triangles {
  readonly boxes: Solids;
  readonly #open = new Set<string>();
  readonly #listeners = new Set<(change: DoorChange) => void>();
  /** For each part, how many open runs it is in. Rooms that open nothing have none. */
  #counts: Uint32Array | undefined;

  constructor(readonly collider: Collider) {
    const { boxes } = collider;
    const isSolid = ({ box }: Bounds<PartBox>): boolean => !this.isOpen(box.part);
    this.boxes = {
      size: boxes.size,
      around: (from, to, margin) => boxes.around(from, to, margin).filter(isSolid),
      gather(area: BBox, out: Bounds<PartBox>[]): number {
        const count = boxes.gather(area, out);
        let kept = 0;
        for (let at = 0; at < count; at++) if (isSolid(out[at])) out[kept++] = out[at];
        return kept;
      },
    };
  }

  /** The names that are not solid. */
  get open(): ReadonlySet<string> {
    return this.#open;
  }

  get openParts(): number[] {
    const parts: number[] = [];
    for (const [part, count] of this.#counts?.entries() ?? []) if (count > 0) parts.push(part);
    return parts;
  }

  isOpen(part: number): boolean {
    return Boolean(this.#counts?.[part]);
  }

  /** Returns a function that ends the listening. */
  onChange(listener: (change: DoorChange) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** A name that the collider lacks is ignored, since one that was stored may have left the level. */
  set(name: string, solid: boolean): void {
    if (!this.collider.doors.has(name) || solid !== this.#open.has(name)) return;
    if (solid) this.#open.delete(name);
    else this.#open.add(name);
    const parts = this.#count(name, solid ? -1 : 1);
    for (const listener of this.#listeners) listener({ name, solid, parts });
  }

  /** Answers a question as if that were open, without telling anyone. */
  without<T>(name: string, ask: () => T): T {
    this.#count(name, 1);
    try {
      return ask();
    } finally {
      this.#count(name, -1);
    }
  }

  gather(faces: Faces): void {
    this.collider.tree.gather(faces, this.#counts);
  }

  raycast(from: Vec3, to: Vec3): number {
    return this.collider.tree.raycast(from, to, this.#counts);
  }

  #count(name: string, change: 1 | -1): number[] {
    this.#counts ??= new Uint32Array(this.collider.parts);
    const changed: number[] = [];
    for (const [first, end] of this.collider.doors.get(name)?.runs ?? []) {
      for (let part = first; part < end; part++) {
        this.#counts[part] += change;
        if (this.#counts[part] === Math.max(0, change)) changed.push(part);
      }
    }
    return changed;
  }
}
