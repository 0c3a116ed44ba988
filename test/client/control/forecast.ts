import type { Client } from "../../../src/client/contract/api.js";
import { Prediction } from "../../../src/client/control/prediction.js";
import type { Vec3 } from "../../../src/game/geometry.js";

const apart = (a: Vec3, b: Vec3) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

/** Holds what one client drew for each tick, a round trip before it could know, against where the server then had it. */
export class Forecast {
  /** In metres, for each tick so far. */
  errors: number[] = [];
  private readonly predicted = new Map<number, Vec3>();
  private latest = 0;

  /** For the game's `tick` hook, which runs before the tick's moves. */
  readonly tick = (world): void => {
    const [player] = world.entities("player");
    const predicted = this.predicted.get(Math.round((world.now * 1000) / this.tickMs) - 1);
    if (player && predicted) this.errors.push(apart(predicted, player.position));
  };

  constructor(private readonly tickMs = 200) {}

  /** Draws one frame, and returns where the player is drawn. */
  draw(client: Client): Vec3 {
    const { at } = Prediction.prototype;
    const forecast = this;
    Prediction.prototype.at = function (timeMs, tickMs, surroundings) {
      const tick = Math.floor(timeMs / tickMs);
      const placement = tick > forecast.latest && at.call(this, tick * tickMs, tickMs, surroundings);
      if (placement) forecast.predicted.set(tick, placement.position);
      forecast.latest = tick;
      return at.call(this, timeMs, tickMs, surroundings);
    };
    try {
      return client.sample().me.position;
    } finally {
      Prediction.prototype.at = at;
    }
  }

  /** Forgets a teleport, or a start without the level. */
  reset(): void {
    this.errors = [];
    this.predicted.clear();
  }
}
