import { runsOf } from "../../base/runs.js";
import { SetMap } from "../../base/set-map.js";
import { Signal } from "../../base/signal.js";
import { NinegridError } from "../../game/errors.js";
import type { Step } from "../../persistence/contract/store.js";
import { BATCH_WEIGHT, CHARACTERS_PER_STEP } from "../../persistence/journal/batch-size.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import { redirectFrame } from "../../protocol/control-frames.js";
import type { Sessions } from "../../session/play/sessions.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { storedState } from "../../zone/entities/snapshot.js";
import type { Destination } from "../../zone/entities/stored.js";
import type { Zone } from "../../zone/zone.js";
import { zoneOf } from "../../zone/zone.js";
import { expectOpen } from "../peers/closed-inbox.js";
import type { Peer } from "../peers/peer.js";
import type { Peers } from "../peers/peers.js";
import type { Borders } from "../regions/border.js";
import type { SpawnerSlots } from "../regions/spawner-slots.js";
import { type Handoff, inboxOf, REPOSTED } from "./handoff.js";
import type { HandoffInbox } from "./inbox.js";
import type { PackedEntity } from "./packed-entity.js";
import type { Packer } from "./packer.js";

/** Large entities leave no faster than the store takes them. */
const MOST_RUNS_IN_FLIGHT = 8;

/** Three steps move its record, and its state is written twice: there, and in the inbox. */
const weigh = (entity: ZoneEntity): number =>
  4 + (2 * JSON.stringify(storedState(entity)).length) / CHARACTERS_PER_STEP;

/** Freezes entities here, and posts them to other shards' inboxes: for a handoff, or for a room's move. */
export class HandoffOutbox {
  /** Players and other entities that have left for another shard, outside rooms' moves. */
  readonly sent = { players: 0, entities: 0 };
  /** The entity is no longer run here. `to` is undefined for a change of zone within this shard. */
  readonly departed = new Signal<[entity: ZoneEntity, to: Peer | undefined]>();
  private readonly inFlight = new Set<{ to: Peer; handoff: Handoff }>();
  private numbered = 0;

  constructor(
    private readonly shard: string,
    private readonly storage: ShardStorage,
    private readonly peers: Pick<Peers, "get">,
    private readonly borders: Borders,
    private readonly sessions: Pick<Sessions, "byId">,
    private readonly packer: Pick<Packer, "pack">,
    private readonly inbox: Pick<HandoffInbox, "admit">,
    private readonly slots: Pick<SpawnerSlots, "handOver">,
  ) {}

  get busy(): boolean {
    return this.inFlight.size > 0;
  }

  roomsBoundFor(shard: string): number {
    return [...this.inFlight].filter(({ to, handoff }) => handoff.room && to.id === shard).length;
  }

  /** Sends the first of many entities, a batch's worth to a handoff. The rest stay for a later tick. */
  sendSome(entities: ZoneEntity[], to: Peer | undefined): void {
    for (const run of runsOf(entities, BATCH_WEIGHT, weigh)) {
      this.send(run, to);
      if ([...this.inFlight].filter(({ handoff }) => !handoff.ticket).length >= MOST_RUNS_IN_FLIGHT) break;
    }
  }

  /** With a ticket, the first entity is a player and the rest go where it goes. */
  send(entities: ZoneEntity[], to: Peer | undefined, ticket?: string): void {
    const [first] = entities;
    const { packed, steps } = this.pack(entities, to, (entity) => (ticket ? first : entity).destination);
    const session = this.sessions.byId.get(first.id);
    const socket = session?.detach();
    this.freeze(entities, packed, to);
    if (!to) {
      // The steps' own order ends with the record listed under this shard, as it was.
      this.storage.journal.append(steps);
      this.inbox.admit({ travellers: packed }, socket);
      return;
    }
    socket?.close(new NinegridError("handed_off"));
    this.post({ travellers: packed, ticket }, to, steps, () => {
      this.sent.players += session ? 1 : 0;
      this.sent.entities += entities.length - (session ? 1 : 0);
    });
  }

