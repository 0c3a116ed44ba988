import pLimit from "p-limit";
import { type ErrorCode, NinegridError } from "../../game/errors.js";
import type { Gate } from "../entry/client-socket.js";
import type { Session } from "./session.js";

const SILENCE_MS = 30_000;
const CLAIMS_AT_ONCE = 200;

/** The shard's sockets and players, and the ways to look a player up. */
export class Sessions {
  readonly gates = new Set<Gate>();
  readonly byId = new Map<number, Session>();
  readonly byCharacter = new Map<string, Session>();
  readonly byAccount = new Map<string, Session>();
  readonly byToken = new Map<string, Session>();
  /** How many sockets were closed with each code. */
  readonly closes = new Map<ErrorCode, number>();
  /** Logins that hold a place but have no session yet. */
  joining = 0;
  /** The logins of one write are welcomed in one go, which must be short enough for a due tick to wait for. */
  readonly claims = pLimit(CLAIMS_AT_ONCE);

  add(session: Session): void {
    this.byId.set(session.entity.id, session);
    this.byCharacter.set(session.entity.character, session);
    this.byAccount.set(session.online.account, session);
    this.byToken.set(session.token, session);
  }

  delete(session: Session): void {
    if (this.byId.get(session.entity.id) !== session) return;
    this.byId.delete(session.entity.id);
    this.byCharacter.delete(session.entity.character);
    this.byAccount.delete(session.online.account);
    this.byToken.delete(session.token);
  }

  countClose(code: ErrorCode): void {
    this.closes.set(code, (this.closes.get(code) ?? 0) + 1);
  }

  /** Closes sockets that are half open, or so far behind that replies were dropped. Their players may resume. */
  sweep(now: number): void {
    for (const gate of this.gates) {
      if (now - gate.heardAt > SILENCE_MS) gate.close(new NinegridError("timed_out"));
      else if (gate.session?.viewer.overflowed)
        gate.close(new NinegridError("timed_out", "The client stopped reading."));
    }
  }
}
