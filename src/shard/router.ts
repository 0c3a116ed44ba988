import type { HandoffInbox } from "../cluster/handoff/inbox.js";
import type { Builds } from "../cluster/peers/builds.js";
import type { Peers } from "../cluster/peers/peers.js";
import type { Borders } from "../cluster/regions/border.js";
import { NinegridError } from "../game/errors.js";
import type { Router } from "../session/entry/router.js";
import type { Sessions } from "../session/play/sessions.js";
import type { ClientSocket, RequestOf } from "../session/ports/client-socket.js";
import { isReady, type ShardStatus } from "../session/ports/runtime.js";
import type { Snapshot } from "../zone/entities/snapshot.js";
import type { Ticker } from "./ticker.js";

/** Enough for a client to find one that is alive. */
const MOST_PEER_URLS = 8;
const ZONE_RETRY_MS = 1000;

/** Sends clients to the right shard. */
export class ShardRouter implements Router {
  constructor(
    private readonly status: Readonly<ShardStatus>,
    private readonly peers: Pick<Peers, "get" | "all" | "on">,
    private readonly builds: Pick<Builds, "peerWith" | "othersHave">,
    private readonly borders: Borders,
    sessions: Pick<Sessions, "byCharacter">,
    private readonly inbox: Pick<HandoffInbox, "redeem">,
    private readonly ticker: Pick<Ticker, "overloaded">,
  ) {
    peers.on("evict", ({ character }) => {
      void sessions.byCharacter.get(character)?.logOut(new NinegridError("replaced"));
    });
  }

  get closedBecause(): Router["closedBecause"] {
    if (!isReady(this.status)) return "shutting_down";
    return this.ticker.overloaded ? "overloaded" : undefined;
  }

  peerUrls(): string[] {
    const serving = this.peers.all().filter(({ card }) => card.state === "serving");
    serving.sort((a, b) => Number(b.responsive) - Number(a.responsive) || a.card.players - b.card.players);
    return serving.slice(0, MOST_PEER_URLS).map(({ card }) => card.url);
  }

  urlOf(shard: string): string | undefined {
    const peer = this.peers.get(shard);
    return peer?.responsive ? peer.card.url : undefined;
  }

  homeOf({ zone, position: [x, , z] }: Snapshot): string | undefined {
    const border = this.borders.get(zone);
    const peer = border ? border.peerFor(border.grid.ofPoint({ x, z })) : this.builds.peerWith(zone);
    if (border || peer || !this.builds.othersHave(zone)) return peer?.card.url;
    throw new NinegridError("busy", `No shard runs the zone ${zone} just now.`, { retryAfterMs: ZONE_RETRY_MS });
  }

  evict(shard: string, character: string): void {
    const peer = this.peers.get(shard);
    if (peer?.responsive) peer.send("evict", { character });
  }

  redeem(socket: ClientSocket, hello: RequestOf<"hello">): void {
    this.inbox.redeem(socket, hello);
  }
}
