import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, ConnectOptions } from "../../../src/client/index.js";
import type { NinegridError } from "../../../src/index.js";
import { seededRandom } from "../../../src/testing/seeded-random.js";
import { until } from "../../support/until.js";
import { type Beat, Walker } from "./walker.js";

/** Where regions meet in the default world. */
const BORDERS = [-512, 0, 512];
const BEAT_METRES = 1500;
const LOGINS_AT_ONCE = 50;

/** The built SDK, loaded by Node itself: through a test runner's transform, a crowd costs more than its shards. */
const builtSdk = (): typeof import("../../../src/client/index.js") =>
  createRequire(import.meta.url)("../../../dist/client/index.js");

type Credentials = (name: string) => ConnectOptions;

/** Players who keep crossing the borders between regions. */
export class Crowd {
  readonly walkers: Walker[] = [];

  /** Spreads the logins over `urls`, whichever shard each player belongs on. */
  async enter(urls: string[], count: number, credentials: Credentials = (name) => ({ name })): Promise<void> {
    let next = 0;
    const logInSome = async () => {
      while (next < count) {
        const index = next++;
        const random = seededRandom(index + 1);
        const beat = beatOf(index, random());
        const options = { ...credentials(`walker-${index}`), params: { x: `${beat.home.x}`, z: `${beat.home.z}` } };
        this.walkers.push(new Walker(await logIn(urls[index % urls.length], options), beat, random));
      }
    };
    await Promise.all(Array.from({ length: LOGINS_AT_ONCE }, logInSome));
  }

  get shards(): Set<string> {
    return new Set(this.walkers.map(({ client }) => client.shard));
  }

  get handoffs(): number {
    return this.walkers.reduce((sum, walker) => sum + walker.handoffs, 0);
  }

  /** The codes with which clients were closed for good. */
  get closes(): string[] {
    return this.walkers.flatMap((walker) => walker.closedWith ?? []);
  }

  /** The codes with which clients lost their socket and had to resume. */
  get drops(): string[] {
    return this.walkers.flatMap((walker) => walker.drops.map(({ code }) => code));
  }

  /** Resolves once `count` shards have players, and there have been `crossings` more handoffs since. */
  async playOn(count: number, crossings: number): Promise<void> {
    await until(() => this.closes.length > 0 || this.shards.size === count);
    const target = this.handoffs + crossings;
    await until(() => this.closes.length > 0 || this.handoffs >= target);
  }

  /** Resolves once the server has stopped everyone. */
  async halt(): Promise<void> {
    for (const walker of this.walkers) walker.halt();
    await until(() => this.walkers.every(({ client: { me } }) => me.velocity.x === 0 && me.velocity.z === 0));
  }

  async leave(): Promise<void> {
    await Promise.allSettled(this.walkers.map(({ client }) => client.close()));
  }
}

/** On a busy machine a shard rightly asks newcomers to wait. */
async function logIn(url: string, options: ConnectOptions, tries = 20): Promise<Client> {
  try {
    return await builtSdk().connect(url, options);
  } catch (error) {
    const { code, retryAfterMs } = error as NinegridError;
    if (code !== "overloaded" || tries === 1) throw error;
    await sleep(retryAfterMs);
    return logIn(url, options, tries - 1);
  }
}

function beatOf(index: number, share: number): Beat {
  const border = BORDERS[index % BORDERS.length];
  const along = (share - 0.5) * BEAT_METRES;
  return index % 2 === 0
    ? { across: "x", home: { x: border, z: along } }
    : { across: "z", home: { x: along, z: border } };
}
