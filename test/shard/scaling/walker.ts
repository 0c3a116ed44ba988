import type { Client } from "../../../src/client/index.js";

export interface Point {
  x: number;
  z: number;
}

/** Where a player was at a tick, as its own client heard it. */
export interface Footprint extends Point {
  tick: number;
  shard: string;
  /** `performance.now()` on arrival. */
  heardAt: number;
}

export interface Hide {
  tick: number;
  id: number;
  /** From the viewer to where it last saw the entity, along the longer axis. */
  metres: number;
}

/** A stretch of a region's border: `across` is the axis that crosses it. */
export interface Beat {
  across: "x" | "z";
  home: Point;
}

/** The default `movement.maxSpeed`. */
export const WALK_SPEED = 5;
const STRAY_METRES = 40;

/** A real SDK client that zigzags over one border, and notes all that happens to it. */
export class Walker {
  readonly track: Footprint[] = [];
  readonly hides: Hide[] = [];
  /** `after` is the index in `track` of the last tick before it. */
  readonly drops: { code: string; after: number }[] = [];
  handoffs = 0;
  closedWith: string | undefined;
  private walking = true;
  private turnAt = 0;

  constructor(
    readonly client: Client,
    private readonly beat: Beat,
    private readonly random: () => number,
  ) {
    client.on("tick", () => this.ticked());
    client.on("drop", ({ code }) => this.drops.push({ code, after: this.track.length - 1 }));
    client.on("close", ({ code }) => {
      this.closedWith = code;
    });
    client.on("hide", ({ id, position }) => {
      const { x, z } = client.me.position;
      this.hides.push({ tick: client.tick, id, metres: Math.max(Math.abs(position.x - x), Math.abs(position.z - z)) });
    });
    this.ticked();
  }

  get latest(): Footprint {
    return this.track[this.track.length - 1];
  }

  get away(): boolean {
    return this.drops.at(-1)?.after === this.track.length - 1;
  }

  halt(): void {
    this.walking = false;
    this.client.move({ x: 0, z: 0 });
  }

  walkOn(): void {
    this.walking = true;
  }

  private ticked(): void {
    const { tick, shard, tickMs, me } = this.client;
    const { x, z } = me.position;
    if (this.track.length > 0 && shard !== this.latest.shard) this.handoffs++;
    this.track.push({ tick, shard, x, z, heardAt: performance.now() });
    if (!this.walking || tick < this.turnAt) return;

    const { across, home } = this.beat;
    const along = across === "x" ? "z" : "x";
    const fromHome = { x: x - home.x, z: z - home.z };
    const way = { x: 0, z: 0 };
    way[across] = (fromHome[across] > 0 ? -1 : 1) * (5 + 10 * this.random()) - fromHome[across];
    way[along] = 15 * (2 * this.random() - 1 - fromHome[along] / STRAY_METRES);
    this.client.move(way);
    this.turnAt = tick + ((Math.hypot(way.x, way.z) / WALK_SPEED) * 1000) / tickMs;
  }
}
