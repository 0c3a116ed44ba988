import type { Clock } from "../../base/clock.js";
import type { Vec3 } from "../../game/geometry.js";
import { Faces } from "../../movement/level/face.js";
import type { Triangles } from "../../movement/level/scenery.js";
import { ENTRY_WORDS, TRIANGLE_WORDS } from "../../movement/level/streaming.js";

/** Each is at most 20 kB. */
const MAX_PIECES = 512;
const MAX_ASKING = 6;
const ASK_AGAIN_MS = 1000;

/** A piece as a chunk lists it. */
export interface Entry {
  piece: number;
  /** The lowest corner, then the highest. */
  box: Float32Array;
}

interface Piece {
  box: Float32Array;
  floats?: Float32Array;
  words?: Uint32Array;
  /** When it may be asked for. */
  dueAt: number;
}

export interface PieceSource {
  fetch(level: string, piece: number): Promise<Uint8Array>;
  revise(change: () => void): void;
}

export function entriesOf(bytes: Uint8Array): Entry[] {
  const [floats, words] = wordsOf(bytes);
  return Array.from({ length: floats.length / ENTRY_WORDS }, (_, index) => ({
    piece: words[ENTRY_WORDS * (index + 1) - 1],
    box: floats.subarray(ENTRY_WORDS * index),
  }));
}

/** The copy is aligned, and outlives the frame. */
function wordsOf(bytes: Uint8Array): [Float32Array, Uint32Array] {
  const { buffer } = new Uint8Array(bytes);
  return [new Float32Array(buffer), new Uint32Array(buffer)];
}

/** The pieces of one level that a client has fetched. They are kept across handoffs, rooms and visits to other zones. */
export class LevelPieces implements Triangles {
  /** The parts that are not solid in the player's zone. */
  open = new Set<number>();
  /** In order of use, oldest first. */
  readonly #pieces = new Map<number, Piece>();
  readonly #crossed = new Faces();
  #asking = 0;

  constructor(
    readonly level: string,
    private readonly clock: Clock,
    private readonly source: PieceSource,
  ) {}

  has({ piece }: Entry): boolean {
    return this.#pieces.get(piece)?.floats !== undefined;
  }

  /** Keeps these, and fetches the first few that are missing. */
  want(entries: Entry[]): void {
    for (const { piece: number, box } of entries.slice(0, MAX_PIECES)) {
      const piece = this.#pieces.get(number) ?? { box, dueAt: -Infinity };
      this.#pieces.delete(number);
      this.#pieces.set(number, piece);
      if (this.#asking < MAX_ASKING && this.clock.now() >= piece.dueAt) void this.#fill(piece, number);
    }
    for (const number of this.#pieces.keys()) {
      if (this.#pieces.size <= MAX_PIECES) break;
      this.#pieces.delete(number);
    }
  }

  gather(faces: Faces): void {
    for (const { box, floats, words } of this.#pieces.values()) {
      if (!floats || !words || !faces.extent.meets(box, 0)) continue;
      for (let at = 0; at < floats.length; at += TRIANGLE_WORDS) {
        if (!this.open.has(words[at + 9])) faces.offer(floats, at, at + 3, at + 6);
      }
    }
  }

  raycast(from: Vec3, to: Vec3): number {
    const faces = this.#crossed;
    const [min, max] = [Math.min, Math.max].map((pick) => [pick(from.x, to.x), pick(from.y, to.y), pick(from.z, to.z)]);
    faces.extent.set(min[0], min[1], min[2], max[0], max[1], max[2]);
    faces.count = 0;
    this.gather(faces);
    return faces.list.slice(0, faces.count).reduce((first, face) => Math.min(first, face.hit(from, to)), Infinity);
  }

  async #fill(piece: Piece, number: number): Promise<void> {
    piece.dueAt = Infinity;
    this.#asking++;
    try {
      const [floats, words] = wordsOf(await this.source.fetch(this.level, number));
      this.source.revise(() => Object.assign(piece, { floats, words }));
    } catch {
      piece.dueAt = this.clock.now() + ASK_AGAIN_MS;
    } finally {
      this.#asking--;
    }
  }
}
