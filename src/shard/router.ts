import { NinegridError } from "../game/errors.js";
import { peersFrame } from "../protocol/control-frames.js";
import type { Gate } from "../session/entry/client-socket.js";
import type { RequestOf, Router } from "../session/ports/router.js";
import type { Snapshot } from "../zone/entities/snapshot.js";
import type { Shard } from "./shard.js";

/** Enough for a client to find one that is alive. */
const MOST_PEER_URLS = 8;

/** Sends clients to the right shard. */
export class ShardRouter implements Router {
  constructor(private readonly shard: Shard) {
    shard.membership.on("evict", ({ character }) => {
      void shard.sessions.byCharacter.get(character)?.logOut(new NinegridError("replaced"));
    });
  }

  get closedBecause(): Router["closedBecause"] {
    if (!this.shard.ready) return "shutting_down";
    return this.shard.ticker.overloaded ? "overloaded" : undefined;
  }

  peerUrls(): string[] {
    const serving = [...this.shard.membership.peers.values()].filter(({ card }) => card.state === "serving");
    serving.sort((a, b) => Number(b.responsive) - Number(a.responsive) || a.card.players - b.card.players);
    return serving.slice(0, MOST_PEER_URLS).map(({ card }) => card.url);
  }

  tellClientsOfPeers(): void {
    const frame = peersFrame(this.peerUrls());
    for (const gate of this.shard.sessions.gates) if (gate.session) gate.connection.send(frame);
  }

  urlOf(shard: string): string | undefined {
    const peer = this.shard.membership.peers.get(shard);
    return peer?.responsive ? peer.card.url : undefined;
  }

  homeOf({ zone, position: [x, , z] }: Snapshot): string | undefined {
    const border = this.shard.borders.get(zone);
    return border?.peerFor(border.grid.ofPoint({ x, z }))?.card.url;
  }

  evict(shard: string, character: string): void {
    const peer = this.shard.membership.peers.get(shard);
    if (peer?.responsive) peer.send("evict", { character });
  }

  redeem(gate: Gate, hello: RequestOf<"hello">): void {
    this.shard.arrivals.redeem(gate, hello);
  }
}
