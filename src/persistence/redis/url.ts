import { readFileSync } from "node:fs";
import { NinegridError } from "../../game/errors.js";

export interface Address {
  host: string;
  port: number;
}

export interface RedisTarget {
  topology: "single" | "sentinel" | "cluster";
  /** The server, the sentinels, or some of the cluster's nodes. */
  addresses: [Address, ...Address[]];
  /** The name by which sentinels know the primary. */
  primaryName: string;
  db: number;
  username: string | undefined;
  password: string | undefined;
  sentinelUsername: string | undefined;
  sentinelPassword: string | undefined;
  tls: { ca?: Buffer; cert?: Buffer; key?: Buffer } | undefined;
  /** The URL without credentials or options. */
  description: string;
}

// `URL` refuses a list of hosts, so the outline is matched here.
const OUTLINE = /^(rediss?)(?:\+(sentinel|cluster))?:\/\/(?:([^/?#]*)@)?([^/?#@]*)(?:\/([^?#@]*))?(?:\?([^#]*))?$/i;
const ADDRESS = /^(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;
const TLS_FILES = ["ca", "cert", "key"] as const;
const SENTINEL_OPTIONS = ["sentinelUsername", "sentinelPassword"];
const ENCODE = "Percent-encode any / ? # or % in a password.";

/** No error quotes the URL: in one that is malformed, any part might be the password. */
export function parseRedisUrl(url: string): RedisTarget {
  const outline = OUTLINE.exec(url.trim());
  if (!outline) {
    throw badUrl(
      `should look like redis://host:6379, rediss://host, redis+sentinel://host1,host2/name or redis+cluster://host1,host2. ${ENCODE}`,
    );
  }
  const [, scheme = "", suffix = "", credentials = "", hosts = "", path = "", query = ""] = outline;
  const topology = (["sentinel", "cluster"] as const).find((name) => name === suffix.toLowerCase()) ?? "single";
  const secure = scheme.toLowerCase() === "rediss";

  const [first = "", ...others] = hosts.split(",");
  if (topology === "single" && others.length > 0) {
    throw badUrl("lists several hosts. Start it with redis+sentinel:// or redis+cluster://.");
  }
  const addressOf = (text: string): Address => parseAddress(text, topology === "sentinel" ? 26379 : 6379);
  const addresses: RedisTarget["addresses"] = [addressOf(first), ...others.map(addressOf)];

  const segments = path.split("/").filter(Boolean);
  const primaryName = topology === "sentinel" ? decode(segments.shift() ?? "") : "";
  if (topology === "sentinel" && !primaryName) {
    throw badUrl("lacks the primary's name, as in redis+sentinel://host1,host2/mymaster.");
  }
  if (!/^\d{0,5}$/.test(segments.join("/"))) throw badUrl(`has a path that is not a database number. ${ENCODE}`);
  const db = Number(segments[0] ?? 0);
  if (topology === "cluster" && db !== 0) throw badUrl("names a database, but a cluster has only database 0.");

  // A plus is a plus: these are passwords and paths, not form fields.
  const options = new URLSearchParams(query.replaceAll("+", "%2B"));
  const allowed = [...(secure ? TLS_FILES : []), ...(topology === "sentinel" ? SENTINEL_OPTIONS : [])];
  if ([...options.keys()].some((name) => !allowed.includes(name))) {
    throw badUrl(
      "has an unknown option. rediss takes ca, cert and key; +sentinel takes sentinelUsername and sentinelPassword.",
    );
  }

  const [username = "", ...password] = credentials.split(":");
  if (username && password.length === 0) throw badUrl("has no colon before the @. Write redis://:password@host.");
  return {
    topology,
    addresses,
    primaryName,
    db,
    username: decode(username) || undefined,
    password: decode(password.join(":")) || undefined,
    sentinelUsername: options.get("sentinelUsername") ?? undefined,
    sentinelPassword: options.get("sentinelPassword") ?? undefined,
    tls: secure ? readTlsFiles(options) : undefined,
    description: `${scheme}${suffix && `+${suffix}`}://${hosts}${path && `/${path}`}`,
  };
}

function parseAddress(text: string, defaultPort: number): Address {
  const [, ipv6, name, digits] = ADDRESS.exec(text) ?? [];
  const host = ipv6 ?? name;
  const port = Number(digits ?? defaultPort);
  if (!host || port < 1 || port > 65535) throw badUrl(`has a host or port that is not valid. ${ENCODE}`);
  return { host, port };
}

function readTlsFiles(options: URLSearchParams): RedisTarget["tls"] {
  const files: RedisTarget["tls"] = {};
  for (const name of TLS_FILES) {
    const path = options.get(name);
    try {
      if (path !== null) files[name] = readFileSync(path);
    } catch (error) {
      throw badUrl(`names a ${name} file that cannot be read (${error instanceof Error ? error.message : error}).`);
    }
  }
  return files;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw badUrl(`has a stray %. ${ENCODE}`);
  }
}

function badUrl(problem: string): NinegridError {
  return new NinegridError("invalid_config", `redis: the URL ${problem}`);
}
