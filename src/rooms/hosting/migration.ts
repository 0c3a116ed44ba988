import { pack } from "../../cluster/handoff/packed-entity.js";
import type { Peer } from "../../cluster/peers/peer.js";
import { NinegridError } from "../../game/errors.js";
import { redirectFrame } from "../../protocol/control-frames.js";
import { SETTLE_MS } from "../../session/play/call-queue.js";
import type { Shard } from "../../shard/shard.js";
import { putSteps, unlistStep } from "../model/room-record.js";
import type { HostedRoom } from "./hosted-room.js";

/** Spreads a drain over time, so that neither shard stalls. */
const ROOMS_PER_STEP = 100;
const PLAYERS_PER_STEP = 100;

/**
 * A draining shard's rooms. Each is frozen whole, and one transaction makes another shard the owner of its row and
 * its entities' records and puts it all in that shard's inbox. If the transaction fails, the room thaws here.
 */
export class Migration {
  private startedAt: number | undefined;

  constructor(private readonly shard: Shard) {}

  /** Moves some rooms. Returns whether any are left that another shard could take. */
  step(): boolean {
    const { id, clock, departures, journal, membership, rooms } = this.shard;
    this.startedAt ??= clock.now();
    const impatient = clock.now() - this.startedAt > SETTLE_MS;
    const coming = (host: string): number => departures.roomsBoundFor(host);
    let [left, moved, players] = [false, 0, 0];
    for (const room of rooms.hosting.hosted.values()) {
      if (moved >= ROOMS_PER_STEP || players >= PLAYERS_PER_STEP) break;
      const heir = membership.peers.get(rooms.directory.leastLoaded(room.record.zone, coming) ?? id);
      if (!heir) continue;
      left = true;
      if (journal.stalled || !this.canMove(room, heir, impatient)) continue;
      moved++;
      players += room.zone.viewers.size;
      this.move(room, heir);
    }
    return left;
  }

  /** Those who are on their way out leave first, and running commands are given time to end. */
  private canMove({ record, zone, recovering }: HostedRoom, heir: Peer, impatient: boolean): boolean {
    const isSettled = ({ id, type, destination }: { id: number; type: string; destination?: object }): boolean => {
      const session = this.shard.sessions.byId.get(id);
      if (session?.state === "closing" || !heir.card.entityTypes.includes(type)) return false;
      return impatient || !(destination || session?.calls.busy);
    };
    return record.phase === "live" && !recovering && [...zone.entities.values()].every(isSettled);
  }

  private move(room: HostedRoom, heir: Peer): void {
    const { shard } = this;
    const { zone, record } = room;
    const sessions = [...zone.players].flatMap(({ id }) => shard.sessions.byId.get(id) ?? []);
    for (const { calls } of sessions) calls.abandon();
    const entities = [...zone.entities.values()];
    const travellers = entities.map((entity) => pack(shard, entity, undefined));
    const handOvers = entities.flatMap((entity, index) =>
      shard.holdings.handOver(entity, travellers[index].snapshot, heir.id),
    );
    for (const session of sessions) {
      const gate = session.detach();
      gate?.connection.send(redirectFrame(heir.card.url, ""));
      gate?.close(new NinegridError("handed_off"));
    }
    for (const entity of entities) {
      shard.post.noteDeparture(entity.id, heir.id);
      zone.remove(entity);
    }
    shard.rooms.hosting.remove(room);

    const steps = [...putSteps(record, heir.id, true), unlistStep(record.name, shard.id), ...handOvers];
    shard.departures.send({ travellers, room: record }, heir, steps);
  }
}
