/** Every code that ninegrid throws, closes a socket with or fails a call with, and what it means. */
export const ERRORS = {
  invalid_config: "A setting, flag or config file is wrong.",
  invalid_game: "The game's declarations or logic are wrong.",
  invalid_value: "A value does not fit its field or argument.",
  invalid_terrain: "A heightmap cannot be read as configured.",
  invalid_level: "A level's file is damaged, unsupported or too large, or names a file that is missing.",
  invalid_request: "An HTTP request is wrong.",
  internal_error: "A request met a fault in the server. Its log has the cause.",
  not_found: "There is no such zone, chunk, file, shard, player or call.",
  download_failed: "A terrain chunk or content file could not be fetched whole.",
  listen_failed: "The address cannot be listened on.",
  store_unavailable: "The store did not answer in time. A write may still take effect.",
  store_locked: "Another process is using the data folder.",
  incompatible_world: "The store holds a world with another size, chunk size or format.",
  unreadable_record: "A stored record is damaged or newer than this server. It is left untouched.",
  entity_gone: "The entity has despawned or is out of this shard's reach.",
  not_authority: "Another shard holds the writable copy of the entity.",
  busy: "The entities could not be brought together in time. Nothing was changed.",
  index_building: "An index is not built yet, so it cannot be searched.",
  limit_reached: "A stated limit on a count or size was reached.",
  malformed_frame: "A message is not valid for the protocol.",
  frame_too_large: "A message is larger than `limits.frameBytes`.",
  unsupported_protocol: "The client speaks a protocol version that the server does not.",
  rate_limited: "Messages or calls came faster than allowed.",
  too_many_connections: "The address has `limits.connectionsPerAddress` sockets open.",
  login_timeout: "The login did not finish within `limits.loginSeconds`.",
  invalid_name: "The name is empty, too long or has control characters.",
  unauthorized: "The credentials were refused.",
  auth_unavailable: "The credentials could not be checked just now.",
  shard_full: "The shard has `limits.players` players.",
  overloaded: "The shard is too busy for new logins.",
  invalid_ticket: "The handoff ticket is unknown, used or expired.",
  replaced: "The account logged in somewhere else.",
  kicked: "The game or an operator closed the session.",
  logged_out: "The player logged out and is stored.",
  handed_off: "The player now plays on another shard.",
  shutting_down: "The shard is stopping.",
  timed_out: "Nothing was heard from the other end in time.",
  connection_lost: "The server could not be reached.",
  closed: "The client is closed.",
  hook_failed: "The game's code threw. The server's log has the cause.",
  unknown_command: "The game has no such command.",
  not_visible: "An argument names an entity that the caller cannot see.",
  not_owner: "The player does not own the entity, or may not write the field.",
  outcome_unknown: "The session was lost before the reply came. The command ran once or not at all.",
  room_not_found: "There is no such room, or none that matches.",
  room_exists: "A room of that name exists.",
  room_full: "The room has no free seat.",
  room_closed: "The room is closed or being disposed of.",
  forbidden: "The caller may not do that.",
  conflict: "A compare-and-set found another value.",
} as const;

export type ErrorCode = keyof typeof ERRORS;

const RETRYABLE: ReadonlySet<string> = new Set<ErrorCode>([
  "store_unavailable",
  "auth_unavailable",
  "busy",
  "index_building",
  "login_timeout",
  "shard_full",
  "overloaded",
  "shutting_down",
  "timed_out",
  "connection_lost",
  "handed_off",
]);

export interface ErrorDetails {
  cause?: unknown;
  retryAfterMs?: number;
}

/** `code` is one of ninegrid's own, or one that a command declares in `errors`. */
export class NinegridError<Code extends string = ErrorCode> extends Error {
  override readonly name = "NinegridError";
  readonly code: Code;
  /** Whether the same request may succeed later. */
  readonly retryable: boolean;
  readonly retryAfterMs: number;

  /** A game file may be loaded with its own copy of this module, and its errors must still count. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: a subclass keeps the ordinary test
    if (this !== NinegridError) return Function.prototype[Symbol.hasInstance].call(this, value);
    return value instanceof Error && value.name === "NinegridError";
  }

  constructor(code: Code, message?: string, details: ErrorDetails = {}) {
    super(message ?? ERRORS[code as ErrorCode] ?? code, "cause" in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.retryable = RETRYABLE.has(code);
    this.retryAfterMs = details.retryAfterMs ?? 0;
  }
}
