import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../base/backoff.js";
import { NinegridError } from "../game/errors.js";
import type { Config } from "../server/config/index.js";
import { ShardProcess } from "./shard-process.js";
import { onStopSignal } from "./signals.js";

const BACKOFF = { firstMs: 500, mostMs: 30_000 };
/** A shard that has run for this long before it crashes is started again without a longer wait. */
const HEALTHY_MS = 60_000;

/** The flags that tell each of several shards apart. */
export function shardFlags({ redis, publicUrl, port, name }: Config, count: number): string[][] {
  if (!redis) throw new NinegridError("invalid_config", "--shards needs Redis to share the world. Add --redis URL.");
  if (publicUrl) {
    const message = "--shards cannot share one publicUrl. Start each shard by itself, with its own --public-url.";
    throw new NinegridError("invalid_config", message);
  }
  return Array.from({ length: count }, (_, index) => [
    `--port=${port === 0 ? 0 : port + index}`,
    ...(name ? [`--name=${name}-${index}`] : []),
  ]);
}

/** Runs shards as child processes, for `--shards` and `--watch`. */
export class Supervisor {
  private children: ShardProcess[] = [];
  private turn = Promise.resolve();
  private stopping = false;
  private reviving = 0;

  constructor(
    private readonly flags: string[][],
    private readonly watching: boolean,
  ) {
    onStopSignal(
      () => void this.exit(true),
      () => {
        for (const child of this.children) child.kill();
      },
    );
  }

  /** Stops the shards that run, if any, and starts them all. */
  restart(): void {
    this.turn = this.turn.then(async () => {
      await this.stopAll();
      if ((await this.startAll()) || this.stopping) return;
      if (this.watching) console.log("Waiting for a change.");
      else await this.exit(false);
    });
  }

  /** In turn, so that a fault which all of them share is printed once. */
  private async startAll(): Promise<boolean> {
    for (const flags of this.flags) {
      if (this.stopping) return false;
      const child = this.spawn(flags);
      if (!(await child.started)) return false;
      if (!this.watching) void this.keepAlive(child, flags);
    }
    return true;
  }

  private spawn(flags: string[]): ShardProcess {
    const child = new ShardProcess(flags);
    this.children.push(child);
    return child;
  }

  /** Starts a shard again each time that it crashes. One that ends cleanly was drained on purpose. */
  private async keepAlive(first: ShardProcess, flags: string[]): Promise<void> {
    for (let child = first, crashes = 0; ; child = this.spawn(flags)) {
      const startedAt = performance.now();
      const clean = await child.ended;
      if (this.stopping) return;
      this.children.splice(this.children.indexOf(child), 1);
      if (clean) break;
      if (performance.now() - startedAt > HEALTHY_MS) crashes = 0;
      const waitMs = backoffMs(crashes++, BACKOFF);
      console.error(`ninegrid: a shard ended unexpectedly, and starts again in ${waitMs / 1000} s.`);
      this.reviving++;
      await sleep(waitMs);
      this.reviving--;
      if (this.stopping) return;
    }
    if (this.children.length + this.reviving === 0) process.exit(0);
  }

  /** In turn, so that each has somewhere to hand its regions and the last saves them all. */
  private async stopAll(): Promise<boolean> {
    let clean = true;
    for (const child of this.children.toReversed()) clean = (await child.stop()) && clean;
    this.children = [];
    return clean;
  }

  private async exit(succeeded: boolean): Promise<never> {
    this.stopping = true;
    process.exit((await this.stopAll()) && succeeded ? 0 : 1);
  }
}
