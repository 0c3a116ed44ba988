// A game's inferred type names these, so a project that emits declarations must be able to import them.
export type {
  AnyGame,
  ArgsOf,
  CallArgsOf,
  CallReplyOf,
  ClientStateOf,
  EntityDeclaration,
  ErrorOf,
  EventOf,
  Game,
  MessageOf,
  RecordOf,
  ReplyOf,
  StateOf,
} from "./game/define-game.js";
export { defineGame, entity } from "./game/define-game.js";
export { type ErrorCode, NinegridError } from "./game/errors.js";
export { type Field, type Quaternion, t } from "./game/fields.js";
export type { Area, Box, Place, Vec2, Vec3 } from "./game/geometry.js";
export type { Body, MoveInput, PhysicsView } from "./game/motion.js";
export { plainCopy } from "./game/plain-copy.js";
export { type RecordDeclaration, record } from "./game/record.js";
export type {
  Friend,
  LobbyStats,
  Properties,
  RoomFilter,
  RoomListing,
  RoomOptions,
  RoomPage,
  RoomPlayer,
  RoomQuery,
  RoomSettings,
  RoomState,
} from "./game/room-types.js";
