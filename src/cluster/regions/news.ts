import type { Peer } from "../peers/peer.js";
import type { GhostNews } from "../peers/peer-messages.js";

export const MESSAGE_SIZE = 256 * 1024;

/** One tick's news for one peer, sent in messages of a moderate size. */
export class News {
  entries = nothing();
  private size = 0;

  constructor(
    readonly peer: Peer,
    private readonly zone: string,
  ) {}

  get queued(): number {
    return this.peer.queued + this.size;
  }

  added(size: number): void {
    this.size += size;
    if (this.size >= MESSAGE_SIZE) this.send();
  }

  send(covers?: number): void {
    if (this.size === 0 && covers === undefined) return;
    this.peer.send("ghosts", { zone: this.zone, ...this.entries, covers });
    this.entries = nothing();
    this.size = 0;
  }
}

const nothing = (): GhostNews => ({ removed: [], whole: [], motions: [], states: [] });
