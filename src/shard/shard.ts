import type { Clock } from "../base/clock.js";
import type { Log } from "../base/log.js";
import { StoppableClock } from "../base/stoppable-clock.js";
import { Broadcasts } from "../cluster/game/broadcasts.js";
import { Mail } from "../cluster/game/mailbox.js";
import { Post } from "../cluster/game/tells.js";
import { Transactions } from "../cluster/game/transactions.js";
import { Handoffs } from "../cluster/handoff/handoffs.js";
import { Arrivals } from "../cluster/handoff/inbox.js";
import { Departures } from "../cluster/handoff/outbox.js";
import { Placement } from "../cluster/handoff/placement.js";
import { Membership } from "../cluster/peers/membership.js";
import type { ShardCard } from "../cluster/peers/shard-card.js";
import { WorldClock } from "../cluster/peers/world-clock.js";
import { mendStore } from "../cluster/recovery/failover.js";
import { Recovery } from "../cluster/recovery/recovery.js";
import type { Border } from "../cluster/regions/border.js";
import { Regions } from "../cluster/regions/regions.js";
import { type Catalog, catalogOf } from "../game/catalog.js";
import { NinegridError } from "../game/errors.js";
import type { Bus, Store } from "../persistence/contract/store.js";
import { Journal } from "../persistence/journal/journal.js";
import { Holdings } from "../persistence/records/owned-records.js";
import { Gate } from "../session/entry/client-socket.js";
import type { Session } from "../session/play/session.js";
import { Sessions } from "../session/play/sessions.js";
import type { Authenticate, Connection, Receiver } from "../session/ports/connection.js";
import type { BuiltInCommand, SessionHost } from "../session/ports/router.js";
import type { Fact } from "../session/ports/webhook-events.js";
import type { World } from "../zone/contract/api.js";
import { checkLogic, type Logic, logicOfZone } from "../zone/contract/logic.js";
import type { ZoneEntity } from "../zone/entities/entity.js";
import { type Zone, type ZoneMap, zoneOf } from "../zone/zone.js";
import { Questions } from "./admin/requests.js";
import { Heartbeat } from "./heartbeat.js";
import { join, leave } from "./lifecycle.js";
import type { ShardOptions, ShardSettings } from "./options.js";
import { Rooms } from "./rooms.js";
import { ShardRouter } from "./router.js";
import { Ticker } from "./ticker.js";
import { ShardZoneHost } from "./zone-host.js";

/** One process's share of a world. It only wires the parts together. */
export class Shard implements SessionHost {
  /** Differs on every boot, so that a restarted process never inherits a lease. */
  readonly id: string;
  readonly name: string;
  readonly url: string;
  readonly settings: ShardSettings;
  readonly catalog: Catalog;
  readonly logic: Logic;
  readonly store: Store;
  readonly bus: Bus;
  readonly log: Log;
  readonly clock: Clock;
  readonly authenticate: Authenticate;

  /** Every entry of the config, room types included. */
  readonly maps = new Map<string, ZoneMap>();
  readonly zones = new Map<string, Zone>();
  /** For each zone that is spread over shards. */
  readonly borders = new Map<string, Border>();
  readonly builtInCommands = new Map<string, BuiltInCommand>();
  readonly sessions = new Sessions();
  readonly journal: Journal;
  readonly holdings: Holdings;
  readonly worldClock: WorldClock;
  readonly zoneHost: ShardZoneHost;
  readonly rooms: Rooms;
  readonly heartbeat: Heartbeat;
  readonly membership = new Membership(this);
  readonly regions = new Regions(this);
  readonly recovery = new Recovery(this);
  readonly placement = new Placement(this);
  readonly handoffs = new Handoffs(this);
  readonly departures = new Departures(this);
  readonly arrivals = new Arrivals(this);
  readonly transactions = new Transactions(this);
  readonly post = new Post(this);
  readonly broadcasts = new Broadcasts(this);
  readonly mail = new Mail(this);
  readonly questions = new Questions(this);
  readonly router = new ShardRouter(this);
  readonly ticker = new Ticker(this);

  state: ShardCard["state"] = "joining";
  drainStartedAt = Number.POSITIVE_INFINITY;
  /** The lease is being given up, so finding it gone is no surprise. */
  resigning = false;
  ended = false;
  private started = false;
  private closing: Promise<void> | undefined;
  private readonly timers: StoppableClock;

