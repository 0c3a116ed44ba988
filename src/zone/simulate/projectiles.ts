import { NinegridError } from "../../game/errors.js";
import type { Vec3 } from "../../game/geometry.js";
import { flightPosition } from "../../movement/projectile.js";
import type { LaunchOptions } from "../contract/api.js";
import { checkVector, finite, idOf } from "../contract/checks.js";
import { eventNotice } from "../contract/notices.js";
import type { ZoneEntity } from "../entities/entity.js";
import { type Hooks, publicEntity } from "../entities/hooks.js";
import type { WithHost } from "../entities/host.js";
import type { Sight } from "../entities/sight.js";
import { notify } from "./events.js";
import { type HitZone, raycast, viewTimeOf } from "./queries.js";

const LONGEST_SECONDS = 10;
/** An arc is tested as straight pieces of this length, and targets are moved between them. */
const PIECE_MS = 50;

interface Flight {
  id: number;
  type: string;
  shooter: number;
  origin: Vec3;
  velocity: Vec3;
  gravity: number;
  radius: number;
  startMs: number;
  endMs: number;
  flownTo: number;
  /** How far behind the shooter was drawing the world. */
  lagMs: number;
  audience: ZoneEntity[];
}

type ProjectileZone = HitZone &
  WithHost<"mintId" | "tell" | "effects"> & { readonly hooks: Pick<Hooks, "run">; readonly sight: Pick<Sight, "sees"> };

/** Shots that are not entities: clients hear of each once and fly it themselves, and this shard judges its hit. */
export class Projectiles {
  private readonly flights = new Set<Flight>();

  constructor(private readonly zone: ProjectileZone) {}

  get size(): number {
    return this.flights.size;
  }

  launch({ type, from, origin, velocity, seconds, gravity = 0, radius = 0, compensate }: LaunchOptions): number {
    const { zone } = this;
    checkVector("origin", origin);
    checkVector("velocity", velocity);
    if (finite("seconds", seconds, 0) > LONGEST_SECONDS) {
      throw new NinegridError("limit_reached", `A projectile flies for at most ${LONGEST_SECONDS} seconds.`);
    }
    const shooter = idOf(from);
    const startMs = zone.time;
    const flight: Flight = {
      id: zone.host.mintId(),
      type,
      shooter,
      origin: { x: origin.x, y: origin.y, z: origin.z },
      velocity: { x: velocity.x, y: velocity.y, z: velocity.z },
      gravity: finite("gravity", gravity),
      radius: finite("radius", radius, 0),
      startMs,
      endMs: startMs + seconds * 1000,
      flownTo: startMs,
      lagMs: compensate ? startMs - viewTimeOf(zone, shooter) : 0,
      audience: [],
    };
    flight.audience = this.whoSeesPath(flight);
    const args = { id: flight.id, type, origin: flight.origin, velocity: flight.velocity, gravity, startMs, seconds };
    // Now, or a bad value would throw when its transaction can no longer be undone.
    zone.host.catalog.events.get("$projectile").shape.check(args);
    const owner = zone.entities.get(shooter);
    zone.host.effects.later(() => {
      this.announce(flight, "$projectile", args, "owner", owner);
      this.flights.add(flight);
    });
    return flight.id;
  }

  /** Flies each up to this tick, against targets as clients reckon them. */
  run(): void {
    for (const flight of this.flights) {
      const until = Math.min(this.zone.time, flight.endMs);
      if (this.fly(flight, until) || until === flight.endMs) this.flights.delete(flight);
    }
  }

  private fly(flight: Flight, until: number): boolean {
    const { zone } = this;
    const { id, type, shooter, radius, startMs } = flight;
    while (flight.flownTo < until) {
      const [begin, end] = [flight.flownTo, Math.min(until, flight.flownTo + PIECE_MS)];
      flight.flownTo = end;
      const from = flightPosition(flight, (begin - startMs) / 1000);
      const to = flightPosition(flight, (end - startMs) / 1000);
      const hit = raycast(zone, from, to, { shooter, radius, time: (begin + end) / 2 - flight.lagMs });
      if (!hit) continue;
      const { entity, position } = hit;
      const share = hit.distance / (Math.hypot(to.x - from.x, to.y - from.y, to.z - from.z) || 1);
      this.announce(flight, "$projectileEnd", { id, timeMs: begin + (end - begin) * share, position }, "hit", entity);
      const target = entity && publicEntity(entity);
      zone.hooks.run("hit", (logic, world) => logic.hit?.(world, { id, type, from: shooter, target, position }));
      return true;
    }
    return false;
  }

  private whoSeesPath(flight: Flight): ZoneEntity[] {
    const { chunkSize, radius } = this.zone.settings.aoi;
    const { origin } = flight;
    const end = flightPosition(flight, (flight.endMs - flight.startMs) / 1000);
    const [dx, dz] = [end.x - origin.x, end.z - origin.z];
    const corner = (pick: typeof Math.min, pad: number): { x: number; z: number } => ({
      x: Math.floor(pick(origin.x, end.x) / chunkSize) + pad,
      z: Math.floor(pick(origin.z, end.z) / chunkSize) + pad,
    });
    const players: ZoneEntity[] = [];
    this.zone.grid.scan(corner(Math.min, -radius), corner(Math.max, radius), (chunk) => {
      // Within the path's bounds, the path crosses a nine-grid unless the whole square lies to one side of it.
      const side = dx * ((chunk.z + 0.5) * chunkSize - origin.z) - dz * ((chunk.x + 0.5) * chunkSize - origin.x);
      if (Math.abs(side) > (radius + 0.5) * chunkSize * (Math.abs(dx) + Math.abs(dz))) return;
      for (const player of chunk.clients) players.push(player);
    });
    return players;
  }

  /** Names `subject` only to players who may see it. */
  private announce(flight: Flight, event: string, args: object, field: string, subject: ZoneEntity | undefined): void {
    const { host, sight } = this.zone;
    const anonymous = eventNotice(host.catalog, event, args);
    const named = subject ? eventNotice(host.catalog, event, { ...args, [field]: subject.id }) : anonymous;
    for (const player of flight.audience) {
      if (!player.gone) notify(this.zone, player, subject && sight.sees(player, subject) ? named : anonymous);
    }
  }
}
