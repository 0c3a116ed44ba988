import type { Point, TiledObject } from "./format.js";
import type { Tile, WholeObject } from "./tilesets.js";

const [FLIP_X, FLIP_Y, FLIP_DIAGONAL] = [0x8000_0000, 0x4000_0000, 0x2000_0000];
/** A round shape strays from its sides by half a percent of its radius. */
const SIDES_PER_QUARTER = 8;

/** A shape in pixels. An open one is a line. */
export interface Outline {
  points: Point[];
  closed: boolean;
}

export interface Size {
  width: number;
  height: number;
}

/** The object's own shape, or that of a tile object's image, in the pixels of its layer. */
export function outlineOf(object: WholeObject, cell: Size): Outline {
  const { polygon, polyline, ellipse, capsule, gid } = object;
  if (gid)
    return placed(object, moved({ points: rectangle(sizeOf(object, cell)), closed: true }, cornerOf(object, cell)));
  const { width = 0, height = 0 } = object.point ? {} : object;
  const radius = Math.min(width, height) / 2;
  let points = polygon ?? polyline ?? rectangle({ width, height });
  if (ellipse) points = rounded({ width, height }, width / 2, height / 2);
  if (capsule) points = rounded({ width, height }, radius, radius);
  return placed(object, { points, closed: !polyline });
}

/** A tile's collision shapes where a tile object draws them. */
export function shapesOfObject(object: WholeObject, cell: Size): Outline[] {
  const { tile, gid = 0 } = object;
  if (!tile) return [];
  return fitted(tile, gid, sizeOf(object, cell), cell).map((shape) =>
    placed(object, moved(shape, cornerOf(object, cell))),
  );
}

/** A tile's collision shapes from the top left of its cell. A larger tile reaches up and to the right. */
export function shapesInCell(tile: Tile, gid: number, cell: Size): Outline[] {
  const { tilerendersize, tileoffset } = tile.tileset;
  const { width = cell.width, height = cell.height } = tilerendersize === "grid" ? cell : tile;
  const top = cell.height - (gid & FLIP_DIAGONAL ? width : height);
  return fitted(tile, gid, { width, height }, cell).map((shape) =>
    moved(shape, { x: tileoffset.x, y: top + tileoffset.y }),
  );
}

export function boundsOf(points: Point[]): { min: Point; max: Point } {
  const [min, max] = [Math.min, Math.max].map((pick) =>
    points.reduce((a, b) => ({ x: pick(a.x, b.x), y: pick(a.y, b.y) })),
  );
  return { min, max };
}

export function hasExtent({ points }: Outline): boolean {
  return points.some(({ x, y }) => x !== points[0].x || y !== points[0].y);
}

/** The shapes of a tile that is drawn at `size`, flipped as its gid says: across the diagonal first. */
function fitted(tile: Tile, gid: number, size: Size, cell: Size): Outline[] {
  const { width = cell.width, height = cell.height } = tile;
  let [scaleX, scaleY] = [size.width / width, size.height / height];
  if (tile.tileset.fillmode === "preserve-aspect-fit") scaleX = scaleY = Math.min(scaleX, scaleY);
  const half =
    gid & FLIP_DIAGONAL ? { x: size.height / 2, y: size.width / 2 } : { x: size.width / 2, y: size.height / 2 };
  const fit = (point: Point): Point => {
    const fromCentre = [(point.x - width / 2) * scaleX, (point.y - height / 2) * scaleY];
    const [x, y] = gid & FLIP_DIAGONAL ? fromCentre.reverse() : fromCentre;
    return { x: half.x + (gid & FLIP_X ? -x : x), y: half.y + (gid & FLIP_Y ? -y : y) };
  };
  const shapes = tile.shapes.map((shape) => outlineOf(shape, cell)).filter(hasExtent);
  return shapes.map(({ points, closed }) => ({ points: points.map(fit), closed }));
}

function sizeOf({ width, height, tile }: WholeObject, cell: Size): Size {
  return { width: width || tile?.width || cell.width, height: height || tile?.height || cell.height };
}

/** The top left of a tile object's image, from its position, which is its bottom left unless its tileset says otherwise. */
function cornerOf(object: WholeObject, cell: Size): Point {
  const { width, height } = sizeOf(object, cell);
  const { tile } = object;
  const { objectalignment = "unspecified", tileoffset = { x: 0, y: 0 } } = tile?.tileset ?? {};
  const alignment = objectalignment === "unspecified" ? "bottomleft" : objectalignment;
  const share = (start: string, end: string): number =>
    alignment.includes(start) ? 0 : alignment.includes(end) ? 1 : 0.5;
  return {
    x: width * (tileoffset.x / (tile?.width ?? width) - share("left", "right")),
    y: height * (tileoffset.y / (tile?.height ?? height) - share("top", "bottom")),
  };
}

/** Turned clockwise round the object's position. */
function placed({ x = 0, y = 0, rotation = 0 }: TiledObject, { points, closed }: Outline): Outline {
  // Rounded, so that a right angle is exact.
  const [cos, sin] = [Math.cos, Math.sin].map((of) => Math.round(of((rotation * Math.PI) / 180) * 1e12) / 1e12);
  return { points: points.map((p) => ({ x: x + p.x * cos - p.y * sin, y: y + p.x * sin + p.y * cos })), closed };
}

function moved({ points, closed }: Outline, by: Point): Outline {
  return { points: points.map(({ x, y }) => ({ x: x + by.x, y: y + by.y })), closed };
}

function rectangle({ width, height }: Size): Point[] {
  return [
    { x: 0, y: 0 },
    { x: width, y: 0 },
    { x: width, y: height },
    { x: 0, y: height },
  ];
}

/** A rectangle whose corners are quarters of an ellipse with these radii. */
function rounded({ width, height }: Size, radiusX: number, radiusY: number): Point[] {
  return [0, 1, 2, 3].flatMap((quarter) => {
    const x = quarter === 0 || quarter === 3 ? width - radiusX : radiusX;
    const y = quarter < 2 ? height - radiusY : radiusY;
    return Array.from({ length: SIDES_PER_QUARTER + 1 }, (_, i) => {
      const angle = ((quarter + i / SIDES_PER_QUARTER) * Math.PI) / 2;
      return { x: x + radiusX * Math.cos(angle), y: y + radiusY * Math.sin(angle) };
    });
  });
}
