import { z } from "zod";
import type { Area } from "../../game/geometry.js";
import type { Row, Step } from "../../persistence/contract/store.js";
import type { Commit } from "../../persistence/records/commit.js";
import { encodeRecord, parseVersioned } from "../../persistence/records/entity-record.js";
import type { ShardStorage } from "../../persistence/records/storage.js";
import { type Spawner, spawnerSchema } from "../../zone/simulate/spawners.js";
import type { Zone } from "../../zone/zone.js";
import type { Border, Borders } from "./border.js";
import type { SpawnerSlots } from "./spawner-slots.js";

const marksOf = (zone: string): string => `regions:${zone}`;

/** A region's row. Its owner is the shard that is populating it just now. */
interface Mark {
  area: Area;
  /** The latest generation that `populate` has run for; 0 if it never has. */
  generation: number;
  /** What that run declared, for whichever shard has the region later. */
  spawners?: Spawner[];
}

const corner = z.object({ x: z.number(), z: z.number() });
const markSchema = z.object({
  area: z.object({ min: corner, max: corner }),
  generation: z.number(),
  spawners: z.array(spawnerSchema).optional(),
});
const markIn = (key: string, row: Row): Mark => parseVersioned(`region ${key}`, row.value, markSchema);

/** Runs the game's `populate` for this shard's regions that start without live state. */
export class Populator {
  /** Per zone and region, the mark of the generation that is known to be populated. */
  private readonly loaded = new Map<string, Map<number, Mark>>();

  constructor(
    private readonly shard: string,
    private readonly storage: Pick<ShardStorage, "store" | "journal">,
    private readonly commit: Commit,
    private readonly borders: Borders,
    private readonly slots: Pick<SpawnerSlots, "keep">,
  ) {}

  get complete(): boolean {
    return [...this.borders.values()].every((border) => this.unloaded(border).length === 0);
  }

  /** At start-up: a mark that cannot be read must stop the shard, which would otherwise wait for ever. */
  async assertReadable(): Promise<void> {
    for (const zone of this.borders.keys())
      for (const [key, row] of await this.storage.store.scan(marksOf(zone))) markIn(key, row);
  }

  async run(): Promise<void> {
    for (const border of this.borders.values()) {
      const regions = this.unloaded(border);
      if (regions.length === 0) continue;
      const rows = await this.storage.store.scan(marksOf(border.zone.name));
      const current = new Set(border.allRegions().map((region) => keyOf(border.grid.area(region))));
      // Marks left by an earlier size of world or region: what they cover has had its first population.
      const earlier = [...rows].filter(([key]) => !current.has(key)).map(([key, row]) => markIn(key, row));
      await Promise.all(regions.map((region) => this.load(border, region, rows, earlier)));
    }
    await this.slots.keep(this.spawners());
  }

  /** The store may have lost marks whose entities are about to be written again. */
  rewriteAll(): void {
    for (const border of this.borders.values()) {
      for (const mark of this.loadedOf(border).values()) this.storage.journal.append([markStep(border, mark, "")]);
    }
  }

  /** Those that this shard's regions have declared. */
  private spawners(): Map<Zone, Spawner[]> {
    const of = (border: Border): Spawner[] =>
      [...border.hosting].flatMap((region) => this.loadedOf(border).get(region)?.spawners ?? []);
    return new Map([...this.borders.values()].map((border) => [border.zone, of(border)]));
  }

  private loadedOf({ zone }: Border): Map<number, Mark> {
    const loaded = this.loaded.get(zone.name) ?? new Map<number, Mark>();
    this.loaded.set(zone.name, loaded);
    return loaded;
  }

  private unloaded(border: Border): number[] {
    const loaded = this.loadedOf(border);
    return [...border.hosting].filter((region) => loaded.get(region)?.generation !== border.generationOf(region));
  }

  /** Claims the region's row, runs the hook, then stores the mark together with what the hook did. */
  private async load(border: Border, region: number, rows: Map<string, Row>, earlier: Mark[]): Promise<void> {
    const { journal } = this.storage;
    const area = border.grid.area(region);
    const generation = border.generationOf(region);
    const row = rows.get(keyOf(area));
    const mark: Mark = row ? markIn(keyOf(area), row) : { area, generation: 0 };
    const loaded: Mark = mark.generation === generation ? mark : { area, generation };
    if (loaded !== mark) {
      const claim: Step[] = [
        { op: "expectStamp", table: marksOf(border.zone.name), key: keyOf(area), stamp: row?.stamp ?? "" },
        markStep(border, mark, this.shard),
      ];
      if (row?.owner && row.owner !== this.shard) claim.push({ op: "expectLease", shard: row.owner, held: false });
      if (!(await journal.commit(claim))) return;
      const isNew =
        mark.generation === 0 && !earlier.some((other) => other.generation > 0 && overlap(other.area, area));
      await (this.populate(border, region, loaded, isNew) ?? journal.commit([markStep(border, mark, "")]));
    }
    this.loadedOf(border).set(region, loaded);
  }

  /** Undefined if a first population failed. That is tried again at the next load, so none of it stays. */
  private populate(border: Border, region: number, mark: Mark, isNew: boolean): Promise<boolean> | undefined {
    const { zone, grid } = border;
    const { generation } = mark;
    try {
      const { spawned, stored } = this.commit.run([], () => {
        const { ran, spawners } = zone.spawners.populate(grid.area(region), isNew);
        if (!ran && isNew) throw new Error("The populate hook failed.");
        if (spawners.length > 0) mark.spawners = spawners;
        this.commit.store(markStep(border, mark, ""));
      });
      for (const entity of spawned)
        if (!entity.persistent) entity.store({ origin: { region: `${zone.name} ${region}`, generation } });
      return stored;
    } catch {
      return undefined;
    }
  }
}

const keyOf = ({ min, max }: Area): string => `${min.x},${min.z},${max.x},${max.z}`;

const overlap = (a: Area, b: Area): boolean =>
  a.min.x < b.max.x && b.min.x < a.max.x && a.min.z < b.max.z && b.min.z < a.max.z;

function markStep({ zone }: Border, mark: Mark, owner: string): Step {
  return { op: "put", table: marksOf(zone.name), key: keyOf(mark.area), owner, value: encodeRecord(mark) };
}
