import { type Chunk, type Member, within } from "./chunk-grid.js";

/** Scratch space that a diff leaves on the members that it looked at. */
export interface Marked<E> extends Member<E> {
  diffNumber: number;
  stillSeen: boolean;
}

/**
 * What one client holds: the nine-grid around `centre`, less `withheld`, plus `extra`.
 * Most views have no exceptions, and all such views with one centre have the same diff.
 */
export class View<E extends Member<E>> {
  centre: Chunk<E> | undefined = undefined;
  withheld: Set<E> | undefined = undefined;
  extra: Set<E> | undefined = undefined;

  get hasExceptions(): boolean {
    return this.withheld !== undefined || this.extra !== undefined;
  }

  holds(member: E, radius: number): boolean {
    if (this.extra?.has(member)) return true;
    return within(member.shownChunk, this.centre, radius) && !this.withheld?.has(member);
  }

  clear(): void {
    this.centre = this.withheld = this.extra = undefined;
  }

  /** Notes whether the client holds a member from now on. */
  record(member: E, inGrid: boolean, held: boolean): void {
    if (inGrid && !held) this.withheld = (this.withheld ?? new Set<E>()).add(member);
    else if (this.withheld?.delete(member) && this.withheld.size === 0) this.withheld = undefined;
    if (!inGrid && held) this.extra = (this.extra ?? new Set<E>()).add(member);
    else if (this.extra?.delete(member) && this.extra.size === 0) this.extra = undefined;
  }
}

export type Wants<E> = (member: E, inGrid: boolean) => boolean;

/** Works out NetworkShow and NetworkHide for one view at a time, from the tick's crossings alone. */
export class ViewDiff<E extends Marked<E>> {
  shows: E[] = [];
  hides: E[] = [];
  private diffNumber = 0;

  constructor(private readonly radius: number) {}

  /** Moves `view` to the centre `to`. `distant` are the members that may be wanted outside the nine-grid. */
  run(view: View<E>, to: Chunk<E>, wants?: Wants<E>, distant?: Iterable<E>): void {
    const { radius } = this;
    const from = view.centre;
    const diffNumber = ++this.diffNumber;
    if (this.shows.length > 0) this.shows = [];
    if (this.hides.length > 0) this.hides = [];

    const consider = (member: E): void => {
      if (member.diffNumber === diffNumber) return;
      const before = view.holds(member, radius);
      const inGrid = within(member.chunk, to, radius);
      const now = wants ? wants(member, inGrid) : inGrid;
      member.diffNumber = diffNumber;
      member.stillSeen = before && now;
      if (before !== now) (now ? this.shows : this.hides).push(member);
      if (wants) view.record(member, inGrid, now);
    };
    const considerAll = (chunk: Chunk<E>): void => {
      chunk.clients.forEach(consider);
      chunk.serverEntities.forEach(consider);
    };

    for (const chunk of to.around) {
      if (from !== to && !within(chunk, from, radius)) considerAll(chunk);
      else for (const member of chunk.arrived) consider(member);
      if (wants) chunk.ruled.forEach(consider);
    }
    for (const chunk of from?.around ?? []) {
      for (const member of chunk.departed) consider(member);
      if (from !== to && !within(chunk, to, radius)) considerAll(chunk);
    }
    view.withheld?.forEach(consider);
    view.extra?.forEach(consider);
    if (distant) for (const member of distant) consider(member);
    view.centre = to;
  }

  /** Whether the view of the latest run held this member of its grid, or of its extras, both before and after. */
  stillSeen(member: E): boolean {
    return member.diffNumber !== this.diffNumber || member.stillSeen;
  }
}
