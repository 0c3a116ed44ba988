import { isRecord } from "../../game/check.js";
import { NinegridError } from "../../game/errors.js";
import type { Audience, Target } from "../contract/api.js";
import { checkPlace, finite, idOf } from "../contract/checks.js";
import type { Letter } from "../contract/letter.js";
import { type EventNotice, eventNotice } from "../contract/notices.js";
import { asSession, type ZoneEntity } from "../entities/entity.js";
import type { EntityTable } from "../entities/entity-table.js";
import type { WithHost } from "../entities/host.js";
import { Sight } from "../entities/sight.js";
import { type NearZone, near } from "./queries.js";

const AUDIENCES = ["", "to", "viewersOf", "near,radius", "group", "everyone"];

interface Listeners {
  readonly viewers: Iterable<{ readonly entity: ZoneEntity }>;
  readonly sight: Pick<Sight, "groups" | "sees">;
}

/** The players of one zone, those of one group in any zone, or with neither, all. */
export interface Reach {
  zone?: string;
  group?: string;
}

export type EventZone = NearZone &
  Listeners &
  Pick<EntityTable, "players" | "removed" | "resolve"> &
  WithHost<"tell" | "effects"> & {
    readonly name: string;
    /** Passes an event on to the players of other shards and zones. */
    broadcast(reach: Reach, letter: Letter, except: number): void;
  };

/** Queues an event for one player, here or on the shard that runs them. */
export function notify({ host }: WithHost<"tell">, player: ZoneEntity, notice: EventNotice): void {
  if (player.viewer) player.viewer.notify(notice);
  else if (player.isPlayer && player.isGhost) host.tell(player, notice.letter);
  else if (player.isPlayer && !player.chunk && !player.gone)
    asSession(player).greetings = [...(player.greetings ?? []), notice];
}

/** Queues an event for this shard's players in a zone, or for those of them in a group. */
export function notifyLocal(zone: Listeners, group: string | undefined, notice: EventNotice, except: number): void {
  const players = group === undefined ? Array.from(zone.viewers, ({ entity }) => entity) : zone.sight.groups.get(group);
  for (const player of players ?? []) if (player.id !== except) player.viewer?.notify(notice);
}

export function emit(zone: EventZone, name: string, args: unknown, audience: Audience): void {
  const notice = eventNotice(zone.host.catalog, name, args);
  checkAudience(name, audience);
  const except = audience.except === undefined ? 0 : idOf(audience.except);
  let players: Iterable<ZoneEntity>;
  if ("to" in audience) {
    players = new Set([audience.to as Target | Target[]].flat().flatMap((target) => zone.resolve(target) ?? []));
  } else if ("viewersOf" in audience) {
    const target = audience.viewersOf as Target;
    const subject = zone.resolve(target) ?? zone.removed.findLast(({ id }) => id === idOf(target));
    if (subject) notice.about = [...notice.about, subject.id];
    players = subject ? viewersOf(zone, subject) : [];
  } else if ("near" in audience && audience.near) {
    checkPlace("near", audience.near);
    players = near(zone, audience.near, finite("radius", audience.radius, 0), { type: "player" });
  } else {
    const group = "group" in audience ? audience.group : undefined;
    const reach = group !== undefined || "everyone" in audience ? { group } : { zone: zone.name };
    zone.host.effects.later(() => {
      notifyLocal(zone, group, notice, except);
      zone.broadcast(reach, notice.letter, except);
    });
    return;
  }
  zone.host.effects.later(() => {
    for (const player of players) if (player.id !== except) notify(zone, player, notice);
  });
}

/** A misspelt or undefined audience must not turn a whisper into a shout. */
function checkAudience(event: string, audience: Audience): void {
  if (isRecord(audience)) {
    const given = Object.entries(audience).filter(([key]) => key !== "except");
    const usable = given.every(([key, value]) => {
      if (key === "everyone") return value === true;
      return key === "group" ? typeof value === "string" : Boolean(value) || value === 0;
    });
    const keys = given.map(([key]) => key).sort();
    if (usable && AUDIENCES.includes(keys.join())) return;
  }
  throw new NinegridError(
    "invalid_value",
    `The audience of ${event} must be { to }, { viewersOf }, { near, radius }, { group }, { everyone: true } or {}, with no part undefined.`,
  );
}

/** Those who see the entity now. For one that has just despawned, those who are about to be told so. */
function viewersOf(zone: EventZone, subject: ZoneEntity): ZoneEntity[] {
  const { radius } = zone.settings.aoi;
  const chunks = (subject.chunk ?? subject.shownChunk)?.around ?? [];
  const nearby = chunks.flatMap((chunk) => [...chunk.clients]);
  const candidates = Sight.reachesFar(subject) ? [...zone.players] : nearby;
  if (subject.chunk) return candidates.filter((player) => zone.sight.sees(player, subject));
  const open = subject.visibility !== "ruled" && subject.overrides === undefined;
  return candidates.filter((player) => player.viewer?.view.holds(subject, radius) ?? (open && nearby.includes(player)));
}
