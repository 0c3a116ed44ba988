import { deadline, sleep } from "../../base/clock.js";
import { NinegridError } from "../../game/errors.js";
import type { Online } from "../../persistence/records/entity-record.js";
import { peersFrame, welcomeFrame } from "../../protocol/control-frames.js";
import type { Request } from "../../protocol/requests.js";
import { asSession, type ZoneEntity } from "../../zone/entities/entity.js";
import { publicPlayer } from "../../zone/entities/hooks.js";
import { Viewer } from "../../zone/replicate/viewer.js";
import { Steering } from "../../zone/simulate/steering.js";
import { zoneOf } from "../../zone/zone.js";
import type { Gate } from "../entry/client-socket.js";
import type { SessionHost } from "../ports/router.js";
import { who } from "../ports/webhook-events.js";
import { CallQueue, SETTLE_MS } from "./call-queue.js";
import { applyControl } from "./controls.js";

/** A token is the login's name and a secret. The secret changes whenever the memory of the calls is lost. */
export const loginOf = (token: string): string => token.split(" ")[0];

/**
 * One logged-in player on this shard. It is playing (with a socket, or away without one), then closing, then gone.
 * A handoff takes it straight from playing to gone.
 */
export class Session {
  readonly viewer: Viewer;
  readonly calls: CallQueue;
  readonly token: string;
  gate: Gate | undefined = undefined;
  state: "playing" | "closing" | "gone" = "playing";
  inputSequence = 0;
  /** World time at which an absent player is logged out. */
  awayUntil: number | undefined = undefined;
  private cancelExpiry: (() => void) | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly host: SessionHost,
    readonly entity: ZoneEntity,
    readonly online: Online,
    token?: string,
  ) {
    this.token = token ?? `${online.login} ${host.secret()}`;
    this.viewer = new Viewer(entity);
    this.calls = new CallQueue(host, this);
    asSession(entity).viewer = this.viewer;
    asSession(entity).steering ??= new Steering(entity);
    zoneOf(entity).viewers.add(this.viewer);
    host.sessions.add(this);
  }

  /** `presented` is the token that the client came with. */
  attach(gate: Gate, presented: string): void {
    if (!gate.open) {
      if (!this.gate) this.awaitReturn();
      return;
    }
    const { host, entity, viewer } = this;
    const { settings, name, map } = zoneOf(entity);
    this.takeGate()?.close(new NinegridError("timed_out", "The session was resumed on another socket."));
    this.cancelExpiry?.();
    this.awayUntil = undefined;
    this.gate = gate;
    gate.admit(this);
    viewer.restart();
    viewer.overflowed = false;
    viewer.outlet = gate.connection;
    gate.connection.send(
      welcomeFrame({
        ...settings.movement,
        entity: entity.id,
        zone: name,
        map: map.name,
        shard: host.name,
        session: this.token,
        continued: presented === this.token,
        inputSequence: this.inputSequence,
        serverTime: host.now(),
        tickMs: settings.tickMs,
        resumeSeconds: host.settings.session.resumeSeconds,
        chunkSize: settings.aoi.chunkSize,
        radius: settings.aoi.radius,
        world: settings.world,
        catalog: host.catalog,
      }),
    );
    zoneOf(entity).room?.greet(entity);
    const peers = host.router.peerUrls();
    if (peers.length > 0) gate.connection.send(peersFrame(peers));
  }

  receive(request: Exclude<Request, { kind: "hello" | "ping" }>): void {
    if (this.state !== "playing") return;
    if (request.kind === "call") this.calls.receive(request);
    else if (request.kind === "logout") void this.logOut(new NinegridError("logged_out"));
    else applyControl(this, request);
  }

  dropped(gate: Gate): void {
    if (this.gate !== gate) return;
    this.takeGate();
    this.awaitReturn();
  }

  /** Keeps the entity, standing still, for the client to resume. */
  awaitReturn(until = this.awayUntil ?? this.host.now() + this.host.settings.session.resumeSeconds * 1000): void {
    if (this.state !== "playing") return;
    this.cancelExpiry?.();
    this.awayUntil = until;
    this.cancelExpiry = this.host.clock.after(
      until - this.host.now(),
      () => void this.logOut(new NinegridError("timed_out")),
    );
  }

  /** Resolves once the player is stored, or the shard has ended. Never rejects. */
  logOut(reason: NinegridError): Promise<void> {
    if (this.state === "playing") this.closing = this.close(reason);
    return this.closing ?? Promise.resolve();
  }

  /** Ends the session here without storing anything, and returns its socket, still open. */
  detach(): Gate | undefined {
    this.state = "gone";
    this.cancelExpiry?.();
    this.calls.abandon();
    zoneOf(this.entity).viewers.delete(this.viewer);
    asSession(this.entity).viewer = asSession(this.entity).steering = undefined;
    this.host.sessions.delete(this);
    return this.takeGate();
  }

  private async close(reason: NinegridError): Promise<void> {
    const { host, entity } = this;
    const zone = zoneOf(entity);
    this.state = "closing";
    this.cancelExpiry?.();
    await this.calls.finish();
    // The last replies and events leave with the next tick.
    if (this.gate && this.viewer.notices.length > 0) await sleep(host.clock, zone.settings.tickMs + 1);
    // A client that will come straight back, or that is promised a save, hears only once the save is done.
    if (reason.code !== "logged_out" && reason.code !== "shutting_down") this.takeGate()?.close(reason);
    if (entity.gone) return;

    zone.room?.leaving(entity);
    const leave = async (): Promise<void> => zone.hooks.logic.leave?.(zone.world, publicPlayer(entity));
    const left = zone.hooks.actingAs(entity, leave).catch((error) => zone.hooks.failed("leave", error));
    await deadline(host.clock, SETTLE_MS, left, () => {});
    zone.areas.leaveAll(entity);
    for (const owned of zone.sight.owned.get(entity.id) ?? []) owned.dropSteering();
    zone.viewers.delete(this.viewer);
    zone.remove(entity);
    const stored = await host.holdings.release(entity).catch(() => false);
    if (stored) host.report({ type: "logout", data: { ...who(this), reason: reason.code } });
    this.detach()?.close(stored ? reason : new NinegridError("store_unavailable"));
  }

  private takeGate(): Gate | undefined {
    const { gate } = this;
    if (gate) gate.session = undefined;
    this.gate = this.viewer.outlet = undefined;
    return gate;
  }
}
