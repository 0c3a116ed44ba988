import type { BUILT_IN_COMMANDS } from "../../game/built-ins.js";
import type { Values } from "../../game/fields.js";
import type { Vec3 } from "../../game/geometry.js";
import { BoxGroups } from "../../movement/box-groups.js";
import { LevelStep } from "../../movement/level/level-step.js";
import type { LevelNews, Walking } from "../../movement/level/streaming.js";
import { Physics } from "../../movement/physics.js";
import { type Entry, entriesOf, LevelPieces } from "./level-pieces.js";
import { AHEAD_SECONDS, Surroundings, type SurroundingsSource } from "./surroundings.js";

type SceneryReply = Values<(typeof BUILT_IN_COMMANDS)["$scenery"]["reply"]>;
type Call = (name: string, args: object) => Promise<Record<string, unknown>>;

/** Metres within which a body must have every piece to be predicted with them. */
const NEAR = 2;
/** Pieces are fetched at least this many metres ahead, and at most `FARTHEST`. */
const NEAREST = 8;
const FARTHEST = 64;

/** Follows `$level` events. This file and all that it needs are loaded only when the first of them comes. */
export class Levels {
  #pieces: LevelPieces | undefined;

  constructor(private readonly call: Call) {}

  /** `surroundings` are those of the zone that the player was in when the event came. */
  heard(json: string, surroundings: Surroundings): void {
    const { zone, walking, open, shut }: LevelNews = JSON.parse(json);
    if (zone !== surroundings.rules.zone) return;
    const { revise } = surroundings.source;
    revise(() => {
      const held = surroundings.level instanceof LevelSurroundings ? surroundings.level : undefined;
      const same = !walking || JSON.stringify(walking) === JSON.stringify(held?.walking);
      const level = same ? held : this.#enter(walking, surroundings);
      surroundings.level = level;
      level?.change(walking !== undefined, open, shut);
    });
  }

  #enter(walking: Walking, surroundings: Surroundings): LevelSurroundings {
    const { revise } = surroundings.source;
    if (this.#pieces?.level !== walking.level) {
      this.#pieces = new LevelPieces(walking.level, surroundings.clock, {
        fetch: async (level, piece) => (await this.call("$piece", { level, piece })).triangles as Uint8Array,
        revise,
      });
    }
    const fetch = (x: number, z: number): Promise<SceneryReply> =>
      this.call("$scenery", { x, z }) as Promise<SceneryReply>;
    return new LevelSurroundings(surroundings, { fetch, revise }, walking, this.#pieces);
  }
}

class LevelSurroundings extends Surroundings<SceneryReply> {
  readonly #entries = new WeakMap<SceneryReply, Entry[]>();

  constructor(
    { clock, rules, step }: Surroundings,
    source: SurroundingsSource<SceneryReply>,
    readonly walking: Walking,
    private readonly pieces: LevelPieces,
  ) {
    super(clock, source, rules, step);
  }

  change(afresh: boolean, open: number[], shut: number[]): void {
    if (afresh) this.pieces.open.clear();
    for (const part of open) this.pieces.open.add(part);
    for (const part of shut) this.pieces.open.delete(part);
    this.built = undefined;
  }

  /** Without the floor under it, a body would be predicted to fall. */
  knownAt(body: Vec3): Physics | undefined {
    const reply = this.patchAt(body.x, body.z)?.reply;
    const lacks = (entry: Entry): boolean => !this.pieces.has(entry) && gapTo(entry, body) < NEAR;
    if (!reply || this.#entriesOf(reply).some(lacks)) return undefined;
    this.built ??= this.#build();
    return this.physicsAt(body);
  }

  override cover(body: Vec3, maxSpeed: number): void {
    super.cover(body, maxSpeed);
    const reach = Math.min(FARTHEST, Math.max(NEAREST, maxSpeed * AHEAD_SECONDS));
    const entries = [...this.patches.values()].flatMap(({ reply }) => (reply ? this.#entriesOf(reply) : []));
    const near = entries.filter((entry) => gapTo(entry, body) < reach);
    this.pieces.want(near.sort((a, b) => gapTo(a, body) - gapTo(b, body)));
  }

  #entriesOf(reply: SceneryReply): Entry[] {
    const entries = this.#entries.get(reply) ?? entriesOf(reply.pieces);
    this.#entries.set(reply, entries);
    return entries;
  }

  #build(): Physics {
    const { rules, walking, pieces } = this;
    const groups = [...this.patches.values()].flatMap(({ reply, boxes }) => {
      const members = boxes?.members.filter((_, at) => !pieces.open.has(reply?.obstacles[at].part ?? 0)) ?? [];
      return boxes ? { ...boxes, members } : [];
    });
    const boxes = new BoxGroups(groups);
    const level = new LevelStep(
      { ...rules, ...walking },
      { ground: this, holes: walking.holes, boxes, triangles: pieces },
    );
    return new Physics(rules, this, boxes, rules.catalog.customStep ? this.step : undefined, level);
  }
}

/** Metres from a body's feet to a piece. What is below counts as nearer, since a fall is faster than a walk. */
function gapTo({ box }: Entry, { x, y, z }: Vec3): number {
  return Math.max(box[0] - x, x - box[3], box[2] - z, z - box[5], (box[1] - y) / 2, (y - box[4]) / 3);
}
