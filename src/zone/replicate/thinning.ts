import type { Chunk } from "../../aoi/chunk-grid.js";
import type { View, ViewDiff } from "../../aoi/view.js";
import type { ZoneEntity } from "../entities/entity.js";

/** No position may be older than this, whatever the budget. */
const OLDEST_MS = 2000;
const MOST_SLICES = 16;
/** A viewer's nearest 20 stay at the full rate. The few more cover itself, and those whose show is in this frame. */
const NEAREST = 24;
const MOST_NEAR = 2 * NEAREST;

export const sliceCount = (tickMs: number): number => Math.min(MOST_SLICES, Math.floor(OLDEST_MS / tickMs));

/** Everything in one nine-grid on one tick, dealt into slices by handle. All over-budget viewers there share it. */
export class Crowd {
  readonly members: ZoneEntity[];
  readonly sliceStarts: number[] = [0];
  readonly xs: Float64Array;
  readonly zs: Float64Array;

  constructor(centre: Chunk<ZoneEntity>, slices: number) {
    const dealt = Array.from({ length: slices }, (): ZoneEntity[] => []);
    for (const chunk of centre.around) {
      for (const member of chunk.clients) dealt[member.handle % slices].push(member);
      for (const member of chunk.serverEntities) dealt[member.handle % slices].push(member);
    }
    for (const slice of dealt) this.sliceStarts.push(this.sliceStarts[this.sliceStarts.length - 1] + slice.length);
    this.members = ([] as ZoneEntity[]).concat(...dealt);
    this.xs = new Float64Array(this.members.length);
    this.zs = new Float64Array(this.members.length);
    this.members.forEach(({ body }, index) => {
      this.xs[index] = body.x;
      this.zs[index] = body.z;
    });
  }

  /** Indices of the members within a squared distance of a point, but for the `unseen`. */
  within(x: number, z: number, reachSquared: number, unseen: ReadonlySet<ZoneEntity> | undefined): number[] {
    const { xs, zs } = this;
    const found: number[] = [];
    for (let index = 0; index < xs.length; index++) {
      const dx = xs[index] - x;
      const dz = zs[index] - z;
      if (dx * dx + dz * dz <= reachSquared && !unseen?.has(this.members[index])) found.push(index);
    }
    return found;
  }
}

/** An over-budget viewer gets its nearest movers on every tick, and the others a few slices at a time, in turn. */
export class Thinning {
  /** The whole crowd fitted in the latest frame, so the viewer is up to date again. */
  caughtUp = false;
  private readonly sentAt: number[];
  private next: number;
  private reachSquared = 64;

  constructor(
    private readonly player: ZoneEntity,
    slices: number,
    tick: number,
  ) {
    this.sentAt = new Array(slices).fill(tick - 1);
    this.next = player.handle % slices;
  }

  /** Picks about `room` moves. The nearest and one slice are sent even if they are more. */
  pick(view: View<ZoneEntity>, crowd: Crowd, diff: ViewDiff<ZoneEntity>, room: number, tick: number): ZoneEntity[] {
    const { sentAt } = this;
    const { members, sliceStarts } = crowd;
    const slices = sentAt.length;
    const moves: ZoneEntity[] = [];
    const offer = (member: ZoneEntity, since: number): void => {
      if (member.motion.tick > since && !member.warped && diff.stillSeen(member)) moves.push(member);
    };

    const near = this.nearest(view, crowd);
    for (const extra of view.extra ?? []) offer(extra, Math.min(...sentAt));
    let sent = 0;
    for (; sent < slices; sent++) {
      const slice = this.next;
      const size = sliceStarts[slice + 1] - sliceStarts[slice];
      if (sent > 0 && moves.length + near.length + size > room) break;
      for (let index = sliceStarts[slice]; index < sliceStarts[slice + 1]; index++)
        offer(members[index], sentAt[slice]);
      sentAt[slice] = tick;
      this.next = (slice + 1) % slices;
    }
    for (const member of near) offer(member, sentAt[member.handle % slices]);
    this.caughtUp = sent === slices;
    return moves;
  }

  /** The reach is kept from tick to tick, so one pass over the crowd usually finds the right number. */
  private nearest({ withheld }: View<ZoneEntity>, crowd: Crowd): ZoneEntity[] {
    const { player } = this;
    const { x, z } = player.body;
    let found = crowd.within(x, z, this.reachSquared, withheld);
    while (found.length < Math.min(NEAREST, crowd.members.length - (withheld?.size ?? 0))) {
      this.reachSquared *= 1.5;
      found = crowd.within(x, z, this.reachSquared, withheld);
    }
    if (found.length > MOST_NEAR) {
      const distance = (index: number): number => (crowd.xs[index] - x) ** 2 + (crowd.zs[index] - z) ** 2;
      found = found.sort((a, b) => distance(a) - distance(b)).slice(0, (NEAREST + MOST_NEAR) / 2);
      this.reachSquared = Math.max(0.01, distance(found[found.length - 1]));
    }
    const near = found.map((index) => crowd.members[index]);
    return near.includes(player) ? near : [player, ...near];
  }
}
