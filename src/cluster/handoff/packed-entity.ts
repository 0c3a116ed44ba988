import type { MoveInput } from "../../game/motion.js";
import type { Shape } from "../../game/shape.js";
import type { Online } from "../../persistence/records/entity-record.js";
import type { CallMemory } from "../../session/play/call-queue.js";
import { Session } from "../../session/play/session.js";
import type { Shard } from "../../shard/shard.js";
import type { Letter } from "../../zone/contract/letter.js";
import { noticeOfLetter } from "../../zone/contract/notices.js";
import { asCluster, asSession, asTick, ZoneEntity } from "../../zone/entities/entity.js";
import { publicEntity } from "../../zone/entities/hooks.js";
import { applySnapshot, type Snapshot, snapshotOf } from "../../zone/entities/snapshot.js";
import type { Destination } from "../../zone/entities/stored.js";
import type { Report } from "../../zone/simulate/reports.js";
import { Steering, steeringOf, type TimedInput } from "../../zone/simulate/steering.js";
import { type Zone, zoneOf } from "../../zone/zone.js";
import type { BroadcastMarks } from "../game/broadcasts.js";
import type { Peer } from "../peers/peer.js";
import type { CarriedView } from "../regions/carried-views.js";

/** Ghosts near an arriving player may be a tick or two behind those that its last shard showed it. */
const SETTLING_TICKS = 2;

interface Underway {
  tick: number;
  chunk: [x: number, z: number];
  velocity: [x: number, y: number, z: number];
  teleports: number;
  sharedWith: string[];
  steering?: {
    input: MoveInput;
    queue: TimedInput[];
    sequence: number;
    pushed: boolean;
    reports?: { queue: Report[]; walkSeconds: number; climbSeconds: number };
  };
}

interface PackedSession {
  online: Online;
  token?: string;
  calls?: CallMemory;
  inputSequence?: number;
  events?: Letter[];
  broadcasts?: BroadcastMarks;
  awayUntil?: number;
  view?: CarriedView;
}

/** An entity on its way to another shard or zone, or back from its record. */
export interface Traveller {
  snapshot: Snapshot;
  epoch: number;
  /** Present when it goes on from exactly where it was. */
  underway?: Underway;
  /** The zone that it left, if it is changing zone. */
  from?: string;
  session?: PackedSession;
}

export function pack(shard: Shard, entity: ZoneEntity, destination: Destination | undefined, to?: Peer): Traveller {
  const snapshot = { ...snapshotOf(entity), hops: entity.hops + 1 };
  const live = shard.sessions.byId.get(entity.id);
  const border = destination ? undefined : shard.borders.get(entity.zone.name);
  const view = live && to && border?.views.heldBy(live.viewer, to.card.entityTypes);
  const session = live && { ...packSession(live), broadcasts: shard.broadcasts.marksOf(live), view };
  if (!destination) return { snapshot, epoch: entity.epoch, underway: packUnderway(shard, entity), session };
  const { x, y, z } = destination.position;
  const placed: Snapshot = { ...snapshot, zone: destination.zone, position: [x, y ?? 0, z], airborne: y !== undefined };
  placed.velocity = undefined;
  placed.areas = destination.areas;
  if (shard.borders.has(destination.zone)) placed.home = undefined;
  else if (!zoneOf(entity).room) {
    const { zone, position, airborne, areas } = snapshot;
    placed.home = { zone, position, airborne, areas };
  }
  return { snapshot: placed, epoch: (entity.epoch + 1) & 0xff, from: entity.zone.name, session };
}

