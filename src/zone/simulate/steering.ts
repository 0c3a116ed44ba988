import type { Body, MoveInput } from "../../game/motion.js";
import { LevelPhysics } from "../../movement/level/level-physics.js";
import type { EntitySteering, ZoneEntity } from "../entities/entity.js";
import { Reports } from "./reports.js";

export interface TimedInput extends MoveInput {
  sequence: number;
  /** World time in milliseconds. */
  time: number;
  earlyMs: number;
}

const MOST_LEAD_MS = 500;
const MOST_QUEUED = 64;
/** A game's own step may not be the same to the last bit on the client, so it is acknowledged this often. */
const CUSTOM_ACK_MS = 1000;

function blankInput(fields: MoveInput["fields"]): TimedInput {
  return { sequence: 0, time: 0, x: 0, z: 0, yaw: undefined, jump: false, fields, earlyMs: 0 };
}

export const steeringOf = ({ steering }: ZoneEntity): Steering | undefined =>
  steering instanceof Steering ? steering : undefined;

/** A client's control of one entity: its inputs or reports, and the acknowledgement that it is owed. */
export class Steering implements EntitySteering {
  input: TimedInput;
  reports: Reports | undefined = undefined;
  sequence = 0;
  earlyMs = 0;
  /** The server set the velocity, which holds until the next input. */
  pushed = false;
  ackDue = false;
  /** The queue, then inputs to fill again. They outlive a tick, so new ones would burden the collector. */
  private slots: TimedInput[] = [];
  private queued = 0;

  constructor(private readonly entity: ZoneEntity) {
    const { input } = entity.zone.host.catalog;
    this.input = blankInput(input.toObject(input.defaults()));
    if (entity.zone.settings.movement.mode === "reported") this.reports = new Reports(entity, this);
  }

  get queue(): TimedInput[] {
    return this.slots.slice(0, this.queued);
  }

  set queue(inputs: TimedInput[]) {
    this.slots = inputs;
    this.queued = inputs.length;
  }

  get body(): Body {
    return this.entity.body;
  }

  get handle(): number {
    return this.entity.handle;
  }

  get epoch(): number {
    return this.entity.epoch;
  }

  /** The input's time only says where to cut a span that is simulated once, so no claim can gain distance. */
  accept(given: Omit<TimedInput, "earlyMs">, now: number): void {
    this.entity.zone.paths.cancel(this.entity);
    const { slots } = this;
    const index = Math.min(this.queued, MOST_QUEUED - 1);
    if (index === slots.length) slots.push(blankInput(given.fields));
    const input = slots[index];
    input.sequence = given.sequence;
    input.x = given.x;
    input.z = given.z;
    input.yaw = given.yaw;
    input.jump = given.jump;
    input.fields = given.fields;
    input.earlyMs = given.time - now;
    input.time = Math.max(Math.min(given.time, now + MOST_LEAD_MS), index > 0 ? slots[index - 1].time : 0);
    this.queued = index + 1;
  }

  placed(): void {
    this.reports?.forget();
    this.ackDue = true;
  }

  push(): void {
    this.pushed = this.ackDue = true;
  }

  /** What still waits came before the game's order, so it counts as done. */
  overrule(): void {
    this.sequence = (this.reports?.queue ?? this.queue).at(-1)?.sequence ?? this.sequence;
    this.queued = 0;
    this.reports?.forget();
    this.push();
  }

  /** Steps the body through one tick, in pieces cut at each input's time, just as the client predicts it. */
  run(tick: number): void {
    const { tickMs } = this.entity.zone.settings;
    if (this.reports) {
      if (this.reports.apply()) return;
      // The client runs no step for a push, so it is told where each tick of one leaves it.
      this.ackDue ||= this.body.vx !== 0 || this.body.vy !== 0 || this.body.vz !== 0;
      this.advance(tickMs);
      return;
    }
    const end = tick * tickMs;
    const { x, y, z } = this.body;
    let time = end - tickMs;
    while (this.queued > 0 && this.slots[0].time < end) {
      const next = this.dequeue();
      if (next.time > time) {
        this.advance(next.time - time);
        time = next.time;
      }
      // Inputs that arrive late share one time, and a jump among them must not be lost.
      next.jump ||= this.input.jump;
      this.slots[this.queued] = this.input;
      this.input = next;
      this.sequence = next.sequence;
      this.earlyMs = next.earlyMs;
      this.pushed = false;
      this.ackDue = true;
    }
    this.advance(end - time);
    // A client that lacks the level, or a piece of it, cannot tell by itself where a wall or a stair took the body.
    if (this.entity.zone.physics instanceof LevelPhysics) {
      const { body, input } = this;
      this.ackDue ||= input.x !== 0 || input.z !== 0 || body.x !== x || body.y !== y || body.z !== z;
    }
    if (this.entity.zone.host.catalog.customStep && end % CUSTOM_ACK_MS < tickMs) {
      this.ackDue ||= this.body.vx !== 0 || this.body.vy !== 0 || this.body.vz !== 0;
    }
  }

  private dequeue(): TimedInput {
    const { slots } = this;
    const first = slots[0];
    this.queued--;
    for (let index = 0; index < this.queued; index++) slots[index] = slots[index + 1];
    slots[this.queued] = first;
    return first;
  }

  private advance(ms: number): void {
    const { physics } = this.entity.zone;
    if (this.pushed) physics.advance(this.body, ms / 1000);
    else physics.step(this.body, this.input, ms / 1000);
    this.input.jump = false;
  }
}
