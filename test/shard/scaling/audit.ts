// Judges what a crowd's clients saw against where its players really were, in world ticks rather than by a stopwatch.
import { type Footprint, type Point, WALK_SPEED, type Walker } from "./walker.js";

const CHUNK_METRES = 64;
/** The default hysteresis, and a little for the error that dead reckoning allows. */
const EDGE_METRES = 2.5;
/** How old the position may be that a shard rightly bases a hide on. */
const GHOST_TICKS = 5;
/** Nothing this near is ever out of view. It judges sheep, which leave no track. */
const SURELY_IN_VIEW_METRES = 50;
const POSITION_ERROR_METRES = 0.5;

/** Hides of an entity that cannot have been outside the viewer's nine-grid. */
export function falseHides(walkers: Walker[], ghostTicks = GHOST_TICKS): string[] {
  const byId = new Map(walkers.map((walker) => [walker.client.me.id, walker]));
  return walkers.flatMap((viewer) =>
    viewer.hides
      .filter(({ id, tick, metres }) => {
        const other = byId.get(id);
        if (!other) return metres < SURELY_IN_VIEW_METRES;
        return chunksApart(around(viewer, tick, GHOST_TICKS), around(other, tick, ghostTicks)).most <= 1;
      })
      .map(({ id, tick, metres }) => `${viewer.client.me.name} lost ${id}, ${metres} m away, at tick ${tick}`),
  );
}

/** For players who stand still: each pair whose view differs from the brute-force nine-grid. */
export function wrongViews(walkers: Walker[]): string[] {
  const wrong: string[] = [];
  const places = walkers.map(({ latest }) => chunksOf([latest]));
  for (const [index, { client }] of walkers.entries()) {
    for (const [otherIndex, other] of walkers.entries()) {
      const { least, most } = chunksApart(places[index], places[otherIndex]);
      const seen = client.entities.has(other.client.me.id);
      if (seen ? least > 1 : most <= 1 && index !== otherIndex) {
        wrong.push(`${client.me.name} ${seen ? "sees" : "does not see"} ${other.client.me.name}`);
      }
    }
  }
  return wrong;
}

/** Steps longer than walking allows, as when a player is put back to an older position. */
export function jumps(walkers: Walker[]): string[] {
  return walkers.flatMap(({ client, track }) =>
    stepsOf(track)
      .filter(([from, to]) => {
        const seconds = (Math.abs(to.tick - from.tick) * client.tickMs) / 1000;
        return distance(from, to) > WALK_SPEED * seconds + POSITION_ERROR_METRES;
      })
      .map((step) => `${client.me.name}: ${JSON.stringify(step)}`),
  );
}

/** For each handoff, from the old shard's last frame to the new one's first. 1 tick means that none was missed. */
export function handoffGaps(walkers: Walker[]): { ticks: number; ms: number }[] {
  return walkers
    .flatMap(({ track }) => stepsOf(track))
    .filter(([from, to]) => from.shard !== to.shard)
    .map(([from, to]) => ({ ticks: to.tick - from.tick, ms: to.heardAt - from.heardAt }));
}

export const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.z - b.z);

function stepsOf(track: Footprint[]): [Footprint, Footprint][] {
  return track.slice(1).map((to, index) => [track[index], to]);
}

type ChunkRange = Record<"x" | "z", { low: number; high: number }>;

/** The chunks that a player may have been in shortly before a tick, taking in any ticks that it did not hear. */
function around({ track }: Walker, tick: number, ticksBefore: number): ChunkRange {
  const first = track.findLastIndex((footprint) => footprint.tick <= tick - ticksBefore);
  const last = track.findIndex((footprint) => footprint.tick > tick);
  return chunksOf(track.slice(Math.max(0, first), last < 0 ? undefined : last + 1));
}

function chunksOf(points: Point[]): ChunkRange {
  const range = (metres: number[]) => ({
    low: Math.floor((Math.min(...metres) - EDGE_METRES) / CHUNK_METRES),
    high: Math.floor((Math.max(...metres) + EDGE_METRES) / CHUNK_METRES),
  });
  return { x: range(points.map(({ x }) => x)), z: range(points.map(({ z }) => z)) };
}

function chunksApart(a: ChunkRange, b: ChunkRange): { least: number; most: number } {
  return {
    least: Math.max(a.x.low - b.x.high, b.x.low - a.x.high, a.z.low - b.z.high, b.z.low - a.z.high),
    most: Math.max(a.x.high - b.x.low, b.x.high - a.x.low, a.z.high - b.z.low, b.z.high - a.z.low),
  };
}
