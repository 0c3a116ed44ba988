import type { Session } from "../../session/play/session.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { type EventNotice, noticeOfLetter } from "../../zone/contract/notices.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import type { Zone } from "../../zone/zone.js";
import type { Peer } from "../peers/peer.js";
import type { Broadcast } from "../peers/peer-messages.js";
import type { Peers } from "../peers/peers.js";

/** Longer than a player is between two shards while the store answers. */
const MEMORY_MS = 5000;

/** Per sending shard, the number of the latest broadcast that a player has been through. */
export type BroadcastMarks = Record<string, number>;

interface Remembered extends Broadcast {
  from: string;
  at: number;
}

/**
 * Events for a whole zone, group or world. Shards hear each at different moments, so a player who changes shard brings marks:
 * the new shard makes up for what it heard earlier than the old one did, and skips what it hears later.
 */
export class Broadcasts {
  private readonly latest: BroadcastMarks = {};
  /** Peers that missed the latest broadcast. */
  private readonly missing = new WeakSet<Peer>();
  private recent: Remembered[] = [];
  private readonly brought = new WeakMap<ZoneEntity, BroadcastMarks>();

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "clock" | "catalog" | "log">,
    private readonly peers: Peers,
    private readonly zones: LocalZones,
  ) {
    peers.on("broadcast", (broadcast, peer) => this.hear(broadcast, peer.id));
  }

  /** The players of `source` have had it already. */
  send(event: Omit<Broadcast, "number">, source: Zone): void {
    const { id, log } = this.runtime;
    const broadcast = { ...event, number: (this.latest[id] ?? 0) + 1 };
    for (const peer of this.peers.all()) {
      if (!peer.blocked) {
        peer.send("broadcast", broadcast);
        this.missing.delete(peer);
      } else if (!this.missing.has(peer)) {
        this.missing.add(peer);
        log.warn(
          { peer: peer.card.name },
          "Events for a zone or group are dropped for a shard that is not taking them",
        );
      }
    }
    this.hear(broadcast, id, source);
  }

  marksOf({ entity }: Session): BroadcastMarks {
    const marks = { ...this.latest };
    for (const [from, number] of Object.entries(this.brought.get(entity) ?? {}))
      if (this.peers.has(from)) marks[from] = Math.max(marks[from] ?? 0, number);
    return marks;
  }

  arrived({ entity, viewer }: Session, marks: BroadcastMarks): void {
    this.brought.set(entity, marks);
    for (const { from, number, zone, group, except, letter } of this.recent) {
      const meant =
        group === undefined ? zone === undefined || zone === entity.zone.name : entity.memberships?.has(group);
      if (!meant || except === entity.id || number <= (marks[from] ?? 0)) continue;
      const notice = noticeOfLetter(this.runtime.catalog, letter);
      if (notice) viewer.notify(notice);
    }
  }

  tidy(): void {
    const since = this.runtime.clock.now() - MEMORY_MS;
    this.recent = this.recent.filter(({ at }) => at > since);
    for (const from of Object.keys(this.latest))
      if (this.peers.isBuried(from) && !this.recent.some((kept) => kept.from === from)) delete this.latest[from];
  }

  private hear(broadcast: Broadcast, from: string, skip?: Zone): void {
    const { runtime } = this;
    this.latest[from] = broadcast.number;
    if (this.peers.size > 0) this.recent.push({ ...broadcast, from, at: runtime.clock.now() });
    const zones = broadcast.zone === undefined ? this.zones.values() : [this.zones.get(broadcast.zone)];
    let notice: EventNotice | undefined;
    for (const zone of zones) {
      if (!zone || zone === skip) continue;
      const audience = broadcast.group === undefined ? zone.players : zone.sight.groups.get(broadcast.group);
      for (const player of audience ?? []) {
        if (!player.viewer || player.id === broadcast.except) continue;
        if (broadcast.number <= (this.brought.get(player)?.[from] ?? 0)) continue;
        notice ??= noticeOfLetter(runtime.catalog, broadcast.letter);
        if (notice) player.viewer.notify(notice);
      }
    }
  }
}