/** Makes this shard the one that runs the entity. A ghost of it is promoted in place. */
export function unpack(shard: Shard, zone: Zone, traveller: Traveller): ZoneEntity {
  const { snapshot, underway, from, session } = traveller;
  const ghost = zone.entities.get(snapshot.id);
  const entity = ghost ?? new ZoneEntity(zone, shard.catalog.entities.get(snapshot.type), snapshot.id, snapshot.name);
  if (ghost) shard.borders.get(zone.name)?.ghosts.promote(ghost);
  applySnapshot(entity, snapshot);
  asTick(entity).epoch = traveller.epoch;
  const { x, y, z } = entity.body;
  if (!underway)
    zone.physics.place(
      entity.body,
      snapshot.airborne || (!from && zone.settings.movement.gravity > 0) ? { x, y, z } : { x, z },
    );

  const { chunkSize } = zone.settings.aoi;
  const [chunkX, chunkZ] =
    underway?.chunk ?? [entity.body.x, entity.body.z].map((metres) => Math.floor(metres / chunkSize));
  if (ghost) {
    zone.grid.adopt(entity, chunkX, chunkZ);
    zone.roster.review(entity);
    zone.timers.review(entity);
  } else zone.add(entity, { x: chunkX, z: chunkZ });
  if (underway) unpackUnderway(shard, entity, underway);
  if (entity.persistent) shard.holdings.hold(entity, true, session?.online);
  if (session) unpackSession(shard, entity, session);
  shard.handoffs.review(entity);
  if (from) zone.hooks.run("transferred", (logic, world) => logic.transferred?.(world, publicEntity(entity), { from }));
  return entity;
}

function packUnderway(shard: Shard, entity: ZoneEntity): Underway {
  const { body } = entity;
  const steering = steeringOf(entity);
  const shape = shard.catalog.input;
  const stored = <I extends MoveInput>(input: I): I => ({
    ...input,
    fields: shape.toStored(shape.check(input.fields)),
  });
  const reports = steering?.reports;
  return {
    tick: entity.awake ? entity.simulatedTo : entity.zone.movedTo,
    chunk: [entity.chunk?.x ?? 0, entity.chunk?.z ?? 0],
    velocity: [body.vx, body.vy, body.vz],
    teleports: entity.teleports,
    sharedWith: [...(entity.sharedWith ?? []), shard.id],
    steering: steering && {
      input: stored(steering.input),
      queue: steering.queue.map(stored),
      sequence: steering.sequence,
      pushed: steering.pushed,
      reports: reports && {
        queue: reports.queue,
        walkSeconds: reports.walkSeconds,
        climbSeconds: reports.climbSeconds,
      },
    },
  };
}

function unpackUnderway(shard: Shard, entity: ZoneEntity, underway: Underway): void {
  const { body } = entity;
  [body.vx, body.vy, body.vz] = underway.velocity;
  asTick(entity).simulatedTo = underway.tick;
  asTick(entity).warped ||= entity.teleports !== underway.teleports;
  asTick(entity).teleports = underway.teleports;
  // Whoever holds a ghost of it is owed either a confirmation or a removal.
  const holders = underway.sharedWith.filter((id) => shard.membership.peers.has(id));
  asCluster(entity).sharedWith = holders.length > 0 ? holders : undefined;
  if (!underway.steering) return;
  const { input, queue, sequence, pushed, reports } = underway.steering;
  const steering = new Steering(entity);
  const shape = shard.catalog.input;
  asSession(entity).steering = Object.assign(steering, {
    input: liveInput(shape, input),
    queue: queue.map((timed) => liveInput(shape, timed)),
    sequence,
    pushed,
  });
  if (steering.reports) Object.assign(steering.reports, reports);
}

function liveInput<I extends MoveInput>(shape: Shape, input: I): I {
  return { ...input, fields: shape.toObject(shape.fromStored(input.fields).values) };
}

function packSession({ online, token, calls, inputSequence, viewer, awayUntil }: Session): PackedSession {
  const events = viewer.notices.flatMap((notice) => notice.letter ?? []);
  return { online, token, calls: calls.remember(), inputSequence, events, awayUntil };
}

function unpackSession(shard: Shard, entity: ZoneEntity, packed: PackedSession): void {
  const session = new Session(shard, entity, packed.online, packed.token);
  if (packed.calls) session.calls.recall(packed.calls);
  session.inputSequence = packed.inputSequence ?? 0;
  if (entity.steering?.sequence === 0 && steeringOf(entity)?.queue.length === 0)
    entity.steering.sequence = session.inputSequence;
  session.viewer.completeAt = entity.zone.tick + SETTLING_TICKS + 1;
  if (packed.view) shard.borders.get(entity.zone.name)?.views.expect(session.viewer, packed.view);
  for (const letter of packed.events ?? []) {
    const notice = noticeOfLetter(shard.catalog, letter);
    if (notice) session.viewer.notify(notice);
  }
  if (packed.broadcasts) shard.broadcasts.arrived(session, packed.broadcasts);
  session.awaitReturn(packed.awayUntil);
  shard.entered(session);
}
