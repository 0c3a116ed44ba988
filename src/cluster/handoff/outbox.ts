import type { Step } from "../../persistence/contract/store.js";
import type { Shard } from "../../shard/shard.js";
import type { Peer } from "../peers/peer.js";
import { expectOpen, inboxOf, type Parcel, REPOSTED } from "./inbox.js";

/** Parcels on their way to other shards' inboxes, from a handoff or from a room's move. */
export class Departures {
  private readonly inFlight = new Set<{ to: Peer; parcel: Parcel }>();
  private numbered = 0;

  constructor(private readonly shard: Shard) {}

  get busy(): boolean {
    return this.inFlight.size > 0;
  }

  roomsBoundFor(shard: string): number {
    return [...this.inFlight].filter(({ to, parcel }) => parcel.room && to.id === shard).length;
  }

  /** One transaction runs `handOvers` and posts the parcel. If the target cannot take it, its contents thaw here. */
  send(parcel: Parcel, to: Peer, handOvers: Step[], sent?: () => void): void {
    const { id, journal, holdings, arrivals } = this.shard;
    const key = `${id} handoff ${++this.numbered}`;
    const [alive, open] = expectOpen(to.id);
    const post: Step = { op: "put", table: inboxOf(to.id), key, owner: "", value: JSON.stringify(parcel) };
    const repost: Step = { ...post, key: key + REPOSTED };
    const flight = { to, parcel };
    const settle = (applied: boolean | undefined): void => {
      this.inFlight.delete(flight);
      if (applied === false) {
        arrivals.admit({ ...parcel, ticket: undefined }, undefined, true);
        // They were frozen when this shard wrote everything again.
        if (holdings.mending) holdings.rewound();
      }
      if (!applied) return;
      holdings.repeatIfLost(key, [alive, repost]);
      to.send("inbox", {});
      sent?.();
    };
    this.inFlight.add(flight);
    journal.append([alive, open, ...handOvers, post], (applied) => {
      // A failover can take the transaction and its reply after the target has opened the parcel. The retry is then
      // refused, so only a target that takes no parcels is a reason to thaw.
      if (applied === false) journal.append([alive, open, repost], settle);
      else settle(applied);
    });
  }
}
