import { asTick, type EntitySteering, type ZoneEntity } from "../entities/entity.js";

export interface Report {
  sequence: number;
  epoch: number;
  x: number;
  y: number | undefined;
  z: number;
  yaw: number;
}

/** Distance saved up while reports are held by the network. It never adds to the average speed. */
const MOST_SAVED_SECONDS = 1;
/** For the client's clock and frame timing. */
const SPEED_SLACK = 1.02;
const MOST_QUEUED = 16;

/** `reported` mode: positions from the client, checked against the distance that the server's own clock allows. */
export class Reports {
  queue: Report[] = [];
  walkSeconds = MOST_SAVED_SECONDS;
  climbSeconds = MOST_SAVED_SECONDS;

  constructor(
    private readonly entity: ZoneEntity,
    private readonly steering: EntitySteering,
  ) {}

  accept(report: Report): void {
    if (report.epoch !== this.entity.epoch) return;
    this.entity.zone.paths.cancel(this.entity);
    if (this.queue.length >= MOST_QUEUED) this.queue.pop();
    this.queue.push(report);
  }

  forget(): void {
    this.queue = [];
  }

  /** Runs one tick. Returns false if the server's own velocity moves the entity instead. */
  apply(): boolean {
    const { body, zone } = this.entity;
    const seconds = zone.settings.tickMs / 1000;
    const most = MOST_SAVED_SECONDS + seconds;
    this.walkSeconds = Math.min(most, this.walkSeconds + seconds);
    this.climbSeconds = Math.min(most, this.climbSeconds + seconds);
    if (this.queue.length === 0 && this.steering.pushed) return false;

    const { x, y, z } = body;
    // Two reports in one tick are usually jitter; keeping one back evens out the speed that others see.
    const count = this.queue.length > 2 ? this.queue.length - 1 : 1;
    for (const report of this.queue.splice(0, count)) {
      this.steering.pushed = false;
      this.steering.sequence = report.sequence;
      if (this.take(report)) continue;
      asTick(this.entity).epoch = (this.entity.epoch + 1) & 0xff;
      this.steering.placed();
      break;
    }
    body.vx = (body.x - x) / seconds;
    body.vy = (body.y - y) / seconds;
    body.vz = (body.z - z) / seconds;
    return true;
  }

  private take(report: Report): boolean {
    const { body, zone } = this.entity;
    const { world, movement } = zone.settings;
    const { x, z } = report;
    if (x < world.min.x || x > world.max.x || z < world.min.z || z > world.max.z) return false;
    const ground = zone.physics.groundFor(body, report);
    const y = Math.max(ground, report.y ?? ground);
    if (y === -Infinity) return false;
    const walk = secondsFor(Math.hypot(x - body.x, z - body.z), body.maxSpeed);
    const climb = secondsFor(y - Math.max(ground, body.y), Math.max(body.maxSpeed, movement.jumpSpeed));
    if (walk > this.walkSeconds || climb > this.climbSeconds || zone.physics.blocks(body, { x, y, z })) return false;
    this.walkSeconds -= walk;
    this.climbSeconds -= climb;
    Object.assign(body, { x, y, z, yaw: report.yaw, grounded: y === ground });
    return true;
  }
}

function secondsFor(metres: number, speed: number): number {
  return metres > 0 ? metres / (speed * SPEED_SLACK) : 0;
}
