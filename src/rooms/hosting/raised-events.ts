import { invalid } from "../../game/check.js";
import { NinegridError } from "../../game/errors.js";
import { readAllValues } from "../../session/play/controls.js";
import { eventNotice, noticeOfLetter } from "../../zone/contract/notices.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { publicPlayer } from "../../zone/entities/hooks.js";
import type { RaiseRequest } from "../model/requests.js";
import type { RaisedEvent, Seat } from "../model/room-record.js";
import type { HostedRoom } from "./hosted-room.js";

/** The cache is part of the room's row, and is sent to a late joiner in one frame. */
const MOST_CACHE_JSON = 65_536;
const sizes = new WeakMap<RaisedEvent, number>();

/** Passes a client's event on to the players that it chose, if the room's type allows it. */
export function raise(room: HostedRoom, sender: ZoneEntity, request: RaiseRequest, bytes: Uint8Array): void {
  const { event: name, to, group, cache } = request;
  const { zone, logic, exposed } = room;
  const { shape } = zone.host.catalog.events.get(name);
  const rule = logic.events?.[name];
  if (!rule) throw new NinegridError("forbidden", `Clients may not raise ${name}. List it in the zone's room.events.`);
  if (cache && (group !== undefined || (to !== "all" && to !== "others")))
    throw invalid("Only an event for all, or for the others, can be cached.");
  const values = readAllValues(bytes, shape);
  const event = { from: sender.id, name, args: shape.toStored(values) };
  if (rule !== true)
    room.insist(`events.${name}`, () => rule(zone.world, exposed, publicPlayer(sender), shape.toObject(values)));
  if (cache) keep(room, event);

  const isChosen = ({ id }: Seat): boolean => {
    if (Array.isArray(to)) return to.includes(id);
    return to === "master" ? id === exposed.master : to === "all" || id !== sender.id;
  };
  const seats = room.members.filter((seat) => isChosen(seat) && (group === undefined || seat.groups.includes(group)));
  const players = seats.flatMap(({ id }) => zone.entities.get(id) ?? []);
  deliver(room, event, players);
}

export function replayCache(room: HostedRoom, player: ZoneEntity): void {
  for (const event of room.record.cache) deliver(room, event, [player]);
}

function deliver({ zone }: HostedRoom, event: RaisedEvent, players: ZoneEntity[]): void {
  const notice = noticeOfLetter(zone.host.catalog, { kind: "event", ...event });
  if (!notice) return;
  const sender = eventNotice(zone.host.catalog, "$raised", { from: event.from });
  for (const { viewer } of players) {
    viewer?.notify(sender);
    viewer?.notify(notice);
  }
}

/** The oldest events make way. */
function keep(room: HostedRoom, event: RaisedEvent): void {
  if (sizeOf(event) > MOST_CACHE_JSON)
    throw new NinegridError("limit_reached", `A room's cache holds ${MOST_CACHE_JSON} characters of JSON.`);
  const { cache } = room.record;
  cache.push(event);
  let total = cache.reduce((sum, each) => sum + sizeOf(each), 0);
  while (cache.length > room.zone.settings.rooms.cachedEvents || total > MOST_CACHE_JSON) {
    total -= sizeOf(cache[0]);
    cache.shift();
  }
  room.changed(false);
}

function sizeOf(event: RaisedEvent): number {
  const size = sizes.get(event) ?? JSON.stringify(event).length;
  sizes.set(event, size);
  return size;
}
