import type { RedisLink } from "./link.js";

/** Each call gives about `size` more fields of a hash, each followed by its value, and undefined after the last. */
export function hashPages(link: RedisLink, hash: string, size: number): () => Promise<string[] | undefined> {
  const first = link.client;
  let cursor: string | undefined;
  return () =>
    link.run(async (redis) => {
      // A cursor from another server would skip rows.
      if (redis !== first) throw new Error("the connection was lost during a scan");
      if (cursor === "0") return undefined;
      const [next, page] = await redis.hscan(hash, cursor ?? "0", "COUNT", size);
      cursor = next;
      return page;
    });
}
