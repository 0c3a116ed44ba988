import { NinegridError } from "../game/errors.js";
import { mintToken } from "../server/net/tokens.js";
import { type ConfigFlags, gatherConfig } from "./settings.js";

export async function runToken(name: string, { seconds, ...flags }: ConfigFlags & { seconds: number }): Promise<void> {
  const { secret, issuer, audience } = (await gatherConfig(flags)).auth;
  if (!secret) {
    throw new NinegridError(
      "invalid_config",
      "There is no secret to sign with. Give --secret, --config or NINEGRID_AUTH_SECRET.",
    );
  }
  if (!name) throw new NinegridError("invalid_name", "The name must not be empty.");
  console.log(await mintToken(name, seconds, { secret, issuer, audience }));
}
