import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { meshBytes } from "../../level/contract/mesh-bytes.js";
import type { LevelSettings } from "../../level/contract/settings.js";
import type { Config } from "../../server/config/index.js";
import { loadZoneLevel } from "../../server/config/levels.js";
import { type Server, serve } from "../../server/index.js";
import { explorerLogic, game, roominess } from "./game.js";
import { placesIn } from "./places.js";

/** The build puts the page of examples/explorer here. */
const PAGE = new URL("../../explorer/public", import.meta.url);
/** Roominess, in metres, at which a place will do: for one that the level marks, and for a guess. */
const [ENOUGH_IF_MARKED, ENOUGH] = [1.5, 8];

/** Serves a level with nothing of a game in it. Its world lives in a temporary folder, so no game's is touched. */
export async function serveExplorer(config: Config): Promise<Server<typeof game>> {
  const level = await loadZoneLevel(config.level as LevelSettings, config.movement);
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-explorer-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const [page, dataDir] = [join(folder, "page"), join(folder, "data")];
  cpSync(PAGE, page, { recursive: true });
  await writeFile(join(page, "level.bin"), meshBytes(level.mesh));

  const { marked, guessed } = placesIn(level);
  const places = [...marked, ...guessed];
  const server = await serve(game, { logic: explorerLogic(places), config: { ...config, static: page, dataDir } });
  let best = 0;
  for (const [at, place] of [...places.entries()]) {
    const room = roominess(server.world(), place);
    const willDo = room >= (marked.includes(place) ? ENOUGH_IF_MARKED : ENOUGH);
    if (willDo || room > best) places.unshift(...places.splice(at, 1));
    best = Math.max(best, room);
    if (willDo) break;
    // The navmesh there was baked on the spot, and a shard that skips tick after tick turns logins away.
    await setTimeout(config.tickMs);
  }
  if (best === 0) console.error("ninegrid: no floor was found with room to walk. Try --level-scale.");
  return server;
}
