import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { BakedTile, Baker, TileJob } from "../navigation/tile.js";
import type { WorkerSetup } from "./worker.js";

/** A thread can only run built code, so this leads to dist/ from src/ too. */
const WORKER = "../../dist/baking/worker.js";
/** Enough to keep the thread busy through a tick, and few enough for `bakeNow` to wait behind. */
const MOST_SENT = 8;
const LONGEST_BAKE_MS = 30_000;

interface Order {
  job: TileJob;
  done(tile: BakedTile | Error): void;
}

interface Thread {
  worker: Worker;
  port: MessagePort;
  replies: Int32Array;
}

/**
 * Bakes on a thread that starts with the first tile. Recast is WebAssembly, which cannot be loaded synchronously and
 * does not survive running out of memory; a thread can be waited for, and replaced.
 */
export class ThreadBaker implements Baker {
  private thread: Thread | undefined;
  private readonly waiting: Order[] = [];
  private readonly sent: Order[] = [];

  constructor(private readonly cacheFolder?: string) {}

  get backlog(): number {
    return this.waiting.length + this.sent.length;
  }

  bakeSoon(job: TileJob, done: Order["done"]): void {
    this.waiting.push({ job, done });
    this.send(MOST_SENT);
  }

  bakeNow(job: TileJob): BakedTile | Error {
    let result: BakedTile | Error | undefined;
    this.waiting.unshift({ job, done: (tile) => (result = tile) });
    while (!result) {
      this.send(this.sent.length === 0 ? 1 : 0);
      const { port, replies } = this.start();
      const count = Atomics.load(replies, 0);
      const reply = receiveMessageOnPort(port);
      if (reply) this.receive(reply.message);
      else if (Atomics.wait(replies, 0, count, LONGEST_BAKE_MS) === "timed-out") this.receive("it took too long");
    }
    this.send(MOST_SENT);
    return result;
  }

  async close(): Promise<void> {
    this.waiting.length = this.sent.length = 0;
    await this.stop();
  }

  private send(most: number): void {
    for (const order of this.waiting.splice(0, most - this.sent.length)) {
      this.sent.push(order);
      this.start().port.postMessage(order.job);
    }
  }

  private receive(reply: BakedTile | string): void {
    const order = this.sent.shift();
    if (typeof reply === "string") {
      void this.stop();
      this.waiting.unshift(...this.sent.splice(0));
    }
    order?.done(typeof reply === "string" ? new Error(reply) : reply);
  }

  private start(): Thread {
    if (this.thread) return this.thread;
    const { port1: port, port2 } = new MessageChannel();
    const replies = new Int32Array(new SharedArrayBuffer(4));
    const workerData: WorkerSetup = { port: port2, replies, cacheFolder: this.cacheFolder };
    const worker = new Worker(new URL(WORKER, import.meta.url), { workerData, transferList: [port2], execArgv: [] });
    const hear = (reply: BakedTile | string): void => {
      if (this.thread?.worker !== worker) return;
      this.receive(reply);
      this.send(MOST_SENT);
    };
    worker.on("error", (error) => hear(String(error))).unref();
    port.on("message", hear).unref();
    this.thread = { worker, port, replies };
    return this.thread;
  }

  private async stop(): Promise<void> {
    const { thread } = this;
    this.thread = undefined;
    thread?.port.close();
    await thread?.worker.terminate();
  }
}
