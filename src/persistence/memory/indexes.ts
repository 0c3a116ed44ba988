import { comparePlaces, keyAt, placeOf } from "../contract/places.js";
import type { Entry, KeyPages, PlacePage, PlaceRange, Row, StoreIndexes } from "../contract/store.js";

/** Each index table's places, as a sorted array. */
export class MemoryIndexes implements StoreIndexes {
  readonly #tables: ReadonlyMap<string, ReadonlyMap<string, Row>>;
  readonly #places = new Map<string, string[]>();

  constructor(tables: ReadonlyMap<string, ReadonlyMap<string, Row>>) {
    this.#tables = tables;
  }

  /** Called before the row gets this value, or is deleted. */
  move(table: string, key: string, value: string | undefined): void {
    const places = this.#places.get(table) ?? [];
    this.#places.set(table, places);
    const old = this.#tables.get(table)?.get(key);
    if (old) places.splice(countBefore(places, placeOf(old.value, key)), 1);
    if (value !== undefined) places.splice(countBefore(places, placeOf(value, key)), 0, placeOf(value, key));
  }

  async check(): Promise<void> {}

  async page(table: string, { from, to, descending, limit, rowsOf }: PlacePage): Promise<Entry[]> {
    const places = this.#places.get(table) ?? [];
    const [start, end] = [countBefore(places, from), countBefore(places, to)];
    const page = descending
      ? places.slice(Math.max(start, end - limit), end).reverse()
      : places.slice(start, Math.min(end, start + limit));
    return page.map((place) => {
      const row = this.#tables.get(rowsOf)?.get(keyAt(place));
      return { place, row: row && { ...row } };
    });
  }

  async count(table: string, { from, to }: PlaceRange): Promise<number> {
    const places = this.#places.get(table) ?? [];
    return Math.max(0, countBefore(places, to) - countBefore(places, from));
  }

  keys(table: string, size: number): KeyPages {
    let keys: string[] | undefined;
    return async () => {
      keys ??= [...(this.#tables.get(table)?.keys() ?? [])];
      return keys.length > 0 ? keys.splice(-size) : undefined;
    };
  }
}

function countBefore(places: readonly string[], place: string): number {
  let [low, high] = [0, places.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (comparePlaces(places[middle], place) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
