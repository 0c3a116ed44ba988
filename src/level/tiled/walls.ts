import type { LevelBuilder } from "../reading/builder.js";
import { checkSolidNames } from "../reading/solid-names.js";
import { checked, checkLimit, FileFault } from "../reading/source.js";
import { mapSchema, type Point, type TiledLayer, type TiledMap } from "./format.js";
import { boundsOf, hasExtent, type Outline, outlineOf, type Size, shapesInCell, shapesOfObject } from "./outlines.js";
import { Prisms } from "./prisms.js";
import { type Block, blocksOf, MAX_TILES } from "./tile-data.js";
import { ID_BITS, OutsideFiles, type TileFinder, type WholeObject } from "./tilesets.js";

interface Rules {
  solid?: string[];
  /** In tiles. */
  wallHeight: number;
}

/** What a layer has from itself and the groups that it is in. */
interface Setting {
  offset: Point;
  solid: boolean;
}

export async function readTiled(
  file: string,
  document: Record<string, unknown>,
  rules: Rules,
  level: LevelBuilder,
): Promise<void> {
  if ((document.type ?? "map") !== "map" || !("layers" in document)) {
    const part = document.type === "tileset" || document.type === "template";
    throw new FileFault(
      part ? `is a Tiled ${document.type}. Name the map that uses it.` : "is neither a Tiled map nor glTF.",
    );
  }
  const map = checked(mapSchema, document);
  if (map.orientation !== "orthogonal") {
    throw new FileFault(`is a map of the orientation ${map.orientation}, and only orthogonal is supported.`);
  }
  const namesIn = (layers: TiledLayer[] = []): string[] => layers.flatMap((one) => [one.name, ...namesIn(one.layers)]);
  checkSolidNames(rules.solid, namesIn(map.layers), "layer");
  const outside = new OutsideFiles();
  const tileOf = await outside.tiles(file, map.tilesets);
  const walls = new Walls(map, tileOf, rules, level);
  const add = async (layer: TiledLayer, group: Setting): Promise<void> => {
    const first = level.triangleCount;
    const setting = {
      offset: { x: group.offset.x + layer.offsetx, y: group.offset.y + layer.offsety },
      solid: group.solid || (rules.solid?.includes(layer.name) ?? /collision/i.test(layer.name)),
    };
    walls.addTiles(blocksOf(layer, map), setting);
    for (const object of layer.objects) walls.addObject(await outside.complete(file, object, tileOf), setting);
    for (const child of layer.layers ?? []) await add(child, setting);
    level.name([layer.name], first);
  };
  for (const layer of map.layers) await add(layer, { offset: { x: 0, y: 0 }, solid: false });
  walls.addFloor();
}

/** Decides what in a map is solid. */
class Walls {
  private readonly prisms: Prisms;
  private readonly cell: Size;
  /** The corners, in tiles, of all that is drawn. An infinite map reaches as far as they do. */
  private readonly drawn: Point[] = [];

  constructor(
    private readonly map: TiledMap,
    private readonly tileOf: TileFinder,
    private readonly rules: Rules,
    private readonly level: LevelBuilder,
  ) {
    this.prisms = new Prisms(level, rules.wallHeight);
    this.cell = { width: map.tilewidth, height: map.tileheight };
  }

  addTiles(blocks: Block[], { offset, solid: solidLayer }: Setting): void {
    const [min, max] = [
      { x: Infinity, y: Infinity },
      { x: -Infinity, y: -Infinity },
    ];
    eachTile(blocks, (x, y) => {
      min.x = Math.min(min.x, x);
      min.y = Math.min(min.y, y);
      max.x = Math.max(max.x, x + 1);
      max.y = Math.max(max.y, y + 1);
    });
    if (min.x === Infinity) return;
    const [width, height] = [max.x - min.x, max.y - min.y];
    checkLimit(width * height, MAX_TILES, "tiles between the corners of a layer");
    const corner = { x: min.x + offset.x / this.cell.width, y: min.y + offset.y / this.cell.height };
    this.drawn.push(corner, { x: corner.x + width, y: corner.y + height });
    if (this.rules.solid && !solidLayer) return;

    const solid = new Uint8Array(width * height);
    const known = new Map<number, Outline[] | "cell">();
    eachTile(blocks, (x, y, gid) => {
      const shapes = known.get(gid) ?? this.solidPart(gid, solidLayer);
      known.set(gid, shapes);
      if (shapes === "cell") solid[(y - min.y) * width + x - min.x] = 1;
      else
        for (const shape of shapes)
          this.raise(shape, { x: offset.x + x * this.cell.width, y: offset.y + y * this.cell.height });
    });
    if (solid.includes(1)) this.prisms.cells({ ...corner, width, height, solid });
  }

