import { z } from "zod";
import { SingleFlight } from "../../base/single-flight.js";
import type { Doors } from "../../movement/level/doors.js";
import type { Step } from "../../persistence/contract/store.js";
import type { Commit } from "../../persistence/records/commit.js";
import { encodeRecord, parseVersioned } from "../../persistence/records/entity-record.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import type { Runtime } from "../../session/ports/runtime.js";
import type { DoorSetting } from "../peers/peer-messages.js";
import type { Peers } from "../peers/peers.js";

/** Messages carry each change at once. The store is read this often for those that a dying shard never sent. */
export const COMPARE_MS = 5000;

const settingSchema: z.ZodType<DoorSetting> = z.object({
  name: z.string(),
  solid: z.boolean(),
  time: z.int(),
  by: z.string(),
});

const tableOf = (zone: string): string => `doors:${zone}`;
const keyOf = ({ time, by, name }: DoorSetting): string => `${time} ${by} ${JSON.stringify(name)}`;
const isLater = (a: DoorSetting, b: DoorSetting | undefined): boolean =>
  !b || a.time > b.time || (a.time === b.time && a.by > b.by);

/** One zone's doors, and the latest setting of each that this shard knows of. */
interface ZoneDoors {
  doors: Doors;
  stored: Map<string, DoorSetting>;
  /** This shard's own, until the store has them. */
  unconfirmed: Map<string, DoorSetting>;
}

/**
 * Keeps the doors of zones that are spread over shards alike. Each setting is a row of its own, and the latest wins
 * wherever and in whatever order it is seen. So a write needs no condition, can join any transaction, and can be made
 * again by any shard after a failover.
 */
export class SharedDoors {
  private readonly zones = new Map<string, ZoneDoors>();
  private readonly damaged = new Set<string>();
  private readonly comparing = new SingleFlight(() => this.runtime.attempt(() => this.compare()));

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "now" | "log" | "attempt">,
    private readonly storage: Pick<ShardStorage, "store" | "journal">,
    private readonly commit: Commit,
    private readonly peers: Pick<Peers, "all" | "on">,
  ) {
    peers.on("door", ({ zone, ...setting }) => this.learn(zone, setting));
  }

  add(zone: string, doors: Doors): void {
    if (doors.collider.doors.size > 0) this.zones.set(zone, { doors, stored: new Map(), unconfirmed: new Map() });
  }

  /** The zone's own doors have changed already. Peers hear of it once it is stored, so never of what does not commit. */
  keep(zone: string, name: string, solid: boolean): void {
    const known = this.zones.get(zone);
    if (!known) return;
    const { commit } = this;
    const before = latestOf(known, name);
    const time = Math.max(Math.floor(this.runtime.now()), (before?.time ?? 0) + 1);
    const setting = { name, solid, time, by: this.runtime.id };
    const { stored } = commit.run([], () => {
      const waiting = known.unconfirmed.get(name);
      known.unconfirmed.set(name, setting);
      commit.ifUndone(() => (waiting ? known.unconfirmed.set(name, waiting) : known.unconfirmed.delete(name)));
      commit.store(...replaceSteps(zone, setting, before ? [keyOf(before)] : []));
    });
    const settled = (applied: boolean): void => {
      if (known.unconfirmed.get(name) === setting) known.unconfirmed.delete(name);
      if (!applied) {
        show(known, name);
        return;
      }
      this.learn(zone, setting);
      for (const peer of this.peers.all()) peer.send("door", { zone, ...setting });
    };
    stored.then(settled, () => {});
  }

  compareSoon(): void {
    if (this.zones.size > 0) void this.comparing.run();
  }

  /** Takes what is later in the store, writes what is later here, and deletes the rows that no longer count. */
  async compare(): Promise<void> {
    const { store, journal } = this.storage;
    for (const [zone, { stored }] of this.zones) {
      const rows = await store.scan(tableOf(zone));
      const found = [...rows].flatMap(([key, { value }]) => this.decode(`${tableOf(zone)} ${key}`, value) ?? []);
      for (const setting of found) this.learn(zone, setting);
      if (journal.stalled) continue;
      const outdated = found.filter((setting) => isLater(stored.get(setting.name) ?? setting, setting));
      for (const latest of stored.values()) {
        const keys = outdated.filter(({ name }) => name === latest.name).map(keyOf);
        if (keys.length > 0 || !rows.has(keyOf(latest))) journal.append(replaceSteps(zone, latest, keys));
      }
    }
  }

  private learn(zone: string, setting: DoorSetting): void {
    const known = this.zones.get(zone);
    if (!known) return;
    const { name } = setting;
    if (isLater(setting, known.stored.get(name))) known.stored.set(name, setting);
    show(known, name);
  }

  private decode(key: string, value: string): DoorSetting | undefined {
    try {
      return parseVersioned(key, value, settingSchema);
    } catch (error) {
      if (!this.damaged.has(key)) this.runtime.log.error({ err: error }, "A stored door was not restored");
      this.damaged.add(key);
      return undefined;
    }
  }
}

function show(known: ZoneDoors, name: string): void {
  known.doors.set(name, latestOf(known, name)?.solid ?? true);
}

function latestOf({ stored, unconfirmed }: ZoneDoors, name: string): DoorSetting | undefined {
  const own = unconfirmed.get(name);
  return own && isLater(own, stored.get(name)) ? own : stored.get(name);
}

function replaceSteps(zone: string, setting: DoorSetting, outdated: string[]): Step[] {
  const table = tableOf(zone);
  const put: Step = { op: "put", table, key: keyOf(setting), owner: "", value: encodeRecord(setting) };
  return [put, ...outdated.map((key): Step => ({ op: "delete", table, key }))];
}
