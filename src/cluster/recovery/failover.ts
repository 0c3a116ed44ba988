import { TABLES } from "../../persistence/records/entity-record.js";
import type { Logout } from "../../persistence/records/owned-records.js";
import { releaseSteps } from "../../persistence/records/owner-steps.js";
import type { Shard } from "../../shard/shard.js";

/**
 * Mends the store after a failover has lost writes that it confirmed. The shards' memory is the truth:
 *
 *   a live entity          its shard writes it again, whoever the store names as its owner
 *   a despawn              is deleted again
 *   a logout               is written again, unless the store has a later login
 *   a parcel               is posted again, and the target opens each only once
 *   anything else listed   is restored by the shard that the store names, once the others have had their turn
 *
 * A shard comes here when one of its own batches is missing, or a parcel that it opened is.
 */
export function mendStore(shard: Shard): void {
  shard.log.warn({}, "The store lost confirmed writes, so everything live is being written again");
  shard.membership.interrupted();
  shard.holdings.rewound();
  shard.regions.rewound();
  shard.recovery.rewound();
  shard.rooms.rows.rewound();
  void shard.attempt(() => shard.worldClock.restore());
  void shard.attempt(() => Promise.all(shard.holdings.recentLogouts().map((logout) => repeatLogout(shard, logout))));
}

/** The record may name a shard that the player had left, so the owner cannot decide. `hops` says which is newer. */
async function repeatLogout(shard: Shard, { key, value, online }: Logout): Promise<void> {
  const { hops } = JSON.parse(value);
  for (;;) {
    const [row] = await shard.store.read(TABLES.entities, [key]);
    if (!row) return;
    const stored = JSON.parse(row.value).hops;
    // With equal hops, an owner has either the login that this logout ends or one made from the rewound record.
    if (!(stored < hops || (stored === hops && row.owner))) return;
    const applied = await shard.journal.commit([
      { op: "expectStamp", table: TABLES.entities, key, stamp: row.stamp },
      ...releaseSteps(row.owner || shard.id, key, value, online, false),
    ]);
    if (applied) return;
  }
}
