import { NinegridError } from "../../game/errors.js";
import type { Store, StoreIndexes } from "../contract/store.js";
import { recordTable } from "../records/record-rows.js";

export function storeIndexes({ indexes, description }: Store): StoreIndexes {
  if (indexes) return indexes;
  throw new NinegridError(
    "invalid_config",
    `The game declares indexes, but its store (${description}) has no \`indexes\`. A wrapper must pass that property on.`,
  );
}

export async function hasRecords(store: Store, type: string): Promise<boolean> {
  const next = storeIndexes(store).keys(recordTable(type), 1);
  let keys = await next();
  while (keys?.length === 0) keys = await next();
  return keys !== undefined;
}
