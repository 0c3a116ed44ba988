import { Signal } from "../../base/signal.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { deleteSteps, putSteps } from "../model/room-record.js";
import type { HostedRoom } from "./hosted-room.js";

const CHECKPOINT_MS = 1000;
const redoName = (room: string): string => `room ${room}`;

/** Writes the rows of this shard's rooms behind the tick, once for each batch however often they change. */
export class RoomRows {
  /** The store says that another shard hosts the room, as can happen after a failover. */
  readonly lost = new Signal<[HostedRoom]>();
  private readonly urgent = new Set<HostedRoom>();
  private readonly changed = new Set<HostedRoom>();
  private checkpointAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "clock">,
    private readonly storage: Pick<ShardStorage, "journal" | "redo" | "owned">,
  ) {}

  /** For what a player was promised: a seat, or a change of theirs. */
  saveNow(room: HostedRoom): void {
    this.urgent.add(room);
    this.storage.journal.flush();
  }

  /** For what may change on every tick. */
  saveSoon(room: HostedRoom): void {
    this.changed.add(room);
  }

  /** An earlier room's delete must not be repeated over this one. */
  opened({ name }: HostedRoom): void {
    this.storage.redo.forget(redoName(name));
  }

  delete({ name }: HostedRoom, despawned: readonly ZoneEntity[]): Promise<boolean> {
    const steps = deleteSteps(name, this.runtime.id, true);
    this.storage.redo.keep(redoName(name), steps);
    return this.storage.owned.write(despawned, steps);
  }

  beforeBatch(): void {
    const { id, clock } = this.runtime;
    const { journal } = this.storage;
    const now = clock.now();
    if (now - this.checkpointAt >= CHECKPOINT_MS) {
      this.checkpointAt = now;
      for (const room of this.changed) this.urgent.add(room);
    }
    for (const room of this.urgent) {
      this.changed.delete(room);
      if (room.gone) continue;
      journal.append(putSteps(room.record, id, true), (applied) => applied === false && this.lost.emit(room));
    }
    this.urgent.clear();
  }

  /** After a failover the store may name an earlier host, but the live room under a valid lease is the true one. */
  rewrite(rooms: Iterable<HostedRoom>): void {
    for (const { record } of rooms) this.storage.journal.append(putSteps(record, this.runtime.id, false));
  }
}
