import { t } from "./fields.js";
import { MAX_BYTES, MAX_ENTRIES } from "./validate.js";

/** Stands for an obstacle's missing top or bottom, because the wire carries only finite numbers. */
export const UNBOUNDED = 1e9;

const sides = { minX: t.f64(), minY: t.f64(), minZ: t.f64(), maxX: t.f64(), maxY: t.f64(), maxZ: t.f64() };
const chunk = { x: t.i32(), z: t.i32() };
const bytes = t.bytes({ max: MAX_BYTES });

/** Properties and filters have no fixed shape, and every welcome carries the layout, so rooms speak JSON. */
const json = { json: t.string("", { max: MAX_BYTES }) };
const inJson = { args: json, reply: json, perSecond: 10 };

export const BUILT_IN_COMMANDS = {
  /** The ground and obstacles of one chunk, for prediction. */
  $surroundings: {
    args: chunk,
    reply: { ground: bytes, obstacles: t.list(t.struct(sides), { max: MAX_ENTRIES }) },
  },
  $join: inJson,
  $leave: inJson,
  $change: { ...inJson, perSecond: 30 },
  $list: inJson,
  $watch: inJson,
  $stats: inJson,
  $friends: inJson,
  $raise: { args: { ...json, values: bytes } },
  /** As `$surroundings` in a zone that sends `$level`, with the open obstacles too, and a list of the level's pieces. */
  $scenery: {
    args: chunk,
    reply: {
      ground: bytes,
      obstacles: t.list(t.struct({ ...sides, part: t.u32() }), { max: MAX_ENTRIES }),
      pieces: bytes,
    },
  },
  $piece: { args: { level: t.string(), piece: t.u32() }, reply: { triangles: bytes } },
};

/** Up to when a schedule has been dealt with, in milliseconds on each clock that it may go by. */
export const BUILT_IN_RECORDS = { $schedule: { world: t.f64(), unix: t.f64() } };

export const BUILT_IN_EVENTS = {
  $projectile: {
    id: t.f64(),
    type: t.string(),
    owner: t.ref(),
    origin: t.vector(),
    velocity: t.vector(),
    gravity: t.f32(),
    startMs: t.f64(),
    seconds: t.f32(),
  },
  $projectileEnd: { id: t.f64(), timeMs: t.f64(), position: t.vector(), hit: t.ref() },
  $room: json,
  $lobby: json,
  $joinFailed: { code: t.string() },
  /** The next notice is an event that this player raised. */
  $raised: { from: t.f64() },
  $level: json,
};
