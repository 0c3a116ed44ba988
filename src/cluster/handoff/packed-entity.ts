import { fromStored } from "../../game/from-stored.js";
import type { MoveInput } from "../../game/motion.js";
import type { Shape } from "../../game/shape.js";
import type { Online } from "../../persistence/records/entity-record.js";
import type { CallMemory } from "../../session/play/call-queue.js";
import type { Letter } from "../../zone/contract/letter.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { asCluster, asSession, asTick } from "../../zone/entities/entity.js";
import type { Snapshot } from "../../zone/entities/snapshot.js";
import type { Destination } from "../../zone/entities/stored.js";
import type { Report } from "../../zone/simulate/reports.js";
import { Steering, steeringOf, type TimedInput } from "../../zone/simulate/steering.js";
import type { BroadcastMarks } from "../game/broadcasts.js";
import type { Peers } from "../peers/peers.js";
import type { CarriedView } from "../regions/carried-views.js";

interface Underway {
  tick: number;
  chunk: [x: number, z: number];
  velocity: [x: number, y: number, z: number];
  teleports: number;
  sharedWith: string[];
  /** It left along with its owner or its room, before its own transfer. */
  transfer?: Destination;
  steering?: {
    input: MoveInput;
    queue: TimedInput[];
    sequence: number;
    pushed: boolean;
    reports?: { queue: Report[]; walkSeconds: number; climbSeconds: number };
  };
}

export interface PackedSession {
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
export interface PackedEntity {
  snapshot: Snapshot;
  epoch: number;
  /** Present when it goes on from exactly where it was. */
  underway?: Underway;
  /** The zone that it left, if it is changing zone. */
  from?: string;
  session?: PackedSession;
}

export function packUnderway(entity: ZoneEntity, shape: Shape, shard: string): Underway {
  const { body } = entity;
  const steering = steeringOf(entity);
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
    sharedWith: [...(entity.sharedWith ?? []), shard],
    transfer: entity.destination?.kind === "transfer" ? entity.destination : undefined,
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

export function unpackUnderway(entity: ZoneEntity, underway: Underway, shape: Shape, peers: Pick<Peers, "has">): void {
  const { body } = entity;
  [body.vx, body.vy, body.vz] = underway.velocity;
  asTick(entity).simulatedTo = underway.tick;
  asTick(entity).warped ||= entity.teleports !== underway.teleports;
  asTick(entity).teleports = underway.teleports;
  // Whoever holds a ghost of it is owed either a confirmation or a removal.
  const sharedWith = underway.sharedWith.filter((id) => peers.has(id));
  asCluster(entity).sharedWith = sharedWith.length > 0 ? sharedWith : undefined;
  asCluster(entity).destination = underway.transfer;
  if (!underway.steering) return;
  const { input, queue, sequence, pushed, reports } = underway.steering;
  const steering = new Steering(entity);
  asSession(entity).steering = Object.assign(steering, {
    input: liveInput(shape, input),
    queue: queue.map((timed) => liveInput(shape, timed)),
    sequence,
    pushed,
  });
  if (steering.reports) Object.assign(steering.reports, reports);
}

function liveInput<I extends MoveInput>(shape: Shape, input: I): I {
  return { ...input, fields: shape.toObject(fromStored(shape, input.fields).values) };
}
