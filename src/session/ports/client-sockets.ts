import { type ErrorCode, NinegridError } from "../../game/errors.js";
import type { Journal } from "../../persistence/journal/journal.js";
import { ClientSocket, type OnHello } from "./client-socket.js";
import type { Connection } from "./connection.js";
import type { Runtime } from "./runtime.js";

const SILENCE_MS = 30_000;

/** The shard's open sockets. */
export class ClientSockets {
  readonly open = new Set<ClientSocket>();
  /** How many sockets were closed with each code. */
  readonly closes = new Map<ErrorCode, number>();

  constructor(
    private readonly runtime: Runtime,
    private readonly journal: Pick<Journal, "stalled">,
    private readonly onHello: OnHello,
  ) {}

  accept(connection: Connection): ClientSocket {
    const socket = new ClientSocket(this.runtime, this.journal, connection, this.onHello, (code) => {
      this.open.delete(socket);
      if (code) this.closes.set(code, (this.closes.get(code) ?? 0) + 1);
    });
    this.open.add(socket);
    return socket;
  }

  tellPlayers(frame: Uint8Array): void {
    for (const socket of this.open) if (socket.session) socket.connection.send(frame);
  }

  /** Closes sockets that are half open, or so far behind that replies were dropped. Their players may resume. */
  sweep(): void {
    const now = this.runtime.clock.now();
    for (const socket of this.open) {
      if (now - socket.heardAt > SILENCE_MS) socket.close(new NinegridError("timed_out"));
      else if (socket.session?.viewer.overflowed)
        socket.close(new NinegridError("timed_out", "The client stopped reading."));
    }
  }
}
