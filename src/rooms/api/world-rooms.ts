import { invalid } from "../../game/check.js";
import { NinegridError } from "../../game/errors.js";
import type { RoomListing } from "../../game/room-types.js";
import { idOf } from "../../zone/contract/checks.js";
import type { PartyOptions, WorldRooms } from "../../zone/contract/room-api.js";
import type { Zone } from "../../zone/zone.js";
import type { Matchmaker } from "../joining/matchmaker.js";
import type { RoomMoves } from "../joining/room-moves.js";
import type { Search } from "../lobby/search.js";
import { checked, joinRequest, roomQuery } from "../model/requests.js";

/** What the game and its clients can ask of this shard about rooms. */
export interface RoomServices {
  matchmaker: Pick<Matchmaker, "seat">;
  moves: Pick<RoomMoves, "start" | "sendHome">;
  search: Pick<Search, "page" | "stats">;
}

/** The object behind `world.rooms`. */
export function worldRooms(rooms: RoomServices, zone: Zone): WorldRooms {
  const seat = (request: object, { party = [], params }: PartyOptions): Promise<RoomListing> => {
    const ask = async (): Promise<RoomListing> => {
      if (!Array.isArray(party)) throw invalid("party must be an array of players or characters.");
      const characters = party.map((member) => member?.character ?? member);
      const admission = await rooms.matchmaker.seat(
        checked(joinRequest, { ...request, party: characters, params }),
        undefined,
      );
      return admission.listing;
    };
    const asked = zone.host.effects.start(ask);
    // A game that does not await this must not bring the process down when a room is full.
    asked.catch((error) => zone.hooks.warn(`world.rooms gave no seats: ${error?.code}`));
    return asked;
  };
  return {
    create: ({ name, party, params, ...create }) => seat({ name, create, fresh: true }, { party, params }),
    join: (name, options = {}) => seat({ name }, options),
    joinOrCreate: (name, { party, params, ...create }) => seat({ name, create }, { party, params }),
    joinRandom: ({ party, params, create, ...random } = {}) => seat({ random, create }, { party, params }),
    leave(target) {
      const player = zone.resolve(target);
      if (!player) throw new NinegridError("entity_gone", `Entity ${idOf(target)} is not in this zone here.`);
      player.assertWritable();
      zone.host.effects.later(() => rooms.moves.sendHome(player));
    },
    list: async (query = {}) => structuredClone(await rooms.search.page(checked(roomQuery, query))),
  };
}
