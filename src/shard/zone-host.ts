import type { Log } from "../base/log.js";
import type { Catalog } from "../game/catalog.js";
import { NinegridError } from "../game/errors.js";
import { GameRecords } from "../persistence/records/game-records.js";
import { worldRooms } from "../rooms/api/world-rooms.js";
import type { Letter } from "../zone/contract/letter.js";
import type { WorldRooms } from "../zone/contract/room-api.js";
import { asCluster, type ZoneEntity } from "../zone/entities/entity.js";
import { ZoneCounters } from "../zone/entities/host.js";
import type { Destination } from "../zone/entities/stored.js";
import type { Zone } from "../zone/zone.js";
import { type ZoneHost, zoneOf } from "../zone/zone.js";
import type { Shard } from "./shard.js";

interface Recording {
  spawned: ZoneEntity[];
  despawned: ZoneEntity[];
  deferDespawns: boolean;
}

/** Routes what zones ask of their shard to the part that does it. */
export class ShardZoneHost implements ZoneHost {
  readonly catalog: Catalog;
  readonly log: Log;
  readonly counters = new ZoneCounters();
  readonly records: GameRecords;
  private current: Recording | undefined;

  constructor(private readonly shard: Shard) {
    this.catalog = shard.catalog;
    this.log = shard.log;
    this.records = new GameRecords(shard.store, shard.journal, shard.catalog, shard.logic);
  }

  /** Runs game code and lists what it spawned and despawned. Deferred despawns are left for the caller to carry out. */
  recording<R>(run: () => R, deferDespawns = false): Recording & { result: R } {
    const outer = this.current;
    const recording: Recording = { spawned: [], despawned: [], deferDespawns };
    this.current = recording;
    try {
      return { result: run(), ...recording };
    } finally {
      this.current = outer;
    }
  }

  now(): number {
    return this.shard.now();
  }

  random(): number {
    return this.shard.random();
  }

  mintId(): number {
    return this.shard.mintId();
  }

  spawned(entity: ZoneEntity): void {
    this.current?.spawned.push(entity);
    if (entity.persistent) this.shard.holdings.hold(entity, false);
    this.displaced(entity);
  }

  despawn(entity: ZoneEntity): void {
    this.current?.despawned.push(entity);
    if (this.current?.deferDespawns) return;
    zoneOf(entity).remove(entity);
    this.shard.holdings.despawned(entity);
  }

  displaced(entity: ZoneEntity): void {
    this.shard.handoffs.review(entity);
  }

  deliver(zone: Zone): void {
    this.shard.post.deliverLocal(zone);
  }

  share(zone: Zone): void {
    this.shard.borders.get(zone.name)?.share(this.shard.handoffs.straysOf(zone));
    this.shard.post.sendRemote(zone);
  }

  post(target: ZoneEntity, letter: Letter): boolean {
    return this.shard.post.send(target, letter);
  }

  broadcast(scope: { zone: string } | { group: string }, letter: Letter, except: number, source: Zone): void {
    if ("group" in scope || this.shard.borders.has(scope.zone))
      this.shard.broadcasts.send({ ...scope, letter, except }, source);
  }

  mail(character: string, letter: Letter, keep: boolean): Promise<boolean> {
    return this.shard.mail.send(character, letter, keep);
  }

  save(entities: readonly ZoneEntity[]): Promise<void> {
    return this.shard.holdings.save(entities);
  }

  transact<R>(zone: Zone, ids: readonly number[], change: (entities: ZoneEntity[]) => R): Promise<R> {
    return this.shard.transactions.transact(zone, ids, change);
  }

  transfer(entity: ZoneEntity, destination: Destination): void {
    const { borders } = this.shard;
    if (!borders.has(destination.zone)) {
      throw new NinegridError(
        "not_found",
        `There is no zone "${destination.zone}"; there are ${[...borders.keys()].join(", ")}.`,
      );
    }
    asCluster(entity).destination = destination;
    this.displaced(entity);
  }

  roomsOf(zone: Zone): WorldRooms {
    return worldRooms(this.shard, zone);
  }

  kick(player: ZoneEntity, reason: string): void {
    const session = this.shard.sessions.byId.get(player.id);
    if (session) void session.logOut(new NinegridError("kicked", reason));
    // The join hook is running, and an error with this code refuses its login.
    else if (!player.chunk && !player.gone) throw new NinegridError("kicked", reason);
    else this.post(player, { kind: "kick", name: reason, args: {}, from: 0 });
  }
}
