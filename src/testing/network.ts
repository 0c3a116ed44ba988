import type { Platform, Socket, SocketEvents } from "../client/net/platform.js";
import type { Connection, Receiver } from "../session/ports/connection.js";
import { EventLoop } from "./event-loop.js";
import { Pipe } from "./pipe.js";
import type { VirtualClock } from "./virtual-clock.js";

/** The way between a client and the shards. */
export interface NetworkConditions {
  rttMs: number;
  /** The most that is added, at random, to each trip one way. */
  jitterMs: number;
  /** The chance, each second, that the client's sockets are cut. */
  drops: number;
  /** How much the way to the client carries. The rest queues where the shard cannot see it. By default, no limit. */
  bytesPerSecond?: number;
}

/** The server's side of the network: a process that accepts sockets. */
export interface Listener {
  readonly loop: EventLoop;
  /** The open sockets, so that they can be cut when the process ends. */
  readonly wires: Set<Wire>;
  accept(connection: Connection): Receiver;
}

export interface Wire {
  /** With `silent`, neither end is told, as when a cable is pulled. */
  cut(silent: boolean): void;
  /** Closes it from the server's side, after what was sent. */
  end(): void;
}

/** One client's machine: its clock, its sockets, and all that they have received. */
export class Device implements Platform {
  readonly clock: EventLoop;
  readonly frames: Uint8Array[] = [];
  private readonly wires = new Set<Wire>();
  private offlineUntil = 0;
  private busyUntil = 0;

  constructor(
    private readonly time: VirtualClock,
    readonly random: () => number,
    private readonly conditions: () => NetworkConditions,
    private readonly address: string,
    private readonly listenerAt: (url: string) => Listener | undefined,
  ) {
    this.clock = new EventLoop(time, Math.floor(random() * 1e6));
  }

  readonly listenerFailed = (error: unknown): void => this.time.fail(error);

  drop(offlineMs: number, silent: boolean): void {
    this.offlineUntil = Math.max(this.offlineUntil, this.time.now() + offlineMs);
    for (const wire of [...this.wires]) wire.cut(silent);
  }

  /** The milliseconds until a frame has passed the narrowest part of the way. */
  private waitFor(frame: Uint8Array): number {
    const { bytesPerSecond = Number.POSITIVE_INFINITY } = this.conditions();
    const now = this.time.now();
    this.busyUntil = Math.max(this.busyUntil, now) + (1000 * frame.length) / bytesPerSecond;
    return this.busyUntil - now;
  }

  open(url: string, events: SocketEvents): Socket {
    const delayMs = (): number => {
      const { rttMs, jitterMs } = this.conditions();
      return rttMs / 2 + jitterMs * this.random();
    };
    const up = new Pipe(this.time, delayMs);
    const down = new Pipe(this.time, delayMs);
    let listener: Listener | undefined;
    let receiver: Receiver | undefined;
    let broken = false;
    let clientOpen = true;
    let serverOpen = true;
    let backlog = 0;
    const toClient = (run: () => void): void => down.send(() => this.clock.enter(() => clientOpen && run()));
    const toServer = (run: () => void): void => up.send(() => listener?.loop.enter(run));
    const endClient = (): void => {
      this.wires.delete(wire);
      toClient(() => {
        clientOpen = false;
        events.closed();
      });
    };
    const endServer = (): void => {
      serverOpen = false;
      listener?.wires.delete(wire);
      receiver?.closed();
      receiver = undefined;
    };
    const wire: Wire = {
      cut: (silent) => {
        broken = true;
        this.wires.delete(wire);
        if (silent) return;
        endClient();
        toServer(endServer);
      },
      end: () => {
        if (!serverOpen) return;
        serverOpen = false;
        if (!broken) endClient();
        toServer(endServer);
      },
    };
    // An echo draws no random number, so that probes leave the rest of a seed's run as it is.
    const echo = (mark: number): void =>
      up.send(() => listener?.loop.enter(() => !broken && receiver?.echoed?.(mark)), this.conditions().rttMs / 2);
    const send = (frame: Uint8Array, mark?: number): void => {
      if (!serverOpen || listener?.loop.dead) return;
      // Only what a paused client has left unread counts, not what is on its way.
      down.send(() => {
        if (broken) return;
        backlog += frame.length;
        this.clock.enter(() => {
          backlog -= frame.length;
          if (!clientOpen) return;
          this.frames.push(frame);
          if (mark !== undefined) echo(mark);
          events.received(frame);
        });
      }, delayMs() + this.waitFor(frame));
    };
    const connection: Connection = {
      address: this.address,
      get backlog() {
        return backlog;
      },
      send,
      sendProbed: (frame, mark) => send(frame.slice(), mark),
      close: wire.end,
    };

    this.wires.add(wire);
    up.send(() => {
      listener = this.time.now() < this.offlineUntil ? undefined : this.listenerAt(url);
      if (!listener) return endClient();
      listener.wires.add(wire);
      listener.loop.enter(() => {
        if (broken) return;
        receiver = listener?.accept(connection);
        toClient(() => events.opened());
      });
    });
    return {
      send: (message) => toServer(() => !broken && receiver?.receive(message)),
      close: () => {
        clientOpen = false;
        this.wires.delete(wire);
        if (!broken) toServer(endServer);
      },
    };
  }
}
