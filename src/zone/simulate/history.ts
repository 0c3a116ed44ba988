import type { Vec3 } from "../../game/geometry.js";
import { MotionRecord } from "../../protocol/motion-record.js";
import type { ZoneEntity } from "../entities/entity.js";

/** Tick, x, y, z, packed velocity, and whether it was a warp. */
const WORDS = 6;

/** The motion records that viewers were sent lately, so that a hit can be judged by what a client drew. */
export class History {
  private readonly depth: number;
  private words = new Int32Array(0);
  private counts = new Uint32Array(0);
  private readonly found = new MotionRecord();

  constructor(
    private readonly tickMs: number,
    maxRewindMs: number,
    public firstTick: number,
  ) {
    this.depth = Math.ceil(maxRewindMs / tickMs) + 2;
  }

  open(handle: number): void {
    if (handle >= this.counts.length) {
      const { words, counts } = this;
      this.counts = new Uint32Array(Math.max(16, handle * 2));
      this.words = new Int32Array(this.counts.length * this.depth * WORDS);
      this.counts.set(counts);
      this.words.set(words);
    }
    this.counts[handle] = 0;
  }

  add(handle: number, motion: MotionRecord, warp: boolean): void {
    const { words } = this;
    const at = (handle * this.depth + (this.counts[handle]++ % this.depth)) * WORDS;
    words[at] = motion.tick - this.firstTick;
    words[at + 1] = motion.x;
    words[at + 2] = motion.y;
    words[at + 3] = motion.z;
    words[at + 4] = motion.velocity;
    words[at + 5] = warp ? 1 : 0;
  }

  /** Where clients drew the entity at a world time: between its reckoned positions at the ticks on either side. */
  positionAt(entity: ZoneEntity, timeMs: number): Vec3 {
    if (this.counts[entity.handle] === 0) return entity.position;
    const ticks = timeMs / this.tickMs;
    const share = ticks - Math.floor(ticks);
    const before = this.entryAt(entity.handle, Math.floor(ticks));
    const next = this.entryAt(entity.handle, Math.ceil(ticks));
    const a = this.reckon(before, Math.floor(ticks));
    // Clients draw a teleport as a snap at its tick, not as a slide.
    const b = this.reckon(this.words[next + 5] === 1 ? before : next, Math.ceil(ticks));
    return { x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share, z: a.z + (b.z - a.z) * share };
  }

  /** Where in `words` the record in force at a tick starts. */
  private entryAt(handle: number, tick: number): number {
    const { words, depth } = this;
    const count = this.counts[handle];
    const wanted = tick - this.firstTick;
    let at = 0;
    for (let entry = count - 1; entry >= Math.max(0, count - depth); entry--) {
      at = (handle * depth + (entry % depth)) * WORDS;
      if (words[at] <= wanted) break;
    }
    return at;
  }

  private reckon(at: number, tick: number): Vec3 {
    const { words, found } = this;
    const wanted = tick - this.firstTick;
    [found.x, found.y, found.z, found.velocity] = words.subarray(at + 1, at + WORDS);
    const position = { x: 0, y: 0, z: 0 };
    found.reckon((Math.max(0, wanted - words[at]) * this.tickMs) / 1000, position);
    return position;
  }
}
