import sax from "sax";
import { damaged } from "../reading/source.js";

interface Element {
  name: string;
  attributes: Record<string, string>;
  children: Element[];
  text: string;
  /** The `tile` children of layer data, which are too many to keep as elements. */
  gids: number[];
}

type Json = Record<string, unknown>;

const LAYER_TYPES = new Map([
  ["layer", "tilelayer"],
  ["objectgroup", "objectgroup"],
  ["group", "group"],
]);

/** A map, tileset or template in the shape of Tiled's JSON format, but for numbers, which stay text. */
export function parseTiledXml(text: string): Json {
  const root = parseXml(text);
  const { name, attributes } = root;
  if (name === "tileset") return { ...tileset(root), type: name };
  if (name === "template")
    return { type: name, tileset: all(root, "tileset", tileset)[0], object: all(root, "object", object)[0] };
  if (name !== "map") return { type: name };
  return { ...attributes, type: name, tilesets: all(root, "tileset", tileset), layers: layers(root) };
}

function parseXml(text: string): Element {
  const element = (name: string, attributes = {}): Element => ({ name, attributes, children: [], text: "", gids: [] });
  const open = [element("")];
  const parser = sax.parser(true);
  parser.onerror = ({ message }) => {
    throw damaged(`${message.split("\n")[0].replace(/\.$/, "")} on line ${parser.line + 1}`);
  };
  parser.onopentag = ({ name, attributes }) => {
    const [parent, child] = [open[open.length - 1], element(name, attributes)];
    if (name === "tile" && parent.name !== "tileset") parent.gids.push(Number(child.attributes.gid ?? 0));
    else parent.children.push(child);
    open.push(child);
  };
  parser.onclosetag = () => open.pop();
  parser.ontext = parser.oncdata = (part) => {
    open[open.length - 1].text += part;
  };
  // XML reads every line end as a line feed, and this parser leaves that to its caller.
  parser.write(text.replace(/\r\n?/g, "\n")).close();
  const [root] = open[0].children;
  if (!root) throw damaged("it has no element");
  return root;
}

function all<T>({ children }: Element, name: string, read: (child: Element) => T): T[] {
  return children.filter((child) => child.name === name).map(read);
}

function first({ children }: Element, name: string): Element | undefined {
  return children.find((child) => child.name === name);
}

function tileset(element: Element): Json {
  return {
    ...element.attributes,
    tileoffset: first(element, "tileoffset")?.attributes,
    tiles: all(element, "tile", tile),
  };
}

function tile(element: Element): Json {
  const { width: imagewidth, height: imageheight } = first(element, "image")?.attributes ?? {};
  const [objectgroup] = all(element, "objectgroup", (group) => ({ objects: all(group, "object", object) }));
  return { ...element.attributes, imagewidth, imageheight, objectgroup, properties: properties(element) };
}

function layers(parent: Element): Json[] {
  return parent.children.flatMap((element) => {
    const type = LAYER_TYPES.get(element.name);
    if (!type) return [];
    const contents = {
      layers: layers(element),
      objects: all(element, "object", object),
      ...all(element, "data", data)[0],
    };
    return { ...element.attributes, ...contents, type };
  });
}

function data(element: Element): Json {
  const { attributes } = element;
  const dataOf = ({ text, gids }: Element): unknown => (attributes.encoding ? text : gids);
  const chunks = all(element, "chunk", (chunk) => ({ ...chunk.attributes, data: dataOf(chunk) }));
  return { ...attributes, ...(chunks.length > 0 ? { chunks } : { data: dataOf(element) }) };
}

function object(element: Element): Json {
  const shapes = element.children.map(({ name, attributes: { points } }) => {
    const pairs = points?.match(/\S+/g)?.map((pair) => pair.split(","));
    return [name, name.startsWith("poly") ? (pairs ?? []).map(([x, y]) => ({ x, y })) : true];
  });
  return { ...element.attributes, ...Object.fromEntries(shapes), properties: properties(element) };
}

function properties(element: Element): Json {
  const list = first(element, "properties");
  return Object.fromEntries(list ? all(list, "property", (one) => [one.attributes.name, propertyValue(one)]) : []);
}

function propertyValue(property: Element): unknown {
  const { type, value = property.text } = property.attributes;
  if (type === "class") return properties(property);
  if (type === "list") return all(property, "item", propertyValue);
  if (type === "bool") return value === "true" || value === "1";
  return type === "int" || type === "float" || type === "object" ? Number(value) : value;
}
