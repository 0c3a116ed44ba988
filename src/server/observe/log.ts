import { type DestinationStream, destination, type Logger, pino } from "pino";
import type { Config } from "../config/index.js";

const HIDDEN = "[hidden]";
/** A JWT, or whatever follows the word Bearer. */
const TOKEN = /eyJ[\w-]{8,}(\.[\w-]+)*|(?<=Bearer )[\w.~+/=-]{8,}/g;
/** Anything shorter would also match ordinary words and numbers. */
const SHORTEST_SECRET = 8;
const MOST_UNWRITTEN_BYTES = 16 * 1024 * 1024;
const SECRET_FIELDS = ["token", "ticket", "session", "authorization"];

/** A log file on a full disk must not end the process. Lines wait in memory, up to a limit, until there is room. */
function standardError(): DestinationStream {
  // lmdb reports the full disk through the console.
  process.stderr.off("error", ignore).on("error", ignore);
  const stream = destination({ dest: 2, maxLength: MOST_UNWRITTEN_BYTES });
  const { flushSync } = stream;
  // pino flushes as the process exits, and would wait for room for ever.
  stream.on("error", () => Object.assign(stream, { flushSync: ignore }));
  return stream.on("drain", () => Object.assign(stream, { flushSync }));
}

function ignore(): void {}

/** JSON lines. A game's own errors are logged too and may quote anything, so every line is searched for secrets. */
export function createLog(config: Config, stream: DestinationStream = standardError()): Logger {
  const { admin, auth, webhooks, redis } = config;
  const secrets = [admin.token, auth.secret, webhooks.secret, webhooks.url, redis?.match(/\/\/[^:]*:(.*)@/)?.[1]]
    .filter((secret): secret is string => (secret?.length ?? 0) >= SHORTEST_SECRET)
    .map((secret) => JSON.stringify(secret).slice(1, -1));
  const streamWrite = (line: string): string =>
    secrets.reduce((text, secret) => text.replaceAll(secret, HIDDEN), line).replace(TOKEN, HIDDEN);
  const paths = SECRET_FIELDS.flatMap((field) => [field, `*.${field}`, `*.*.${field}`]);
  return pino({ level: config.logLevel, redact: { paths, censor: HIDDEN }, hooks: { streamWrite } }, stream);
}
