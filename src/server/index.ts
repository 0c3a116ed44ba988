export type { Marker } from "../level/contract/level.js";
export type { AnyEntity, Audience, Entity, Player, World } from "../zone/contract/api.js";
export type { Logic, ProjectileHit, ZoneLogic } from "../zone/contract/logic.js";
export type { Applicant, Room, RoomChange, RoomLogic } from "../zone/contract/room-api.js";
export type { ConfigInput } from "./config/index.js";
export { folderStorage } from "./content/folder-storage.js";
export type { AuthenticateHook, Login } from "./net/auth.js";
export { type ServeOptions, type Server, serve } from "./serve.js";
