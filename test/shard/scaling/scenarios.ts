// What the load test asserts on and `npm run scaling` times.
import { until } from "../../support/until.js";
import { distance, falseHides, handoffGaps, jumps, wrongViews } from "./audit.js";
import type { Crowd } from "./crowd.js";
import type { Fleet } from "./fleet.js";
import { WALK_SPEED, type Walker } from "./walker.js";

export const PLAYERS = 1000;
/** A client's own position is exact but for dead reckoning's tolerance. */
const SAME_PLACE_METRES = 0.12;

/** Two shards, then four, then two: the first pair leaves, so the planner and every player must move. */
export async function scaleOutAndIn(fleet: Fleet, crowd: Crowd, crossings: number) {
  await crowd.enter(await fleet.add("a", "b"), PLAYERS);
  await crowd.playOn(2, crossings);
  await fleet.add("c", "d");
  await crowd.playOn(4, crossings);
  const exitCodes = await fleet.stop("SIGTERM", "a", "b");
  await crowd.playOn(2, crossings);
  const { walkers, closes, drops } = crowd;
  const gaps = handoffGaps(walkers);
  return {
    faults: { closes, drops, jumps: jumps(walkers), falseHides: falseHides(walkers), views: await settle(crowd) },
    hides: walkers.reduce((sum, { hides }) => sum + hides.length, 0),
    exitCodes,
    gaps,
  };
}

/** Goes on from `scaleOutAndIn`: adds a third shard, then kills the oldest, which is also the planner. */
export async function killOneOfThree(fleet: Fleet, crowd: Crowd, crossings: number) {
  for (const walker of crowd.walkers) walker.walkOn();
  await fleet.add("e");
  await crowd.playOn(3, crossings);
  const ids = crowd.walkers.map(({ client }) => client.me.id);
  const marks = crowd.walkers.map((walker) => ({ walker, drops: walker.drops.length }));

  const killedAt = performance.now();
  await fleet.stop("SIGKILL", "c");
  await until(() => crowd.closes.length > 0 || !crowd.shards.has("c"));
  await crowd.playOn(2, crossings);
  await until(() => crowd.walkers.every(({ closedWith, away }) => closedWith || !away));
  const dropped = marks.flatMap(({ walker, drops }) =>
    walker.drops.length > drops ? [{ walker, lastIndex: walker.drops[drops].after }] : [],
  );
  // A player who had just been handed to the dead shard never heard from it, but is restored like the others.
  const victims = dropped.filter(
    ({ walker, lastIndex }) => walker.track[lastIndex].shard === "c" || walker.client.me.state.restoredX !== 0,
  );
  return {
    faults: {
      closes: crowd.closes,
      bystandersDropped: dropped.length - victims.length,
      newIds: crowd.walkers.filter(({ client }, index) => client.me.id !== ids[index]).length,
      views: await settle(crowd),
    },
    returns: victims
      .filter(({ walker }) => !walker.closedWith)
      .map(({ walker, lastIndex }) => returnOf(walker, lastIndex, killedAt)),
  };
}

/** Stops everyone, and gives the views that stay wrong. */
async function settle(crowd: Crowd): Promise<string[]> {
  if (crowd.closes.length > 0) return [];
  await crowd.halt();
  await until(() => wrongViews(crowd.walkers).length === 0, 15_000).catch(() => {});
  return wrongViews(crowd.walkers);
}

/** Finds the tick whose position a player was restored to. A client that reads late may never have heard of it. */
function returnOf({ track, client }: Walker, lastIndex: number, killedAt: number) {
  const [last, back] = track.slice(lastIndex);
  const restored = { x: Number(client.me.state.restoredX), z: Number(client.me.state.restoredZ) };
  const [retraced] = track
    .slice(0, lastIndex + 1)
    .reverse()
    .filter((footprint) => distance(footprint, restored) < SAME_PLACE_METRES);
  const seconds = (ticks: number) => (ticks * client.tickMs) / 1000;
  return {
    secondsAway: (back.heardAt - killedAt) / 1000,
    secondsBehind: retraced ? seconds(last.tick - retraced.tick) : 0,
    onTrack: retraced !== undefined,
    inReach: distance(last, restored) <= WALK_SPEED * seconds(back.tick - last.tick),
  };
}
