import { invalid } from "../../game/check.js";
import type { Properties, PropertyChanges, RoomPlayer, RoomSettings } from "../../game/room-types.js";
import type { Target } from "../../zone/contract/api.js";
import { idOf } from "../../zone/contract/checks.js";
import type { Room } from "../../zone/contract/room-api.js";
import { changeRequest, checked, roomSettings } from "../model/requests.js";
import { playerOf } from "../model/room-record.js";
import type { HostedRoom } from "./hosted-room.js";

/** The object behind the public `Room`: it checks the game's arguments and hands the work on. */
export class RoomHandle implements Room {
  readonly #room: HostedRoom;

  constructor(room: HostedRoom) {
    this.#room = room;
  }

  get id(): string {
    return this.#room.record.id;
  }
  get name(): string {
    return this.#room.record.name;
  }
  get zone(): string {
    return this.#room.record.zone;
  }
  get lobby(): string {
    return this.#room.record.lobby;
  }
  get open(): boolean {
    return this.#room.record.settings.open;
  }
  get visible(): boolean {
    return this.#room.record.settings.visible;
  }
  get maxPlayers(): number {
    return this.#room.record.settings.maxPlayers;
  }
  get scene(): string {
    return this.#room.record.settings.scene;
  }
  get started(): boolean {
    return this.#room.record.settings.started;
  }
  get master(): number {
    return this.#room.record.settings.master;
  }
  get properties(): Properties {
    return this.#room.record.properties;
  }
  get players(): RoomPlayer[] {
    return this.#room.members.map(playerOf);
  }

  update(settings: Partial<RoomSettings>): void {
    this.#room.apply(checked(roomSettings, settings), undefined, true);
  }

  setProperties(properties: PropertyChanges, expected?: PropertyChanges): void {
    this.#room.apply(checked(changeRequest, { properties, expected }), undefined, false);
  }

  setPlayerProperties(player: Target, playerProperties: PropertyChanges, playerExpected?: PropertyChanges): void {
    const seat = this.#room.members.find(({ id }) => id === idOf(player));
    if (!seat) throw invalid(`Entity ${idOf(player)} is not a player in the room ${this.name}.`);
    this.#room.apply(checked(changeRequest, { playerProperties, playerExpected }), seat, false);
  }

  clearCache(): void {
    this.#room.assertHere();
    this.#room.willChange();
    this.#room.record.cache = [];
    this.#room.changed(false);
  }

  dispose(): void {
    this.#room.assertHere();
    this.#room.dispose();
  }
}
