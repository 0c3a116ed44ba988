import type { FoundPlayer } from "../../../../shard/admin/survey.js";
import { act, confirmed, copyOf, element, showState } from "./dom.js";
import { request } from "./request.js";

/** Lists the players that match. `show` brings one into view on the map. */
export function findPlayers(search: string, show: (player: FoundPlayer) => Promise<void>): Promise<void> {
  return act(async () => {
    const { players } = await request<{ players: FoundPlayer[] }>("GET", "players", { search });
    element("#players").replaceChildren(...players.map((player) => cardOf(player, show)));
    return players.length === 0 ? "Nobody matches. An offline player is found by their whole character." : undefined;
  });
}

function cardOf(player: FoundPlayer, show: (player: FoundPlayer) => Promise<void>): HTMLElement {
  const { name, character, shard, zone, position } = player;
  const card = copyOf("#player");
  const button = (selector: string): HTMLButtonElement => element(selector, card);
  const setOnline = (online: boolean): void => {
    showState(card, online ? "online" : "offline");
    button(".show").disabled = button(".kick").disabled = !online;
  };
  const place = `${zone} at ${Math.round(position.x)}, ${Math.round(position.z)}`;
  element(".name", card).textContent = name;
  element(".detail", card).textContent = [character, place, shard].filter(Boolean).join(" · ");
  setOnline(shard !== null);

  button(".show").onclick = () => act(async () => void (await show(player)));
  button(".export").onclick = () => act(async () => void download(name, await request("GET", "player", { character })));
  button(".kick").onclick = () =>
    act(async () => {
      if (!(await confirmed(`${name} will be logged out, and may log in again.`, "Kick"))) return;
      await request("POST", "kick", { character });
      setOnline(false);
      return `${name} was kicked.`;
    });
  button(".erase").onclick = () =>
    act(async () => {
      if (!(await confirmed(`The record and mail of ${character} will be deleted for good.`, "Erase"))) return;
      await request("DELETE", "player", { character });
      card.remove();
      return `${name} was erased.`;
    });
  return card;
}

function download(name: string, content: unknown): void {
  const href = `data:application/json,${encodeURIComponent(JSON.stringify(content, null, 2))}`;
  Object.assign(document.createElement("a"), { href, download: `${name}.json` }).click();
}