  addObject(object: WholeObject, { offset, solid: solidLayer }: Setting): void {
    const { name = "", type = "", properties } = object;
    const outline = outlineOf(object, this.cell);
    const points = outline.points.length > 0 ? outline.points : [{ x: object.x ?? 0, y: object.y ?? 0 }];
    const { min, max } = boundsOf(points.map((point) => this.inTiles(point, offset)));
    const position = { x: (min.x + max.x) / 2, y: 0, z: (min.y + max.y) / 2 };
    const size = hasExtent(outline) ? { x: max.x - min.x, z: max.y - min.y } : undefined;
    this.level.mark({ name, type, position, size, properties });
    this.drawn.push(min, max);

    if (object.text || (this.rules.solid && !solidLayer)) return;
    const first = this.level.triangleCount;
    const shapes = shapesOfObject(object, this.cell);
    if (shapes.length === 0 && (solidLayer || /^collision/i.test(type) || collides(properties))) shapes.push(outline);
    for (const shape of shapes) this.raise(shape, offset);
    this.level.name([name], first);
  }

  addFloor(): void {
    const { infinite, width, height } = this.map;
    const origin = { x: 0, y: 0 };
    const { min, max } = boundsOf(infinite && this.drawn.length > 0 ? this.drawn : [origin, { x: width, y: height }]);
    checkLimit(infinite ? 0 : width * height, MAX_TILES, "tiles in a layer");
    if (min.x === max.x || min.y === max.y) throw new FileFault("is a map without any width or height.");
    this.prisms.slab(min, max, 0);
    this.level.bound({ x: min.x, y: 0, z: min.y }, { x: max.x, y: this.rules.wallHeight, z: max.y });
  }

  /** A tile's shapes say more than its layer or its property does, so they come first. */
  private solidPart(gid: number, solidLayer: boolean): Outline[] | "cell" {
    const tile = this.tileOf(gid);
    const shapes = tile ? shapesInCell(tile, gid, this.cell) : [];
    if (shapes.length === 0) return solidLayer || collides(tile?.properties) ? "cell" : [];
    const { width, height } = this.cell;
    const corners = String(
      [
        [0, 0],
        [0, height],
        [width, 0],
        [width, height],
      ].sort(),
    );
    const isCell = ({ points, closed }: Outline): boolean =>
      closed && String(points.map(({ x, y }) => [x, y]).sort()) === corners;
    return shapes.length === 1 && isCell(shapes[0]) ? "cell" : shapes;
  }

  private raise({ points, closed }: Outline, offset: Point): void {
    this.prisms.outline({ points: points.map((point) => this.inTiles(point, offset)), closed });
  }

  private inTiles({ x, y }: Point, offset: Point): Point {
    return { x: (x + offset.x) / this.cell.width, y: (y + offset.y) / this.cell.height };
  }
}

/** Old maps have only text for properties. */
function collides(properties: Record<string, unknown> = {}): boolean {
  return String(properties.collides).toLowerCase() === "true";
}

function eachTile(blocks: Block[], visit: (x: number, y: number, gid: number) => void): void {
  for (const { x, y, width, gids } of blocks) {
    for (let i = 0; i < gids.length; i++)
      if (gids[i] & ID_BITS) visit(x + (i % width), y + Math.floor(i / width), gids[i]);
  }
}
