import { z } from "zod";
import type { Area } from "../../game/geometry.js";
import type { Row, Step } from "../../persistence/contract/store.js";
import { encodeRecord, parseVersioned } from "../../persistence/records/entity-record.js";
import type { Shard } from "../../shard/shard.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { expectOpen } from "../handoff/inbox.js";
import type { ShardCard } from "../peers/shard-card.js";
import type { Border } from "./border.js";
import { planZone, type ZonePlan } from "./planner.js";

const PLAN = { table: "meta", key: "plan" };
/** Written with the plan, so that shards can poll something small. */
const PLAN_VERSION = { table: "meta", key: "plan-version" };
const marksOf = (zone: string): string => `regions:${zone}`;

type Plan = Record<string, ZonePlan>;

/** A region's row. Its owner is the shard that is populating it just now. */
interface Mark {
  area: Area;
  /** The latest generation that `populate` has run for; 0 if it never has. */
  generation: number;
}

const zonePlanSchema = z.looseObject({
  columns: z.int(),
  owners: z.array(z.string()),
  generations: z.array(z.number()),
  changedAt: z.number(),
});
const planSchema = z.object({ zones: z.record(z.string(), zonePlanSchema) });
const corner = z.object({ x: z.number(), z: z.number() });
const markSchema = z.object({ area: z.object({ min: corner, max: corner }), generation: z.number() });
const markIn = (key: string, row: Row): Mark => parseVersioned(`region ${key}`, row.value, markSchema);

/** The plan of who runs which region, and the loading of regions that start without live state. */
export class Regions {
  plan: Plan = {};
  private planStamp = "";
  private versionStamp = "";
  /** Per zone and region, the generation that is known to be populated. */
  private readonly loaded = new Map<string, Map<number, number>>();

  constructor(private readonly shard: Shard) {}

  /** Every region has a live shard, and this one has populated its own. */
  get complete(): boolean {
    const { id, membership, borders } = this.shard;
    return [...borders.values()].every(
      (border) =>
        this.plan[border.zone.name]?.owners.every((owner) => owner === id || membership.peers.has(owner)) &&
        this.unloaded(border).length === 0,
    );
  }

  /** Whether a later load of the region that spawned the entity has replaced it. */
  hasReplaced({ stored: { origin } }: ZoneEntity): boolean {
    if (!origin) return false;
    const [zone, region] = origin.region.split(" ");
    return origin.generation < (this.plan[zone]?.generations[Number(region)] ?? 0);
  }

  /** At start-up: a plan or mark that cannot be read must stop the shard, which would otherwise wait for ever. */
  async assertReadable(): Promise<void> {
    const { store, borders } = this.shard;
    const [plan] = await store.read(PLAN.table, [PLAN.key]);
    if (plan) parseVersioned(PLAN.key, plan.value, planSchema);
    for (const zone of borders.keys()) for (const [key, row] of await store.scan(marksOf(zone))) markIn(key, row);
  }

  async read(): Promise<void> {
    const { store } = this.shard;
    const [version] = await store.read(PLAN_VERSION.table, [PLAN_VERSION.key]);
    if ((version?.stamp ?? "") === this.versionStamp) return;
    const [row] = await store.read(PLAN.table, [PLAN.key]);
    if (row) this.plan = parseVersioned(PLAN.key, row.value, planSchema).zones;
    this.versionStamp = version?.stamp ?? "";
    this.planStamp = row?.stamp ?? "";
    if (!row) return;
    for (const border of this.shard.borders.values()) border.follow(this.plan[border.zone.name]);
  }

  /** The oldest shard plans. If two believe that they are, the compare-and-set lets only one plan through. */
  async replan(own: ShardCard): Promise<void> {
    const { id, membership, journal } = this.shard;
    const cards = [[id, own] as const, ...[...membership.peers.values()].map((peer) => [peer.id, peer.card] as const)];
    if (own.state === "joining" || cards.some(([, card]) => card.state !== "joining" && card.boot < own.boot)) return;
    const plan = this.draw(cards);
    // A shard that started since the last poll may be in the plan already, and must not be taken for dead.
    const strangers = new Set(Object.values(this.plan).flatMap(({ owners }) => owners));
    for (const [shard] of cards) strangers.delete(shard);
    const changed = this.planStamp === "" || Object.keys(plan).some((zone) => plan[zone] !== this.plan[zone]);
    if (!changed || journal.stalled) return;
    const applied = await journal.commit([
      { op: "expectStamp", ...PLAN, stamp: this.planStamp },
      ...[...strangers].map((shard): Step => ({ op: "expectLease", shard, held: false })),
      // One that stopped without seeing its new regions would be taken for crashed, and they would start afresh.
      ...cards.flatMap(([shard, card]) => (card.state === "serving" ? expectOpen(shard) : [])),
      { op: "put", ...PLAN, owner: "", value: encodeRecord({ zones: plan }) },
      { op: "put", ...PLAN_VERSION, owner: "", value: "" },
    ]);
    if (applied) membership.nudge();
    await this.read();
  }

