import { NinegridError } from "../game/errors.js";
import { httpBase } from "./net/http-base.js";

/** The first also pays for the connection, so only the quickest counts. */
const PINGS = 3;

/** Pings each deployment, and resolves to the quickest that is ready for logins. */
export async function pickDeployment<D extends { url: string }>(
  deployments: readonly D[],
  { timeoutMs = 3000 } = {},
): Promise<D & { pingMs: number }> {
  const signal = AbortSignal.timeout(timeoutMs);
  const measured = await Promise.all(
    deployments.map(async (deployment) => {
      const url = `${httpBase(deployment.url)}/readyz`;
      let pingMs = Infinity;
      for (let ping = 0; ping < PINGS; ping++) {
        const sentAt = performance.now();
        const answer = fetch(url, { signal, cache: "no-store" }).then((reply) => reply.text().then(() => reply.ok));
        if (!(await answer.catch(() => false))) break;
        pingMs = Math.min(pingMs, performance.now() - sentAt);
      }
      return { ...deployment, pingMs };
    }),
  );
  const [best] = measured.filter(({ pingMs }) => pingMs < Infinity).sort((a, b) => a.pingMs - b.pingMs);
  if (best) return best;
  throw new NinegridError("connection_lost", `None of the ${deployments.length} deployments is ready.`);
}
