import { type DestinationStream, destination, type Logger, pino } from "pino";
import type { Config } from "../config/index.js";

const HIDDEN = "[hidden]";
/** A JWT, or whatever follows the word Bearer. */
const TOKEN = /eyJ[\w-]{8,}(\.[\w-]+)*|(?<=Bearer )[\w.~+/=-]{8,}/g;
/** Anything shorter would also match ordinary words and numbers. */
const SHORTEST_SECRET = 8;
const SECRET_FIELDS = ["token", "ticket", "session", "authorization"];

/** JSON lines. A game's own errors are logged too and may quote anything, so every line is searched for secrets. */
export function createLog(config: Config, stream: DestinationStream = destination(2)): Logger {
  const { admin, auth, webhooks, redis } = config;
  const secrets = [admin.token, auth.secret, webhooks.secret, webhooks.url, redis?.match(/\/\/[^:]*:(.*)@/)?.[1]]
    .filter((secret): secret is string => (secret?.length ?? 0) >= SHORTEST_SECRET)
    .map((secret) => JSON.stringify(secret).slice(1, -1));
  const streamWrite = (line: string): string =>
    secrets.reduce((text, secret) => text.replaceAll(secret, HIDDEN), line).replace(TOKEN, HIDDEN);
  const paths = SECRET_FIELDS.flatMap((field) => [field, `*.${field}`, `*.*.${field}`]);
  return pino({ level: config.logLevel, redact: { paths, censor: HIDDEN }, hooks: { streamWrite } }, stream);
}
