import type { HandoffOutbox } from "../../cluster/handoff/outbox.js";
import type { Peer } from "../../cluster/peers/peer.js";
import type { Peers } from "../../cluster/peers/peers.js";
import type { Journal } from "../../persistence/journal/journal.js";
import { SETTLE_MS } from "../../session/play/call-queue.js";
import type { Sessions } from "../../session/play/sessions.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { Directory } from "../lobby/directory.js";
import { putSteps, unlistRoomStep } from "../model/room-record.js";
import type { HostedRoom } from "./hosted-room.js";
import type { Hosting } from "./hosting.js";

/** Spreads a drain over time, so that neither shard stalls. */
const ROOMS_PER_STEP = 100;
const PLAYERS_PER_STEP = 100;

/**
 * A draining shard's rooms. Each is frozen whole, and one transaction makes another shard the owner of its row and
 * its entities' records and puts it all in that shard's inbox. If the transaction fails, the room thaws here.
 */
export class Migration {
  private startedAt: number | undefined;

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "clock">,
    private readonly journal: Pick<Journal, "stalled">,
    private readonly peers: Pick<Peers, "get">,
    private readonly sessions: Pick<Sessions, "byId">,
    private readonly outbox: Pick<HandoffOutbox, "roomsBoundFor" | "sendRoom">,
    private readonly directory: Pick<Directory, "leastLoaded">,
    private readonly hosting: Pick<Hosting, "hosted" | "remove">,
  ) {}

  /** Moves some rooms. Returns whether any are left that another shard could take. */
  step(): boolean {
    const { id, clock } = this.runtime;
    this.startedAt ??= clock.now();
    const impatient = clock.now() - this.startedAt > SETTLE_MS;
    const coming = (host: string): number => this.outbox.roomsBoundFor(host);
    let [left, moved, players] = [false, 0, 0];
    for (const room of this.hosting.hosted.values()) {
      if (moved >= ROOMS_PER_STEP || players >= PLAYERS_PER_STEP) break;
      const heir = this.peers.get(this.directory.leastLoaded(room.record.zone, coming));
      if (!heir) continue;
      left = true;
      if (this.journal.stalled || !this.canMove(room, heir, impatient)) continue;
      moved++;
      players += room.zone.viewers.size;
      const { zone, record } = room;
      this.outbox.sendRoom(zone, heir, record, [...putSteps(record, heir.id, true), unlistRoomStep(record.name, id)]);
      this.hosting.remove(room);
    }
    return left;
  }

  /** Those who are on their way out leave first, and running commands are given time to end. */
  private canMove({ record, zone, recovering }: HostedRoom, heir: Peer, impatient: boolean): boolean {
    const isSettled = ({ id, type, destination }: { id: number; type: string; destination?: object }): boolean => {
      const session = this.sessions.byId.get(id);
      if (session?.state === "closing" || !heir.card.entityTypes.includes(type)) return false;
      return impatient || !(destination || session?.calls.busy);
    };
    return record.phase === "live" && !recovering && [...zone.entities.values()].every(isSettled);
  }
}
