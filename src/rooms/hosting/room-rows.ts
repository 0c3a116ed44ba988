import type { Step } from "../../persistence/contract/store.js";
import type { Shard } from "../../shard/shard.js";
import { deleteSteps, putSteps } from "../model/room-record.js";
import type { HostedRoom } from "./hosted-room.js";

const CHECKPOINT_MS = 1000;
/** How long a delete is kept, to be written again if a failover loses it. */
const REPLAY_MS = 30_000;

/** Writes the rows of this shard's rooms behind the tick, once for each batch however often they change. */
export class RoomRows {
  private readonly urgent = new Set<HostedRoom>();
  private readonly changed = new Set<HostedRoom>();
  private deleted: { at: number; name: string; steps: Step[] }[] = [];
  private checkpointAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly shard: Shard) {}

  /** For what a player was promised: a seat, or a change of theirs. */
  saveNow(room: HostedRoom): void {
    this.urgent.add(room);
    this.shard.journal.flush();
  }

  /** For what may change on every tick. */
  saveSoon(room: HostedRoom): void {
    this.changed.add(room);
  }

  delete({ name }: HostedRoom, alongside: Step[]): Promise<boolean> {
    const { id, clock, journal } = this.shard;
    const steps = deleteSteps(name, id, true);
    this.deleted.push({ at: clock.now(), name, steps });
    return journal.commit([...steps, ...alongside]);
  }

  beforeBatch(): void {
    const { id, clock, journal, rooms } = this.shard;
    const now = clock.now();
    if (now - this.checkpointAt >= CHECKPOINT_MS) {
      this.checkpointAt = now;
      for (const room of this.changed) this.urgent.add(room);
      this.deleted = this.deleted.filter(({ at }) => now - at < REPLAY_MS);
    }
    for (const room of this.urgent) {
      this.changed.delete(room);
      if (room.gone) continue;
      journal.append(putSteps(room.record, id, true), (applied) => applied === false && rooms.hosting.lost(room));
    }
    this.urgent.clear();
  }

  /** After a failover the store may name an earlier host, but the live room under a valid lease is the true one. */
  rewound(): void {
    const { id, journal, rooms } = this.shard;
    const { hosted } = rooms.hosting;
    for (const { name, steps } of this.deleted) if (!hosted.has(name)) journal.append(steps, () => {});
    for (const room of hosted.values()) journal.append(putSteps(room.record, id, false), () => {});
  }
}
