import { TokenBucket } from "../../base/token-bucket.js";
import { NinegridError } from "../../game/errors.js";
import { goodbyeFrame, pongFrame, redirectFrame } from "../../protocol/control-frames.js";
import { readRequest } from "../../protocol/requests.js";
import type { Session } from "../play/session.js";
import type { Connection, Receiver } from "../ports/connection.js";
import type { SessionHost } from "../ports/router.js";
import { Login } from "./login.js";

/** Messages that the network held back arrive together, so the limit allows this many seconds' worth at once. */
const BURST_SECONDS = 2;

/** One socket, from its first byte to its close: the limits on it, and the session that it leads to. */
export class Gate implements Receiver {
  session: Session | undefined = undefined;
  open = true;
  heardAt = 0;
  private greeted = false;
  private readonly allowance: TokenBucket;
  private readonly cancelLoginTimer: () => void;

  constructor(
    private readonly host: SessionHost,
    readonly connection: Connection,
  ) {
    const { messagesPerSecond, loginSeconds } = host.settings.limits;
    this.heardAt = host.clock.now();
    this.allowance = new TokenBucket(messagesPerSecond, messagesPerSecond * BURST_SECONDS, this.heardAt);
    this.cancelLoginTimer = host.clock.after(loginSeconds * 1000, () =>
      this.close(new NinegridError(this.greeted && host.journal.stalled ? "store_unavailable" : "login_timeout")),
    );
    host.sessions.gates.add(this);
  }

  receive(message: Uint8Array): void {
    if (!this.open) return;
    const { host } = this;
    this.heardAt = host.clock.now();
    try {
      if (!this.allowance.take(this.heardAt)) {
        throw new NinegridError(
          "rate_limited",
          `More than ${host.settings.limits.messagesPerSecond} messages a second.`,
        );
      }
      const request = readRequest(message);
      if (request.kind === "ping") {
        if (this.connection.backlog === 0) this.connection.send(pongFrame(request.clientTime, host.now()));
      } else if (request.kind !== "hello") {
        if (!this.session) throw new NinegridError("malformed_frame", `A ${request.kind} came before the welcome.`);
        this.session.receive(request);
      } else {
        if (this.greeted) throw new NinegridError("malformed_frame", "A socket takes one hello.");
        this.greeted = true;
        new Login(host, this, request).run().catch((error) => this.fail(error));
      }
    } catch (error) {
      this.fail(error);
    }
  }

  admit(session: Session): void {
    this.cancelLoginTimer();
    this.session = session;
  }

  /** Before the welcome: the client is to say the same hello elsewhere. */
  redirect(url: string): void {
    if (!this.open) return;
    this.connection.send(redirectFrame(url, ""));
    this.closed();
    this.connection.close("handed_off");
  }

  close(reason: NinegridError): void {
    if (!this.open) return;
    this.host.sessions.countClose(reason.code);
    this.connection.send(goodbyeFrame(reason));
    this.closed();
    this.connection.close(reason.code);
  }

  closed(): void {
    if (!this.open) return;
    this.open = false;
    this.cancelLoginTimer();
    this.host.sessions.gates.delete(this);
    this.session?.dropped(this);
    this.session = undefined;
  }

  private fail(error: unknown): void {
    if (error instanceof NinegridError) {
      this.close(error);
      return;
    }
    this.host.log.error({ err: error }, "A client's message could not be handled");
    this.close(new NinegridError("internal_error"));
  }
}
