import { deadline, sleep } from "../base/clock.js";
import type { Peer } from "../cluster/peers/peer.js";
import { assertCompatible, cardOf } from "../cluster/peers/shard-card.js";
import { openBorders } from "../cluster/regions/border.js";
import { NinegridError } from "../game/errors.js";
import type { Shard } from "./shard.js";

const WAIT_MS = 50;
/** With the final save, this fits inside Kubernetes' default grace period of 30 s. */
const DRAIN_MS = 18_000;
const FINAL_SAVE_MS = 10_000;
/** Peers that had not yet seen this shard draining may still be sending it entities. */
const QUIET_MS = 400;

/** A shard's start: it proves that it agrees with the running shards before it is given any region. */
export async function join(shard: Shard): Promise<void> {
  const { store, membership, clock } = shard;
  await store.join(shard.id);
  await shard.worldClock.start();
  openBorders(shard);
  await shard.regions.assertReadable();
  await membership.listen(() => void shard.heartbeat.reconcile());
  await membership.announce(cardOf(shard));
  shard.heartbeat.start();

  // A lease may be a crashed shard's, which says nothing about the world now. Each either renews or is revoked.
  await waitUntil(
    shard,
    () => membership.unproven === 0,
    () => membership.poll(),
  );
  const own = cardOf(shard);
  for (const { card } of membership.peers.values()) if (card.boot < own.boot) assertCompatible(own, card);

  if (shard.draining) throw new NinegridError("shutting_down", "The shard was closed during start-up.");
  shard.state = "serving";
  await membership.announce(cardOf(shard));
  membership.nudge();
  await waitUntil(
    shard,
    () => shard.regions.complete,
    () => shard.heartbeat.reconcile(),
  );
  for (const { zone } of shard.borders.values()) shard.ticker.start(zone);

  async function waitUntil({ journal }: Shard, done: () => boolean, look: () => Promise<void>): Promise<void> {
    for (await look(); !done(); await look()) {
      if (journal.stalled) throw new NinegridError("store_unavailable", "The store stopped answering during start-up.");
      await sleep(clock, WAIT_MS);
    }
  }
}

/** A shard's end: it hands over what another shard can take, saves the rest, and gives up its lease. */
export async function leave(shard: Shard): Promise<void> {
  const { membership, clock, journal } = shard;
  shard.state = "draining";
  shard.drainStartedAt = clock.now();
  const until = shard.drainStartedAt + DRAIN_MS;
  const announced = shard.attempt(async () => {
    await membership.announce(cardOf(shard));
    membership.nudge();
    await shard.heartbeat.reconcile();
  });
  // An heir may have started since this shard last looked.
  await deadline(clock, QUIET_MS, announced, () => {});
  await handOver(shard, until, QUIET_MS);
  if (hasHeir(shard) && clock.now() < until) {
    await deadline(clock, until - clock.now(), shard.arrivals.close(), () => {});
    await handOver(shard, until, WAIT_MS);
  }

  await deadline(clock, FINAL_SAVE_MS, saveAndResign(shard), () => {
    throw new NinegridError(
      "store_unavailable",
      "The store did not confirm the last save, so recent changes may be lost.",
    );
  }).finally(() => journal.end());
  membership.nudge();
}

async function handOver(shard: Shard, until: number, quietMs: number): Promise<void> {
  const { clock } = shard;
  for (let busyAt = clock.now(); hasHeir(shard) && clock.now() < until && clock.now() - busyAt < quietMs; ) {
    await sleep(clock, WAIT_MS);
    if (shard.rooms.migration.step() || hasWorkLeft(shard)) busyAt = clock.now();
  }
}

/** A shard that is still starting counts, since it will serve in a moment. */
function heirsOf({ membership, ended }: Shard): Peer[] {
  return ended ? [] : [...membership.peers.values()].filter((peer) => peer.card.state !== "draining");
}

function hasHeir(shard: Shard): boolean {
  return heirsOf(shard).length > 0;
}

function hasWorkLeft(shard: Shard): boolean {
  const heirs = heirsOf(shard);
  if (shard.departures.busy || shard.post.busy || shard.sessions.joining > 0) return true;
  return [...shard.borders.values()].some(({ zone, hosting }) => {
    if (!heirs.some((heir) => heir.card.zones[zone.name])) return false;
    return (
      hosting.size > 0 || zone.projectiles.size > 0 || [...zone.entities.values()].some((entity) => !entity.isGhost)
    );
  });
}

async function saveAndResign(shard: Shard): Promise<void> {
  const { sessions, clock } = shard;
  if (shard.membership.peers.size > 0) await shard.arrivals.collect();
  while (sessions.byId.size + sessions.joining > 0) {
    await Promise.all([...sessions.byId.values()].map((session) => session.logOut(new NinegridError("shutting_down"))));
    if (sessions.byId.size + sessions.joining > 0) await sleep(clock, WAIT_MS);
  }
  for (const zone of shard.zones.values()) shard.ticker.stop(zone);
  shard.holdings.checkpoint();
  await shard.journal.commit([]);
  shard.resigning = true;
  await shard.journal.leave();
}
