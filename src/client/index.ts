export { NinegridError } from "../game/errors.js";
export { type CallOptions, callServer } from "./call-server.js";
export { connect } from "./connect.js";
export * from "./content/index.js";
export type {
  CallError,
  Client,
  ClientEvents,
  ConnectOptions,
  Entity,
  Me,
  MoveOptions,
  Pose,
  Projectile,
  ProjectileEnd,
  ProjectilePose,
  Sample,
} from "./contract/api.js";
export type { RoomEvents, Rooms } from "./contract/room-api.js";
export { pickDeployment } from "./deployments.js";
export * from "./terrain/index.js";
