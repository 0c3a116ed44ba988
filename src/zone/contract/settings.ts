import type { Area, Box, Place } from "../../game/geometry.js";

export interface TriggerArea extends Box {
  name: string;
  /** Sends a player who enters to this place. */
  portal?: { zone: string; position: Place };
}

/** One zone's part of the config, with every default filled in. */
export interface ZoneSettings {
  tickMs: number;
  world: Area;
  aoi: { chunkSize: number; radius: number; hysteresis: number; tolerance: number; bytesPerSecond: number };
  movement: {
    mode: "input" | "reported";
    maxSpeed: number;
    /** Metres per second squared; 0 keeps entities on the ground. */
    gravity: number;
    jumpSpeed: number;
    /** Degrees; 90 is no limit. */
    maxSlope: number;
    bodyRadius: number;
    bodyHeight: number;
    stepHeight: number;
    maxRewindMs: number;
  };
  obstacles: (Box & { name?: string })[];
  /** Where the terrain is missing. With no terrain, that is everywhere. */
  holes: readonly Area[];
  areas: TriggerArea[];
  rooms: { limit: number; maxPlayers: number; emptySeconds: number; seatSeconds: number; cachedEvents: number };
  instanced: boolean;
  openToClients: boolean;
}
