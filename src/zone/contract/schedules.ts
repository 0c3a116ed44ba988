import type { AnyGame } from "../../game/define-game.js";
import type { Vec2 } from "../../game/geometry.js";
import type { World } from "./api.js";

/** Runs once in the whole world each time that it is due. After a time with no shard running, it runs once. */
export type Schedule<G extends AnyGame = AnyGame> = {
  /** It runs on the shard that has this place in `zone`: by default, the middle of `main`. */
  at?: Vec2;
  zone?: string;
  /** What it does is stored together with the mark that it ran. `due` is in seconds, as `world.now` is. */
  run(world: World<G>, info: { due: number }): void | Promise<void>;
} & (
  | { everySeconds: number; cron?: never; timezone?: never }
  /** `timezone` is an IANA name, and UTC by default. */
  | { cron: string; timezone?: string; everySeconds?: never }
);
