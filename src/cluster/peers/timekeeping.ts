import { deadline } from "../../base/clock.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { Peer } from "./peer.js";
import type { Peers } from "./peers.js";
import type { WorldClock } from "./world-clock.js";

/** A few beats, for a message that has to be sent again. */
const PATIENCE_MS = 2000;

const knowsTime = ({ card }: Peer): boolean => card.time !== undefined && card.state !== "joining";

/** Keeps all shards on one time when the store's clock steps. The oldest records the step, and each tells newcomers. */
export class Timekeeping {
  private readonly told: Promise<number>;

  constructor(
    private readonly runtime: Pick<Runtime, "boot" | "status" | "clock" | "attempt">,
    private readonly worldClock: WorldClock,
    private readonly peers: Pick<Peers, "all" | "on">,
  ) {
    this.told = new Promise((resolve) => peers.on("time", ({ epoch }) => resolve(epoch)));
  }

  adjust(): Promise<void> {
    const { boot, status, attempt } = this.runtime;
    const oldest = !this.peers.all().some((peer) => knowsTime(peer) && peer.card.boot < boot);
    return attempt(() => this.worldClock.adjust(oldest && status.state !== "joining"));
  }

  greet(peer: Peer): void {
    const { status, attempt } = this.runtime;
    if (status.state === "joining" || peer.card.state !== "joining") return;
    void attempt(async () => peer.send("time", { epoch: await this.worldClock.ownEpoch() }));
  }

  /** For a shard that is starting: the step may be too recent to have been recorded. */
  async agree(): Promise<void> {
    if (!this.peers.all().some(knowsTime)) return;
    const epoch = await deadline<number | undefined>(this.runtime.clock, PATIENCE_MS, this.told, () => undefined);
    if (epoch !== undefined) await this.worldClock.agree(epoch);
  }
}