  constructor(private readonly options: ShardOptions) {
    this.id = `${options.name.replace(/\s/g, "_")}~${options.secret().slice(0, 10)}`;
    this.name = options.name;
    this.url = options.url;
    this.settings = options.settings;
    this.catalog = catalogOf(options.game);
    this.logic = checkLogic(options.logic, this.catalog, Object.keys(options.zones));
    this.store = options.store;
    this.bus = options.bus;
    this.log = options.log;
    this.authenticate = options.authenticate;
    this.clock = this.timers = new StoppableClock(options.clock);
    this.journal = new Journal(this.store, this.id, this.clock, {
      beforeBatch: () => {
        this.holdings.beforeBatch();
        this.rooms.rows.beforeBatch();
      },
      rewound: () => mendStore(this),
      leaseMissing: () => this.rejoinIfWiped(),
      revoked: () => this.revoked(),
      reachable: (reachable, err) =>
        reachable
          ? this.log.info({}, "The store is back")
          : this.log.warn({ err }, "The store is away; play goes on unsaved"),
    });
    this.holdings = new Holdings(this.id, this.journal, this.clock, (entity) => this.lost(entity));
    this.worldClock = new WorldClock(this.store, this.journal, this.clock);
    this.zoneHost = new ShardZoneHost(this);
    for (const [name, zone] of Object.entries(options.zones))
      this.maps.set(name, { name, ...zone, logic: logicOfZone(this.logic, name) });
    this.rooms = new Rooms(this);
    this.heartbeat = new Heartbeat(this, this.timers);
  }

  get ready(): boolean {
    return this.started && this.state === "serving" && !this.ended;
  }

  get draining(): boolean {
    return this.state === "draining";
  }

  async start(): Promise<void> {
    try {
      await join(this);
      if (this.ended) throw new NinegridError("store_unavailable", "The shard's lease was revoked during start-up.");
      this.started = true;
    } catch (error) {
      this.resigning = true;
      if (!this.journal.stalled) await this.journal.leave().catch(() => {});
      this.end();
      throw error;
    }
  }

  accept(connection: Connection): Receiver {
    const gate = new Gate(this, connection);
    if (this.ended || !this.started)
      gate.close(new NinegridError("shutting_down", "The shard is starting or stopping."));
    return gate;
  }

  /** Rejects with `store_unavailable` if the last save could not be confirmed. */
  close(): Promise<void> {
    this.closing ??= this.ended ? Promise.resolve() : leave(this).finally(() => this.end());
    return this.closing;
  }

  /** For an operator. Whoever runs the shard closes it, along with the rest of the server. */
  askToDrain(): void {
    this.log.info({}, "An operator has asked this shard to drain");
    this.options.onDrainAsked?.();
  }

  world(zone = "main"): World {
    const found = this.zones.get(zone);
    if (found) return found.world;
    throw new NinegridError("not_found", `There is no zone "${zone}" on this shard.`);
  }

  now(): number {
    return this.worldClock.now();
  }

  mintId(): number {
    return this.worldClock.mintId();
  }

  secret(): string {
    return this.options.secret();
  }

  random(): number {
    return this.options.random();
  }

  /** An entity that this shard runs, in any zone. */
  find(id: number): ZoneEntity | undefined {
    for (const { entities } of this.zones.values()) {
      const entity = entities.get(id);
      if (entity && !entity.isGhost) return entity;
    }
    return undefined;
  }

  entered(session: Session): void {
    this.handoffs.review(session.entity);
    this.mail.check(session.entity.character);
    this.rooms.journeys.arrived(session);
  }

  report(fact: Fact): void {
    this.options.onFact?.(fact);
  }

  /** For background work that is tried again later anyway. The journal already reports an outage. */
  async attempt(work: () => Promise<unknown>): Promise<void> {
    try {
      if (!this.ended) await work();
    } catch (error) {
      const expected = this.ended || (error instanceof NinegridError && error.code === "store_unavailable");
      if (!expected) this.log.error({ err: error }, "Background work failed");
    }
  }

  /** A Redis that restarted empty has revoked nobody. A lone shard can safely fill it again from memory. */
  private async rejoinIfWiped(): Promise<boolean> {
    if (!this.started || this.resigning || this.membership.peers.size > 0 || !(await this.worldClock.isWiped()))
      return false;
    await this.store.join(this.id);
    return true;
  }

  private revoked(): void {
    if (this.resigning) return;
    this.log.error({}, "This shard's lease was revoked; it writes nothing more and sends its players on");
    const serving = this.ready;
    this.end();
    if (serving) this.options.onRevoked();
  }

  private lost(entity: ZoneEntity): void {
    this.log.error({ entity: entity.id }, "Another shard owns this entity's record, so the copy here is dropped");
    this.holdings.forget(entity);
    this.sessions.byId.get(entity.id)?.detach()?.close(new NinegridError("handed_off"));
    zoneOf(entity).remove(entity);
  }

  private end(): void {
    if (this.ended) return;
    this.ended = true;
    this.journal.end();
    this.transactions.abandon();
    this.rooms.exchange.tidy();
    for (const gate of this.sessions.gates) gate.close(new NinegridError("shutting_down"));
    for (const session of this.sessions.byId.values()) session.detach();
    for (const zone of this.zones.values()) {
      this.ticker.stop(zone);
      zone.stop();
    }
    this.membership.stopListening();
    this.timers.stop();
  }
}
