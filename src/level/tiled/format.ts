import { z } from "zod";

/** XML has numbers as text. */
const number = z.coerce.number();
const whole = number.int();
const count = whole.min(0);
const point = z.object({ x: number, y: number });
const list = <T extends z.ZodType>(item: T) => z.array(item).default([]);
const record = z.record(z.string(), z.unknown());

/** A list since Tiled 1.2, and an object before. */
const properties = z
  .preprocess(
    (given) => (Array.isArray(given) ? Object.fromEntries(given.map((one) => [one?.name, plainValue(one)])) : given),
    record,
  )
  .default({});

function plainValue(property?: { type?: unknown; value?: unknown }): unknown {
  return property?.type === "list" && Array.isArray(property.value) ? property.value.map(plainValue) : property?.value;
}

/** Tiled 1.9 alone wrote `class` for `type`. */
const kind = { type: z.string().optional(), class: z.string().optional() };

/** No key has a default, since a template fills in what is left out. */
const object = z.object({
  ...kind,
  name: z.string().optional(),
  template: z.string().optional(),
  gid: count.optional(),
  x: number.optional(),
  y: number.optional(),
  width: number.optional(),
  height: number.optional(),
  rotation: number.optional(),
  point: z.boolean().optional(),
  ellipse: z.boolean().optional(),
  capsule: z.boolean().optional(),
  polygon: z.array(point).optional(),
  polyline: z.array(point).optional(),
  text: z.unknown().optional(),
  properties,
});

const tile = z.object({
  ...kind,
  id: count,
  width: number.optional(),
  height: number.optional(),
  imagewidth: number.optional(),
  imageheight: number.optional(),
  objectgroup: z.object({ objects: list(object) }).optional(),
  properties,
});

export const tilesetSchema = z.object({
  tilewidth: number.optional(),
  tileheight: number.optional(),
  tileoffset: z.object({ x: number.default(0), y: number.default(0) }).prefault({}),
  objectalignment: z.string().default("unspecified"),
  tilerendersize: z.string().optional(),
  fillmode: z.string().optional(),
  /** Before Tiled 1.2, tiles were keyed by their ids, and their properties stood apart. */
  tiles: z.preprocess(
    (given) => (given && !Array.isArray(given) ? Object.entries(given).map(([id, one]) => ({ ...one, id })) : given),
    list(tile),
  ),
  tileproperties: z.record(z.string(), record).default({}),
});

const tilesetUse = tilesetSchema.extend({ firstgid: count.default(1), source: z.string().optional() });

/** Checking each of millions of tiles here would be slow, so they are checked as they are decoded. */
const data = z.custom<string | unknown[]>((given) => typeof given === "string" || Array.isArray(given));

const layer = z.object({
  type: z.string().optional(),
  name: z.string().default(""),
  offsetx: number.default(0),
  offsety: number.default(0),
  width: count.optional(),
  height: count.optional(),
  encoding: z.string().optional(),
  compression: z.string().optional(),
  data: data.optional(),
  chunks: list(z.object({ x: whole, y: whole, width: count, height: count, data })),
  objects: list(object),
  get layers() {
    return z.array(layer).optional();
  },
});

export const mapSchema = z.object({
  orientation: z.string().default("orthogonal"),
  infinite: z.union([z.boolean(), number.transform(Boolean)]).default(false),
  width: count.default(0),
  height: count.default(0),
  tilewidth: number.positive(),
  tileheight: number.positive(),
  tilesets: list(tilesetUse),
  layers: z.array(layer),
});

export const templateSchema = z.object({ tileset: tilesetUse.optional(), object });

export type TiledMap = z.output<typeof mapSchema>;
export type TiledLayer = z.output<typeof layer>;
export type TiledObject = z.output<typeof object>;
export type Tileset = z.output<typeof tilesetSchema>;
export type TilesetUse = z.output<typeof tilesetUse>;
export type Point = z.output<typeof point>;
