import type { TestShard, TestWorld } from "../../../src/testing/index.js";
import type { SimulatedShard } from "../../../src/testing/test-shard.js";
import type { Game } from "./game.js";

/** `gentle` loses no shard and `failover` loses confirmed writes; `harsh` has everything but that. */
export type Weather = "gentle" | "harsh" | "failover";

const KINDS = {
  gentle: ["hiccup", "drain", "drain", "blip", "refusal"],
  failover: ["hiccup", "failover"],
  harsh: ["hiccup", "pause", "pause", "crash", "crash", "drain", "blip", "outage", "isolate", "refusal"],
} as const;

/** Does things to the cluster at random, and replaces each shard that it ends. */
export class Faults {
  readonly story: string[] = [];
  readonly faults: string[] = [];
  replacing = false;
  /** A shard that loses the store as it starts gives up, and leaves a lease for the others to revoke. */
  failures = 0;
  /** When the last pause or outage is over. */
  until = 0;

  constructor(
    private readonly kit: TestWorld<Game>,
    private readonly random: () => number,
    private readonly weather: Weather,
    private readonly failOver: (lagMs: number) => void,
    private readonly addShard: () => Promise<unknown>,
  ) {}

  act() {
    const { kit, random } = this;
    const running = kit.shards.filter((shard) => shard.running);
    if (running.length < 4 && random() < 0.12) this.follow("a shard joins", this.addShard());
    if (random() > 0.06) return;
    const kinds = KINDS[this.weather];
    const kind = kinds[Math.floor(random() * kinds.length)];
    // One that is draining can be hit too.
    const victims = kind === "crash" && random() < 0.3 ? kit.shards : running;
    const shard = victims[Math.floor(random() * victims.length)];
    const ms = Math.round(kind === "hiccup" || kind === "blip" ? random() * 700 : 1500 + random() * 4500);
    if (kind === "drain" || kind === "crash") {
      if (running.length < 3) return;
      if (kind === "drain") this.follow(`${shard.name} drains`, shard.drain());
      else {
        this.note(`${shard.name} crashes`);
        shard.crash({ silent: random() < 0.3 });
      }
      return;
    }
    if (kind === "failover") {
      const lagMs = Math.round(random() * 1500);
      this.note(`failover loses ${lagMs} ms`);
      kit.outage(random() * 1000);
      this.failOver(lagMs);
      return;
    }
    // Short faults that follow one another closely add up to a lost lease.
    if (this.weather !== "harsh" && kit.elapsed < this.until + 3000) return;
    if (kind === "refusal") return this.refuseWrites(random() < 0.5 ? running : [shard], ms);
    this.note(`${kind} of ${kind === "outage" || kind === "blip" ? "the store" : shard.name} for ${ms} ms`);
    this.until = Math.max(this.until, kit.elapsed + ms);
    if (kind === "hiccup" || kind === "pause") shard.pause(ms);
    else if (kind === "isolate") shard.outage(ms);
    else kit.outage(ms);
  }

  /** Crashes and failed starts can leave no shard at all. */
  rest() {
    if (!this.kit.shards.some(({ running }) => running)) this.follow("a shard joins", this.addShard());
  }

  /** Ends a rolling update, one shard at a time. */
  replace(older: TestShard<Game>) {
    if (this.replacing) return;
    this.replacing = true;
    const replaced = this.addShard().then(() => older.drain());
    this.follow(
      `${older.name} is replaced`,
      replaced.finally(() => {
        this.replacing = false;
      }),
    );
  }

  /** Every write, or those over a size. A lease's renewal fits the least, and a shard's card the greatest. */
  private refuseWrites(shards: readonly unknown[], ms: number) {
    const overBytes = this.random() < 0.4 ? undefined : Math.round(10 + this.random() * 1500);
    const refused = shards as SimulatedShard<Game>[];
    this.note(`writes over ${overBytes ?? 0} bytes of ${refused.map(({ name }) => name)} are refused for ${ms} ms`);
    this.until = Math.max(this.until, this.kit.elapsed + ms);
    for (const shard of refused) shard.refuseWrites(ms, overBytes);
  }

  private note(what: string) {
    this.story.push(`${Math.round(this.kit.elapsed)} ms: ${what}`);
  }

  private follow(what: string, change: Promise<unknown>) {
    this.note(what);
    void change.catch((error) => {
      this.note(`${what}: ${error.code}`);
      this.failures++;
      // The kit never hears again from a shard that crashes while it starts.
      if (!["store_unavailable", "shutting_down", "timed_out"].includes(error.code))
        this.faults.push(`${what}: ${error}`);
    });
  }
}
