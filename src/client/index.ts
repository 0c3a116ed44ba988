export { NinegridError } from "../game/errors.js";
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
} from "./api.js";
export { connect } from "./connect.js";
export * from "./content/index.js";
export { pickDeployment } from "./deployments.js";
export type { RoomEvents, Rooms } from "./rooms/api.js";
export * from "./terrain/index.js";
