import type { ChunkPosition } from "../../aoi/chunk-grid.js";
import { leaseMsOf, type Runtime } from "../../session/ports/runtime.js";
import type { Viewer } from "../../zone/replicate/viewer.js";
import type { Zone } from "../../zone/zone.js";
import type { Peers } from "../peers/peers.js";
import type { Interests } from "./interests.js";

/** Past a lease, a shard that is still silent has been revoked. This allows for noticing that. */
const GRACE_MS = 2000;

export interface CarriedView {
  /** Ids that the client may hold, and that its new shard has not accounted for. */
  missing: number[];
  /** The world time at which they are given up. A further handoff does not put it off. */
  until: number;
}

/**
 * A client hides whatever its new shard's first view lacks. A third shard may be slow to send its ghosts, and an
 * entity may be between two others, so that view stays open until all that the client holds is accounted for.
 */
export class CarriedViews {
  private readonly open = new Map<Viewer, CarriedView>();
  /** Entities that have left, oldest first, and until when an arriving client may still hold each. */
  private readonly gone = new Map<number, { to: ChunkPosition | undefined; until: number }>();

  constructor(
    private readonly runtime: Pick<Runtime, "now" | "settings">,
    private readonly peers: Pick<Peers, "size">,
    private readonly zone: Zone,
    private readonly interests: Pick<Interests, "wantsGhostsIn">,
  ) {}

  /** `types` are those that the target's build has, which will never hear of any other. */
  heldBy(viewer: Viewer, types: readonly string[]): CarriedView {
    const { centre = viewer.entity.chunk, extra = [] } = viewer.view;
    const near = (centre?.around ?? []).flatMap((chunk) => [...chunk.clients, ...chunk.serverEntities]);
    const ids = [...near, ...extra].filter(({ type }) => types.includes(type)).map(({ id }) => id);
    const { missing = [], until = this.deadline() } = this.open.get(viewer) ?? {};
    return { missing: [...ids, ...missing], until };
  }

  expect(viewer: Viewer, view: CarriedView): void {
    this.open.set(viewer, view);
  }

  /** `to` is where it went, if it is still in the zone. */
  noteGone(id: number, to?: ChunkPosition): void {
    this.gone.delete(id);
    this.gone.set(id, { to, until: this.deadline() });
  }

  /** Once a tick, before viewers get their frames. */
  run(): void {
    const { gone, open, zone } = this;
    const now = this.runtime.now();
    if (this.peers.size > 0) for (const entity of zone.removed) if (!entity.isGhost) this.noteGone(entity.id);
    for (const [id, { until }] of gone) {
      if (until > now) break;
      gone.delete(id);
    }
    for (const [viewer, view] of open) {
      view.missing = view.missing.filter((id) => !zone.entities.has(id) && !this.isRightlyAbsent(id));
      if (view.missing.length === 0 || view.until <= now) open.delete(viewer);
      else viewer.completeAt = Math.max(viewer.completeAt, zone.tick + 1);
    }
  }

  private isRightlyAbsent(id: number): boolean {
    const left = this.gone.get(id);
    return left !== undefined && !(left.to && this.interests.wantsGhostsIn(left.to));
  }

  private deadline(): number {
    return this.runtime.now() + leaseMsOf(this.runtime.settings) + GRACE_MS;
  }
}
