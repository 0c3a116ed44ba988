import type { ZoneSettings } from "./settings.js";

/** How far a zone has run. */
export interface TickState {
  readonly settings: ZoneSettings;
  readonly tick: number;
  /** The latest tick whose move phase has run. */
  readonly movedTo: number;
  /** World time of the latest tick, in milliseconds. */
  readonly time: number;
}
