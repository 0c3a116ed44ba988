import type { Area } from "../../game/geometry.js";

/** The JSON of a `$level` event. The first after a welcome has `walking` and every open part, and later ones changes. */
export interface LevelNews {
  zone: string;
  walking?: Walking;
  open: number[];
  shut: number[];
}

export interface Walking {
  /** The same for the same triangles, cut into the same pieces. */
  level: string;
  stepHeight: number;
  bodyHeight: number;
  holes: readonly Area[];
}

/** An entry in a chunk's list of pieces is the six floats of the piece's box, then its number. Each word has 32 bits. */
export const ENTRY_WORDS = 7;
/** A piece's triangle is the nine floats of its corners, then its part. */
export const TRIANGLE_WORDS = 10;
