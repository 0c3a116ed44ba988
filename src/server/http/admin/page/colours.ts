const HUES = [212, 152, 282, 348, 184, 84, 248, 316];
const GOLDEN_ANGLE = 137.5;
const places = new Map<string, number>();

/** Gives each shard the first colour that is free, to keep while it lives. */
export function assignColours(ids: string[]): void {
  for (const id of places.keys()) if (!ids.includes(id)) places.delete(id);
  for (const id of ids) {
    const taken = new Set(places.values());
    for (let place = 0; !places.has(id); place++) if (!taken.has(place)) places.set(id, place);
  }
}

/** `lightness` is in percent. A region without a shard is grey. */
export function colourOf(id: string | undefined, lightness: number): string {
  const place = places.get(id ?? "");
  if (place === undefined) return `hsl(0 0% ${lightness}%)`;
  return `hsl(${HUES[place] ?? place * GOLDEN_ANGLE} ${25 + lightness * 0.75}% ${lightness}%)`;
}