  /** Moves all that is in a room, with the room's record and the steps that give `to` its row. */
  sendRoom(zone: Zone, to: Peer, room: unknown, roomSteps: Step[]): void {
    const sessions = [...zone.players].flatMap(({ id }) => this.sessions.byId.get(id) ?? []);
    for (const { calls } of sessions) calls.abandon();
    const entities = [...zone.entities.values()];
    const { packed, steps } = this.pack(entities, to, () => undefined);
    for (const session of sessions) {
      const socket = session.detach();
      socket?.connection.send(redirectFrame(to.card.url, ""));
      socket?.close(new NinegridError("handed_off"));
    }
    this.freeze(entities, packed, to);
    this.post({ travellers: packed, room }, to, [...roomSteps, ...steps]);
  }

  private pack(
    entities: ZoneEntity[],
    to: Peer | undefined,
    destinationOf: (entity: ZoneEntity) => Destination | undefined,
  ): { packed: PackedEntity[]; steps: Step[] } {
    const packed = entities.map((entity) => this.packer.pack(entity, destinationOf(entity), to));
    const steps = entities.flatMap((entity, index) => [
      ...this.storage.owned.handOver(entity, packed[index].snapshot, to?.id ?? this.shard),
      ...this.slots.handOver(entity, to?.id ?? this.shard),
    ]);
    return { packed, steps };
  }

  /** Those that stay in a zone of this shard become ghosts, and the rest are removed. */
  private freeze(entities: ZoneEntity[], packed: PackedEntity[], to: Peer | undefined): void {
    const zone = entities[0]?.zone.name;
    const ghosts = this.borders.get(zone)?.ghosts;
    const moved = new SetMap<string, [id: number, hops: number]>();
    for (const [index, entity] of entities.entries()) {
      const { underway, snapshot } = packed[index];
      this.departed.emit(entity, to);
      if (!to || !underway || !ghosts) {
        zoneOf(entity).remove(entity);
        continue;
      }
      // The target is told too: the handoff can overtake news of the ghost, which may then outlive the entity.
      for (const shard of entity.sharedWith ?? []) moved.add(shard, [entity.id, snapshot.hops]);
      ghosts.demote(entity, to.id, snapshot.hops);
    }
    for (const shard of moved.keys())
      this.peers.get(shard)?.send("moved", { zone, to: to?.id ?? "", entities: [...(moved.get(shard) ?? [])] });
  }

  /** One transaction runs `handOvers` and posts the handoff. If the target cannot take it, its contents thaw here. */
  private post(handoff: Handoff, to: Peer, handOvers: Step[], sent?: () => void): void {
    const { journal, redo } = this.storage;
    const key = `${this.shard} handoff ${++this.numbered}`;
    const [alive, open] = expectOpen(to.id);
    const post: Step = { op: "put", table: inboxOf(to.id), key, owner: "", value: JSON.stringify(handoff) };
    const repost: Step = { ...post, key: key + REPOSTED };
    const flight = { to, handoff };
    const settle = (applied: boolean | undefined): void => {
      this.inFlight.delete(flight);
      if (applied === false) {
        this.inbox.admit({ ...handoff, ticket: undefined }, undefined, true);
        // They were frozen when this shard wrote everything again.
        if (redo.mending) redo.rewind();
      }
      if (!applied) return;
      redo.keep(key, [alive, repost]);
      to.send("inbox", {});
      sent?.();
    };
    this.inFlight.add(flight);
    journal.append([alive, open, ...handOvers, post], (applied) => {
      // A failover can take the transaction and its reply after the target has opened the handoff. The retry is then
      // refused, so only a target that takes no handoffs is a reason to thaw.
      if (applied === false) journal.append([alive, open, repost], settle);
      else settle(applied);
    });
  }
}
