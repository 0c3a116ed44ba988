import type { ErrorCode } from "../../game/errors.js";
import { zoneOf } from "../../zone/zone.js";
import type { Session } from "../play/session.js";

interface Who {
  account: string;
  character: string;
  name: string;
  /** The entity's id. */
  id: number;
  zone: string;
}

/** What a shard reports to the world outside. Each is the body of a webhook, so its names are kept for ever. */
export type Fact =
  | { type: "login"; data: Who & { isNew: boolean } }
  | { type: "logout"; data: Who & { reason: ErrorCode } }
  | { type: "room_created" | "room_disposed"; data: { room: string; zone: string } };

export function who({ online, entity }: Session): Who {
  const { character, name, id } = entity;
  const zone = zoneOf(entity);
  return { account: online.account, character, name, id, zone: zone.map.name };
}
