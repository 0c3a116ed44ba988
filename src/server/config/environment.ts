import { closest, distance } from "fastest-levenshtein";
import { NinegridError } from "../../game/errors.js";
import { type Layer, layerWith, merge } from "./layers.js";
import { settingPaths } from "./outline.js";

const PREFIX = "NINEGRID_";

/** Kubernetes gives a pod such variables for every Service, and ours have names that start with "ninegrid". */
const SERVICE_LINK = /_SERVICE_(HOST|PORT)(_|$)|_PORT_\d+_(TCP|UDP|SCTP)(_|$)/;
const SERVICE_ADDRESS = /^(tcp|udp|sctp):\/\//;

const VARIABLES = new Map(
  settingPaths().map((path) => [PREFIX + path.join("_").replace(/[A-Z]/g, "_$&").toUpperCase(), path]),
);

/** The settings in NINEGRID_* variables. An empty variable counts as unset. */
export function readEnvironment(env: NodeJS.ProcessEnv): Layer {
  const layers: Layer[] = [];
  for (const [name, value] of Object.entries(env)) {
    if (!name.startsWith(PREFIX) || !value) continue;
    if (SERVICE_LINK.test(name) || (name.endsWith("_PORT") && SERVICE_ADDRESS.test(value))) continue;
    const path = VARIABLES.get(name);
    if (path) layers.push(layerWith(path, value));
    else refuseMisspelling(name);
  }
  return merge(...layers);
}

/** Other programs and the game itself may use the prefix, so only a near miss is an error. */
function refuseMisspelling(name: string): void {
  const names = [...VARIABLES.keys()];
  const meant = name === `${PREFIX}REDIS_URL` ? `${PREFIX}REDIS` : closest(name, names);
  const slips = name.length - PREFIX.length > 6 ? 2 : 1;
  if (name === `${PREFIX}REDIS_URL` || distance(name, meant) <= slips) {
    throw new NinegridError("invalid_config", `${name} is not a setting. Did you mean ${meant}?`);
  }
}
