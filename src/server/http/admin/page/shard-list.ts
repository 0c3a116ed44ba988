import type { ShardSummary } from "../../../../shard/admin/overview.js";
import { colourOf } from "./colours.js";
import { act, confirmed, copyOf, counted, element, showState } from "./dom.js";
import { request } from "./request.js";

const cards = new Map<string, HTMLElement>();

/** Cards are changed in place, so that a refresh takes away no focus and no click. */
export function showShards(shards: ShardSummary[]): void {
  for (const [id, card] of cards) {
    if (shards.some((shard) => shard.id === id)) continue;
    card.remove();
    cards.delete(id);
  }
  for (const shard of shards) {
    const card = cards.get(shard.id) ?? addCard(shard);
    const percent = `${Math.round(shard.tickLoad * 100)}%`;
    showState(card, shard.overloaded && shard.state === "serving" ? "overloaded" : shard.state);
    element(".detail", card).textContent = `${counted(shard.players, "player")} · ${counted(shard.regions, "region")}`;
    element(".load", card).textContent = `tick load ${percent}`;
    element(".bar div", card).style.width = percent;
    element<HTMLButtonElement>("button", card).disabled = shard.state !== "serving";
  }
}

function addCard({ id, name, url }: ShardSummary): HTMLElement {
  const card = copyOf("#shard");
  card.style.setProperty("--colour", colourOf(id, 60));
  Object.assign(element(".name", card), { textContent: name, title: url });
  element("button", card).onclick = () =>
    act(async () => {
      if (!(await confirmed(`${name} will hand its players to the other shards and stop.`, "Drain"))) return;
      await request("POST", "drain", { shard: id });
      return `${name} was asked to drain.`;
    });
  cards.set(id, card);
  element("#shards").append(card);
  return card;
}
