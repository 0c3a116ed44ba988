import { dirname, resolve } from "node:path";
import type { z } from "zod";
import { checked, FileFault, needing, readText } from "../reading/source.js";
import { parseDocument } from "./document.js";
import { type TiledObject, type Tileset, type TilesetUse, templateSchema, tilesetSchema } from "./format.js";

/** The bits of a gid above these say how the tile is flipped. */
export const ID_BITS = 0x0fff_ffff;

export interface Tile {
  tileset: Tileset;
  /** Of its image, in pixels. */
  width?: number;
  height?: number;
  type?: string;
  properties: Record<string, unknown>;
  shapes: TiledObject[];
}

export type TileFinder = (gid: number) => Tile | undefined;

/** An object with all that it takes from its template and its tile. */
export type WholeObject = TiledObject & { tile?: Tile };

/** Reads the tilesets and templates that a map names, each once. */
export class OutsideFiles {
  private readonly tilesets = new Map<string, (id: number) => Tile>();
  private readonly templates = new Map<string, WholeObject>();

  /** `from` is the file that lists these tilesets. */
  async tiles(from: string, uses: TilesetUse[]): Promise<TileFinder> {
    const ranges: { firstgid: number; tileAt: (id: number) => Tile }[] = [];
    for (const use of uses.toSorted((a, b) => b.firstgid - a.firstgid)) {
      const { firstgid, source } = use;
      ranges.push({
        firstgid,
        tileAt: source ? await this.tileset(beside(from, source)) : await this.index(from, use),
      });
    }
    return (gid) => {
      const id = gid & ID_BITS;
      const range = ranges.find(({ firstgid }) => firstgid <= id);
      return range?.tileAt(id - range.firstgid);
    };
  }

  async complete(from: string, object: TiledObject, tileOf?: TileFinder): Promise<WholeObject> {
    const template = object.template ? await this.template(beside(from, object.template)) : undefined;
    const tile = object.gid ? tileOf?.(object.gid) : template?.tile;
    return {
      ...template,
      ...object,
      tile,
      type: object.type || object.class || template?.type || tile?.type,
      properties: { ...tile?.properties, ...template?.properties, ...object.properties },
    };
  }

  private async tileset(path: string): Promise<(id: number) => Tile> {
    const read = async () => this.index(path, await readAs("tileset", tilesetSchema, path));
    const tileAt = this.tilesets.get(path) ?? (await needing("tileset", path, read));
    this.tilesets.set(path, tileAt);
    return tileAt;
  }

  private async template(path: string): Promise<WholeObject> {
    const read = async (): Promise<WholeObject> => {
      const { object, tileset } = await readAs("template", templateSchema, path);
      return this.complete(path, { ...object, template: undefined }, await this.tiles(path, tileset ? [tileset] : []));
    };
    const template = this.templates.get(path) ?? (await needing("template", path, read));
    this.templates.set(path, template);
    return template;
  }

  private async index(from: string, tileset: Tileset): Promise<(id: number) => Tile> {
    const plain = { tileset, width: tileset.tilewidth, height: tileset.tileheight, properties: {}, shapes: [] };
    const tiles = new Map<number, Tile>();
    for (const [id, properties] of Object.entries(tileset.tileproperties))
      tiles.set(Number(id), { ...plain, properties });
    for (const tile of tileset.tiles) {
      const shapes: TiledObject[] = [];
      for (const shape of tile.objectgroup?.objects ?? []) shapes.push(await this.complete(from, shape));
      tiles.set(tile.id, {
        tileset,
        width: tile.width ?? tile.imagewidth ?? plain.width,
        height: tile.height ?? tile.imageheight ?? plain.height,
        type: tile.type || tile.class,
        properties: { ...tiles.get(tile.id)?.properties, ...tile.properties },
        shapes,
      });
    }
    return (id) => tiles.get(id) ?? plain;
  }
}

function beside(file: string, path: string): string {
  return resolve(dirname(file), path.replaceAll("\\", "/"));
}

async function readAs<T>(type: string, schema: z.ZodType<T>, path: string): Promise<T> {
  const document = await parseDocument(await readText(path));
  if ((document.type ?? type) !== type) throw new FileFault(`is not a Tiled ${type}.`);
  return checked(schema, document);
}
