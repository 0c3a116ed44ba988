import { setTimeout as sleep } from "node:timers/promises";
import { Bot } from "./bot.js";
import type { Login } from "./bot-link.js";
import type { Route } from "./routes.js";
import { Tally } from "./tally.js";

const STEP_MS = 25;
const LOGINS_AT_ONCE = 200;

/** Sends one bot along each route. */
export class Swarm {
  readonly tally = new Tally();
  /** The time that all bots together have played, in seconds. */
  botSeconds = 0;
  seconds = 0;
  private readonly live = new Map<Bot, Route>();
  private launched = 0;
  private loggingIn = 0;
  private stopping = false;

  constructor(
    private readonly url: string,
    private readonly plan: { route: Route; login: Login }[],
  ) {}

  /** Resolves once every bot has logged out or failed. */
  async run(limitSeconds: number): Promise<void> {
    const startedAt = performance.now();
    while (!this.stopping && this.seconds < limitSeconds && (this.live.size > 0 || this.launched < this.plan.length)) {
      this.launchDue();
      await sleep(STEP_MS);
      const now = performance.now();
      const seconds = (now - startedAt) / 1000;
      this.botSeconds += this.tally.playing * (seconds - this.seconds);
      this.seconds = seconds;
      for (const [bot, route] of this.live) {
        if (!bot.playing) continue;
        bot.pulse(now);
        if (!route.steer(bot, seconds)) {
          this.live.set(bot, FINISHED);
          void bot.leave();
        }
      }
    }
    await Promise.all([...this.live.keys()].map((bot) => bot.leave()));
  }

  stop(): void {
    this.stopping = true;
  }

  private launchDue(): void {
    while (this.loggingIn < LOGINS_AT_ONCE && this.plan[this.launched]?.route.start.seconds <= this.seconds) {
      const { route, login } = this.plan[this.launched++];
      const bot = new Bot(this.url, login, this.tally);
      this.live.set(bot, route);
      this.loggingIn++;
      void bot.joined.then(() => this.loggingIn--);
      void bot.ended.then(() => this.live.delete(bot));
    }
  }
}

const FINISHED: Route = { start: { seconds: 0, x: 0, z: 0 }, steer: () => true };
