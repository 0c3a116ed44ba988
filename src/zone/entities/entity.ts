import type { Chunk, ChunkPosition } from "../../aoi/chunk-grid.js";
import type { Catalog } from "../../game/catalog.js";
import { NinegridError } from "../../game/errors.js";
import type { Place, Vec3 } from "../../game/geometry.js";
import type { Body } from "../../game/motion.js";
import { createState } from "../../game/state.js";
import { MotionRecord } from "../../protocol/motion-record.js";
import type { HitSize, Visibility } from "../contract/api.js";
import type { Notice } from "../contract/notices.js";
import type { Viewer } from "../replicate/viewer.js";
import type { Steering } from "../simulate/steering.js";
import type { Zone } from "../zone.js";
import { encodeShow } from "./encode-state.js";
import { EntityHandle } from "./entity-handle.js";
import type { Destination } from "./host.js";
import type { Home } from "./snapshot.js";
import type { Timer } from "./timers.js";

export type EntityKind = Catalog["entities"]["list"][number];

/** The load of a region that spawned an entity which is not stored. A later load replaces it. */
export interface Origin {
  region: string;
  generation: number;
}

export const USUAL_SIZE: HitSize = Object.freeze({ radius: 0.5, height: 1.8 });

/** An entity as ninegrid keeps it. Game code gets only its `exposed` handle. */
export class ZoneEntity {
  readonly isPlayer: boolean;
  readonly typeIndex: number;
  readonly body: Body;
  values: unknown[];
  /** Stored fields that this build does not declare. They are written back untouched. */
  unknownFields: Record<string, unknown> | undefined = undefined;
  /** Likewise, keys of its record that a later release of ninegrid added. */
  unknownKeys: Record<string, unknown> | undefined = undefined;
  character = "";
  ownerId = 0;
  sight: Visibility = "nearby";
  overrides: Map<number, boolean> | undefined = undefined;
  /** Group name to whether its members see each other. */
  memberships: Map<string, boolean> | undefined = undefined;
  hitSize = USUAL_SIZE;
  /** One of the game's own animations, or 0 to follow the velocity. */
  pose = 0;
  timers: Timer[] | undefined = undefined;
  insideAreas: string[] | undefined = undefined;
  origin: Origin | undefined = undefined;
  steering: Steering | undefined = undefined;
  viewer: Viewer | undefined = undefined;
  /** Events sent to a player from its join hook, before it has a viewer. */
  greetings: Notice[] | undefined = undefined;
  /** The tick up to which its body has been moved. */
  simulatedTo: number;
  teleports = 0;
  epoch = 0;
  awake = false;
  gone = false;

  chunk: Chunk<ZoneEntity> | undefined = undefined;
  was: Chunk<ZoneEntity> | undefined = undefined;
  anchor: ChunkPosition | undefined = undefined;
  mark = 0;
  kept = false;

  handle = -1;
  readonly record = new MotionRecord();
  touched = false;
  mustRecord = false;
  warped = false;
  ownerChanged = false;
  /** Something other than motion and state changed, which ghosts learn from a whole snapshot. */
  traitsChanged = false;
  dirtyFields: number[] | undefined = undefined;
  /** This tick's public changes, encoded. */
  changeBytes: Uint8Array | undefined = undefined;
  showBytes: Uint8Array | undefined = undefined;

  /** The shard that runs it, if it is a ghost. */
  ghostOf: string | undefined = undefined;
  /** How often it has changed shard; the copy with the higher count is the newer. */
  hops = 0;
  /** The shards that hold a ghost of it. */
  sharedWith: string[] | undefined = undefined;
  /** Per sending shard, the number of the latest letter that it has had. */
  letterMarks: Map<string, number> | undefined = undefined;
  destination: Destination | undefined = undefined;
  home: Home | undefined = undefined;
  unsaved = false;

  readonly exposed = new EntityHandle(this);
  #state: Record<string, unknown> | undefined;

  constructor(
    readonly zone: Zone,
    readonly kind: EntityKind,
    readonly id: number,
    public name: string,
  ) {
    this.isPlayer = kind.name === "player";
    this.typeIndex = kind.index;
    this.values = kind.shape.defaults();
    this.simulatedTo = zone.tick;
    if (this.isPlayer) this.ownerId = id;
    const { maxSpeed } = zone.settings.movement;
    this.body = { x: 0, y: 0, z: 0, vx: 0, vy: 0, vz: 0, yaw: 0, maxSpeed, grounded: true };
  }

  get type(): string {
    return this.kind.name;
  }

  get persistent(): boolean {
    return this.isPlayer || this.kind.persist;
  }

  get state(): Record<string, unknown> {
    this.#state ??= createState(this.kind.shape, this);
    return this.#state;
  }

  get position(): Vec3 {
    const { body } = this;
    return { x: body.x, y: body.y, z: body.z };
  }

  get isGhost(): boolean {
    return this.ghostOf !== undefined;
  }

  get animationIndex(): number {
    if (this.pose !== 0) return this.pose;
    return (this.awake || this.isGhost) && (this.body.vx !== 0 || this.body.vz !== 0) ? 1 : 0;
  }

  teleport(to: Place): void {
    this.zone.physics.place(this.body, to);
    this.teleports++;
    this.warped = true;
    this.epoch = (this.epoch + 1) & 0xff;
    this.steering?.placed();
    this.touch();
    if (this.chunk) this.zone.locate(this);
  }

  assertWritable(): void {
    if (this.gone) throw new NinegridError("entity_gone", `${this.type} ${this.id} is no longer in this zone here.`);
    if (this.ghostOf !== undefined) {
      throw new NinegridError(
        "not_authority",
        `${this.type} ${this.id} is a ghost: another shard runs it. Change it with world.tell or world.transact.`,
      );
    }
    this.zone.assertOpen();
  }

  willChange(index: number): void {
    this.dirtyFields ??= [];
    if (!this.dirtyFields.includes(index)) this.dirtyFields.push(index);
    this.showBytes = undefined;
    this.touch();
  }

  /** Has the next tick look at this entity, and the next checkpoint store it. */
  touch(): void {
    this.unsaved = true;
    if (this.touched) return;
    this.touched = true;
    this.zone.touched.push(this);
  }

  changeTraits(): void {
    this.traitsChanged = true;
    this.touch();
  }

  /** Its client no longer steers it. */
  dropSteering(): void {
    if (this.steering && !this.steering.pushed) this.body.vx = this.body.vz = 0;
    this.steering = undefined;
  }

  setOwner(id: number): void {
    if (id === this.ownerId) return;
    this.ownerId = id;
    this.ownerChanged = true;
    this.showBytes = undefined;
  }

  resize(size: HitSize): void {
    this.hitSize = Object.freeze(size);
    this.zone.widestRadius = Math.max(this.zone.widestRadius, size.radius);
  }

  showValues(): Uint8Array {
    this.showBytes ??= encodeShow(this);
    return this.showBytes;
  }
}