  async populate(): Promise<void> {
    for (const border of this.shard.borders.values()) {
      const regions = this.unloaded(border);
      if (regions.length === 0) continue;
      const rows = await this.shard.store.scan(marksOf(border.zone.name));
      const current = new Set(border.allRegions().map((region) => keyOf(border.grid.area(region))));
      // Marks left by an earlier size of world or region: what they cover has had its first population.
      const earlier = [...rows].filter(([key]) => !current.has(key)).map(([key, row]) => markIn(key, row));
      await Promise.all(regions.map((region) => this.load(border, region, rows, earlier)));
    }
  }

  /** The store may have lost marks whose entities are about to be written again. */
  rewound(): void {
    for (const border of this.shard.borders.values()) {
      for (const [region, generation] of this.loadedOf(border)) {
        this.shard.journal.append([markStep(border, { area: border.grid.area(region), generation }, "")], () => {});
      }
    }
  }

  private draw(cards: (readonly [string, ShardCard])[]): Plan {
    const plan: Plan = {};
    const alive = new Set(cards.map(([shard]) => shard));
    const serving = cards.filter(([, card]) => card.state === "serving").sort(([, a], [, b]) => a.players - b.players);
    for (const zone of new Set(
      cards.flatMap(([, card]) => (card.state === "joining" ? [] : Object.keys(card.zones))),
    )) {
      const takers = serving.filter(([, card]) => card.zones[zone]);
      const loads: number[] = [];
      for (const [, card] of cards) {
        for (const [region, load] of Object.entries(card.zones[zone]?.loads ?? {}))
          loads[+region] = (loads[+region] ?? 0) + load;
      }
      const { columns = 0, rows = 0 } = takers[0]?.[1].zones[zone] ?? {};
      const facts = { columns, rows, takers: takers.map(([shard]) => shard), alive, loads };
      const drawn = planZone(this.plan[zone], facts, Math.floor(this.shard.now()) + 1);
      if (drawn) plan[zone] = drawn;
    }
    return plan;
  }

  private loadedOf({ zone }: Border): Map<number, number> {
    const loaded = this.loaded.get(zone.name) ?? new Map<number, number>();
    this.loaded.set(zone.name, loaded);
    return loaded;
  }

  private unloaded(border: Border): number[] {
    const loaded = this.loadedOf(border);
    return [...border.hosting].filter((region) => loaded.get(region) !== border.generationOf(region));
  }

  /** Claims the region's row, runs the hook, then stores the mark together with what the hook spawned. */
  private async load(border: Border, region: number, rows: Map<string, Row>, earlier: Mark[]): Promise<void> {
    const { shard } = this;
    const { zone } = border;
    const area = border.grid.area(region);
    const generation = border.generationOf(region);
    const row = rows.get(keyOf(area));
    const mark: Mark = row ? markIn(keyOf(area), row) : { area, generation: 0 };
    if (mark.generation !== generation) {
      const claim: Step[] = [
        { op: "expectStamp", table: marksOf(zone.name), key: keyOf(area), stamp: row?.stamp ?? "" },
        markStep(border, mark, shard.id),
      ];
      if (row?.owner && row.owner !== shard.id) claim.push({ op: "expectLease", shard: row.owner, held: false });
      if (!(await shard.journal.commit(claim))) return;

      const isNew =
        mark.generation === 0 && !earlier.some((other) => other.generation > 0 && overlap(other.area, area));
      const { spawned, result: ran } = shard.zoneHost.recording(() =>
        zone.hooks.run("populate", (logic, world) => logic.populate?.(world, border.grid.area(region), { isNew })),
      );
      const stamp = (entity: ZoneEntity): void => {
        // A first population that failed is tried again at the next load, so none of it may stay.
        if (!ran && isNew) zone.world.despawn(entity);
        else if (!entity.persistent) entity.store({ origin: { region: `${zone.name} ${region}`, generation } });
      };
      spawned.forEach(stamp);
      const done = markStep(border, ran || !isNew ? { area, generation } : mark, "");
      await shard.journal.commit([done, ...shard.holdings.stepsFor(spawned)]);
    }
    this.loadedOf(border).set(region, generation);
  }
}

const keyOf = ({ min, max }: Area): string => `${min.x},${min.z},${max.x},${max.z}`;

const overlap = (a: Area, b: Area): boolean =>
  a.min.x < b.max.x && b.min.x < a.max.x && a.min.z < b.max.z && b.min.z < a.max.z;

function markStep({ zone }: Border, mark: Mark, owner: string): Step {
  return { op: "put", table: marksOf(zone.name), key: keyOf(mark.area), owner, value: encodeRecord(mark) };
}
