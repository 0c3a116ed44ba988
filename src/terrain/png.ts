import { type DecodedPng, decode } from "fast-png";
import { checkSides, type FileSettings, type Heightmap, refusal, unsignedScale } from "./heightmap.js";

/** The signature and the header chunk. */
const PNG_HEAD_BYTES = 29;

export function checkPngHeader(settings: FileSettings, head: Uint8Array): void {
  if (head.length < PNG_HEAD_BYTES)
    throw refusal(settings, `is a PNG cut short at ${head.length} bytes. Export it again.`);
  const view = new DataView(head.buffer, head.byteOffset, head.length);
  checkSides(settings, view.getUint32(16), view.getUint32(20));
  const [depth, interlaced] = [head[24], head[28]];
  // fast-png misreads this one combination.
  if (depth < 8 && interlaced)
    throw refusal(settings, `is an interlaced ${depth}-bit PNG. Export it without interlacing.`);
}

export function decodePng(settings: FileSettings, bytes: Uint8Array): Heightmap {
  let png: DecodedPng;
  try {
    png = decode(bytes, { checkCrc: true });
  } catch (cause) {
    throw refusal(settings, "is a PNG that is damaged or cut short. Export it again.", cause);
  }
  const { width: columns, height: rows } = png;
  const { format } = settings;
  const bits = png.palette && png.channels === 1 ? 8 : png.depth;
  const packed = format === "terrarium" || format === "mapbox";
  if (packed && (bits !== 8 || (png.channels < 3 && !png.palette))) {
    throw refusal(settings, `is not 8-bit colour, as ${format} tiles are. Remove terrain.format to read it as grey.`);
  }
  const channel = channelReader(png);
  const samples = new Float32Array(columns * rows);
  for (let i = 0; i < samples.length; i++) {
    const red = channel(i, 0);
    const green = channel(i, 1);
    const blue = channel(i, 2);
    if (!packed && (red !== green || red !== blue)) {
      const where = `column ${i % columns}, row ${Math.floor(i / columns)}`;
      throw refusal(
        settings,
        `has colour at ${where}. Set terrain.format to terrarium or mapbox, or export it as grey.`,
      );
    }
    samples[i] = packed ? red * 65536 + green * 256 + blue : red;
  }
  if (format === "terrarium") return { columns, rows, samples, scale: 1 / 256, base: -32768 };
  if (format === "mapbox") return { columns, rows, samples, scale: 0.1, base: -10000 };
  return { columns, rows, samples, scale: unsignedScale(settings, bits), base: 0 };
}

/** Reads red (0), green (1) or blue (2) of a pixel, however the image stores it. Alpha is ignored. */
function channelReader({
  data,
  width,
  depth,
  channels,
  palette,
}: DecodedPng): (pixel: number, channel: number) => number {
  if (channels >= 3) return (pixel, channel) => data[pixel * channels + channel];
  const rowBytes = Math.ceil((width * depth) / 8);
  const packedValue = (pixel: number): number => {
    const bit = (pixel % width) * depth;
    const byte = data[Math.floor(pixel / width) * rowBytes + (bit >> 3)];
    return (byte >> (8 - depth - (bit & 7))) & (2 ** depth - 1);
  };
  const value = depth < 8 ? packedValue : (pixel: number): number => data[pixel * channels];
  return palette ? (pixel, channel) => palette[value(pixel)]?.[channel] ?? 0 : value;
}
