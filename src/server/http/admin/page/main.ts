import type { ZonePicture } from "../../../../shard/admin/overview.js";
import type { FoundPlayer } from "../../../../shard/admin/survey.js";
import { assignColours } from "./colours.js";
import { counted, element } from "./dom.js";
import { findPlayers } from "./player-list.js";
import { request } from "./request.js";
import { showShards } from "./shard-list.js";
import { REFRESH_MS, WorldMap } from "./world-map.js";

const zones = element<HTMLSelectElement>("#zone");
const wanted = element<HTMLInputElement>("#wanted");
const map = new WorldMap((id) => search(String(id)));

function search(text: string): void {
  wanted.value = text;
  void findPlayers(text, showPlayer);
}

async function showPlayer(player: FoundPlayer): Promise<void> {
  if (![...zones.options].some(({ value }) => value === player.zone)) throw new Error("Rooms have no map.");
  zones.value = player.zone;
  await refresh();
  map.lookAt(player);
}

async function refresh(): Promise<void> {
  const status = element("#status");
  try {
    show(await request<ZonePicture>("GET", "map", { zone: zones.value || "main" }));
    await map.showDetails();
    Object.assign(status, { textContent: "Live", className: "live" });
  } catch (error) {
    Object.assign(status, { textContent: `Not live: ${(error as Error).message}`, className: "" });
  }
}

function show(picture: ZonePicture): void {
  if (zones.value && picture.zone !== zones.value) return;
  const { shards, players, dots } = picture;
  if (zones.length !== picture.zones.length) {
    zones.replaceChildren(...picture.zones.map((zone) => new Option(zone, zone, false, zone === picture.zone)));
  }
  assignColours(shards.map(({ id }) => id));
  showShards(shards);
  map.show(picture);
  const sample = dots.length < players ? ` (${dots.length.toLocaleString("en")} drawn)` : "";
  element("#totals").textContent = `${counted(players, "player")}${sample} · ${counted(shards.length, "shard")}`;
}

zones.onchange = refresh;
element("#search").onsubmit = (event) => {
  event.preventDefault();
  search(wanted.value.trim());
};

for (;;) {
  // A hidden tab asks nothing of the shards.
  await Promise.all([document.hidden || refresh(), new Promise((resolve) => setTimeout(resolve, REFRESH_MS))]);
}
