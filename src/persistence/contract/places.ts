export const INDEX_TABLE_PREFIX = "index:";

export const isIndexTable = (table: string): boolean => table.startsWith(INDEX_TABLE_PREFIX);

/** What a row of an index table is ordered by. Its value holds no NUL, so the first one is where its key begins. */
export const placeOf = (value: string, key: string): string => `${value}\0${key}`;

export const keyAt = (place: string): string => place.slice(place.indexOf("\0") + 1);

/** The order of UTF-8 bytes, which is that of code points. `<` compares UTF-16 units, and puts emoji before U+E000. */
export function comparePlaces(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
