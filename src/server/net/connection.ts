import type { Duplex } from "node:stream";
import { WebSocket } from "ws";
import { type ErrorCode, NinegridError } from "../../game/errors.js";
import { goodbyeFrame } from "../../protocol/control-frames.js";
import type { Connection } from "../../session/ports/connection.js";

const CLOSE_NORMAL = 1000;
const CLOSE_TOO_BIG = 1009;
const CLOSE_CODED = 4000;
const FINAL_BINARY = 0x82;
const FINAL_PING = 0x89;
const LONGEST_HEADER = 10;

/** `ws` closes on a bad frame before it reports the error, so this is the only place left to say why. */
export class RefusingWebSocket extends WebSocket {
  /** Set if the socket was refused here, without the shard's knowing. */
  refusal: ErrorCode | undefined;

  override close(code?: number, reason?: string | Buffer): void {
    if (code === undefined || reason !== undefined) super.close(code, reason);
    else this.refuse(new NinegridError(code === CLOSE_TOO_BIG ? "frame_too_large" : "malformed_frame"));
  }

  refuse(error: NinegridError): void {
    if (this.readyState === WebSocket.OPEN) {
      this.refusal = error.code;
      this.send(goodbyeFrame(error));
    }
    this.end(error.code);
  }

  end(code: ErrorCode): void {
    super.close(code === "logged_out" || code === "handed_off" ? CLOSE_NORMAL : CLOSE_CODED, code);
  }
}

export class SocketConnection implements Connection {
  constructor(
    private readonly socket: RefusingWebSocket,
    private readonly stream: Duplex,
    readonly address: string,
  ) {}

  get backlog(): number {
    return this.stream.writableLength;
  }

  send(frame: Uint8Array): void {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(frame);
  }

  /**
   * For a frame whose buffer has ten spare bytes before it. Without compression `ws` queues nothing itself,
   * so writing past it keeps the order of messages.
   */
  sendInPlace(frame: Uint8Array): void {
    if (frame.byteOffset < LONGEST_HEADER) this.send(frame);
    else if (this.socket.readyState === WebSocket.OPEN) this.stream.write(withHeader(frame));
  }

  /** The probe is a WebSocket ping, which every client answers unasked. It shares the frame's system call. */
  sendProbed(frame: Uint8Array, mark: number): void {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    const payload = String(mark);
    const pingAt = LONGEST_HEADER + frame.length;
    const bytes = Buffer.allocUnsafe(pingAt + 2 + payload.length);
    bytes.set(frame, LONGEST_HEADER);
    bytes[pingAt] = FINAL_PING;
    bytes[pingAt + 1] = bytes.write(payload, pingAt + 2, "latin1");
    const { length } = withHeader(bytes.subarray(LONGEST_HEADER, pingAt));
    this.stream.write(bytes.subarray(pingAt - length));
  }

  close(code: ErrorCode): void {
    this.socket.end(code);
  }
}

/** Writing the header again for another socket changes no byte, so it is safe while earlier writes are queued. */
function withHeader({ buffer, byteOffset, length }: Uint8Array): Buffer {
  const header = length < 126 ? 2 : length < 65_536 ? 4 : LONGEST_HEADER;
  const message = Buffer.from(buffer, byteOffset - header, header + length);
  message[0] = FINAL_BINARY;
  if (header === 2) {
    message[1] = length;
  } else if (header === 4) {
    message[1] = 126;
    message.writeUInt16BE(length, 2);
  } else {
    message[1] = 127;
    message.writeBigUInt64BE(BigInt(length), 2);
  }
  return message;
}
