/** Reads the text of a file in JSON, or in Tiled's XML, as JSON. */
export async function parseDocument(text: string): Promise<Record<string, unknown>> {
  return /^\s*</.test(text) ? (await import("./xml.js")).parseTiledXml(text) : JSON.parse(text);
}
