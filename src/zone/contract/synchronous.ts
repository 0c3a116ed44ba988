import { NinegridError } from "../../game/errors.js";

/** The result of game code that cannot be waited for. A promise is refused, and its rejection ends no process. */
export function synchronous<R>(what: string, result: R): R {
  if (!(result instanceof Promise)) return result;
  result.catch(() => {});
  throw new NinegridError("invalid_game", `${what} must not be async.`);
}
