import type { ErrorCode } from "../../game/errors.js";
import type { Online } from "../../persistence/records/entity-record.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { zoneOf } from "../../zone/zone.js";

interface Who {
  account: string;
  character: string;
  name: string;
  /** The entity's id. */
  id: number;
  zone: string;
}

/** What a shard reports to the world outside. Each is the body of a webhook, so its names are kept for ever. */
export type WebhookEvent =
  | { type: "login"; data: Who & { isNew: boolean } }
  | { type: "logout"; data: Who & { reason: ErrorCode } }
  | { type: "room_created" | "room_disposed"; data: { room: string; zone: string } };

export function who(entity: ZoneEntity, online: Online): Who {
  const { character, name, id } = entity;
  return { account: online.account, character, name, id, zone: zoneOf(entity).map.name };
}
