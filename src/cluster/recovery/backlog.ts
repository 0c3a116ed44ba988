import { isPlayerKey } from "../../persistence/records/entity-record.js";
import { CELL, cellAt, cellIn, isInZone } from "../../persistence/records/listing.js";
import type { Zone } from "../../zone/zone.js";

/** A record in the list of a shard that does not run it. */
export interface Listed {
  owner: string;
  key: string;
  listing: string;
}

/** Records that wait to be restored: players, then what is around a player or in a room here, then the rest. */
export class Backlog {
  size = 0;
  readonly players: Listed[] = [];
  /** Those whose listing has no cell, as the first release wrote them. */
  readonly unplaced: Listed[] = [];
  private readonly cells = new Map<string, Listed[]>();

  add(listed: Listed, cell = cellIn(listed.listing)): void {
    this.size++;
    if (isPlayerKey(listed.key)) this.players.push(listed);
    else if (cell === "") this.unplaced.push(listed);
    else if (!this.cells.get(cell)?.push(listed)) this.cells.set(cell, [listed]);
  }

  takePlayers(most: number): Listed[] {
    return this.takeFrom(this.players, most);
  }

  takeUnplaced(most: number): Listed[] {
    return this.takeFrom(this.unplaced, most);
  }

  takeUrgent(most: number, zones: Iterable<Zone>): Listed[] {
    return this.takeCells(this.urgentCells(zones), most);
  }

  takeAny(most: number): Listed[] {
    const first = [...this.takePlayers(most), ...this.takeUnplaced(most)];
    return [...first, ...this.takeCells(this.cells.keys(), most)];
  }

  /** Nearest first. */
  private *urgentCells(zones: Iterable<Zone>): Generator<string> {
    for (const { name, room, players, settings } of zones) {
      if (room) {
        yield* [...this.cells.keys()].filter((cell) => isInZone(cell, name));
        continue;
      }
      const centres = new Map(Array.from(players, ({ body }) => [cellAt(name, body.x, body.z), body]));
      const reach = Math.ceil(((settings.aoi.radius + 1) * settings.aoi.chunkSize) / CELL);
      for (let ring = 0; ring <= reach; ring++)
        for (const { x, z } of centres.values())
          for (const [dx, dz] of ringOf(ring)) yield cellAt(name, x + dx * CELL, z + dz * CELL);
    }
  }

  private takeCells(cells: Iterable<string>, most: number): Listed[] {
    const taken: Listed[] = [];
    for (const cell of cells) {
      const waiting = this.cells.get(cell);
      if (!waiting) continue;
      taken.push(...this.takeFrom(waiting, most - taken.length));
      if (waiting.length === 0) this.cells.delete(cell);
      if (taken.length === most) break;
    }
    return taken;
  }

  private takeFrom(waiting: Listed[], most: number): Listed[] {
    const taken = waiting.splice(0, most);
    this.size -= taken.length;
    return taken;
  }
}

function* ringOf(radius: number): Generator<[number, number]> {
  for (let dx = -radius; dx <= radius; dx++)
    for (let dz = -radius; dz <= radius; dz += Math.abs(dx) === radius ? 1 : 2 * radius) yield [dx, dz];
}
