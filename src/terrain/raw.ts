import { checkSides, counted, type FileSettings, type Heightmap, refusal, unsignedScale } from "./heightmap.js";

const SAMPLE_BYTES = { r8: 1, r16: 2, r32: 4, hgt: 2 };
/** SRTM's mark for no data. Float exports use it too, or -9999, -32767 or the lowest float. */
const HGT_VOID = -32768;

type RawFormat = keyof typeof SAMPLE_BYTES;

export interface RawShape {
  format: RawFormat;
  columns: number;
  rows: number;
}

function isRawFormat(name: string | undefined): name is RawFormat {
  return name !== undefined && Object.hasOwn(SAMPLE_BYTES, name);
}

/** Works out a headerless file's layout from its size, before any of it is read. */
export function rawShape(settings: FileSettings, size: number): RawShape {
  if (size === 0) throw refusal(settings, "has 0 bytes. Export it again.");
  const format = formatOf(settings, size);
  const bytes = SAMPLE_BYTES[format];
  const has = `has ${counted(size)} bytes, which is not`;
  const samples = `${bytes * 8}-bit samples`;
  const columns = settings.columns ?? Math.sqrt(size / bytes);
  if (!Number.isInteger(columns)) {
    const side = Math.ceil(columns);
    const expected = `${side} by ${side} would be ${counted(side * side * bytes)} bytes`;
    const advice =
      "If it is cut short or has a header, export it again; otherwise set terrain.columns or terrain.format.";
    throw refusal(settings, `${has} a square of ${samples}: ${expected}. ${advice}`);
  }
  const rows = size / bytes / columns;
  if (!Number.isInteger(rows)) {
    const expected = `${Math.ceil(rows)} rows would be ${counted(Math.ceil(rows) * columns * bytes)} bytes`;
    const advice = "Check terrain.columns and terrain.format, or export it again.";
    throw refusal(settings, `${has} whole rows of ${columns} ${samples}: ${expected}. ${advice}`);
  }
  checkSides(settings, columns, rows);
  return { format, columns, rows };
}

function formatOf(settings: FileSettings, size: number): RawFormat {
  if (isRawFormat(settings.format)) return settings.format;
  const extension = settings.file.split(".").pop()?.toLowerCase();
  const square = (bytes: number): boolean =>
    settings.columns === undefined && Number.isInteger(Math.sqrt(size / bytes));
  // Gaea also writes 16-bit samples to files named .r32. No size is a square of both.
  if (isRawFormat(extension)) return extension === "r32" && square(2) ? "r16" : extension;
  if (square(4)) {
    const side = Math.sqrt(size);
    const choices = `${side} by ${side} 8-bit samples or ${side / 2} by ${side / 2} floats`;
    const advice = "Set terrain.format to r8 or r32. If it is 16-bit, set terrain.columns or export it again.";
    throw refusal(settings, `has ${counted(size)} bytes, which could be ${choices}. ${advice}`);
  }
  return square(1) ? "r8" : "r16";
}

export function decodeRaw(settings: FileSettings, shape: RawShape, bytes: Uint8Array): Heightmap {
  const { format, columns, rows } = shape;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const little = settings.byteOrder ? settings.byteOrder === "little" : format !== "hgt";
  if (!settings.byteOrder && looksSwapped(view, shape)) {
    throw refusal(
      settings,
      "is noise as little-endian but smooth as big-endian. Set terrain.byteOrder to big or little.",
    );
  }
  const samples = new Float32Array(columns * rows);
  const heightmap = { columns, rows, samples, scale: 1, base: 0 };
  switch (format) {
    case "r8":
      samples.set(bytes);
      return { ...heightmap, scale: unsignedScale(settings, 8) };
    case "r16":
      for (let i = 0; i < samples.length; i++) samples[i] = view.getUint16(i * 2, little);
      return { ...heightmap, scale: unsignedScale(settings, 16) };
    case "hgt":
      for (let i = 0; i < samples.length; i++) {
        const metres = view.getInt16(i * 2, little);
        samples[i] = metres === HGT_VOID ? Number.NaN : metres;
      }
      return heightmap;
    case "r32":
      for (let i = 0; i < samples.length; i++) {
        const value = view.getFloat32(i * 4, little);
        samples[i] = value === -9999 || value <= HGT_VOID + 1 ? Number.NaN : value;
      }
      return { ...heightmap, scale: floatScale(settings, samples) };
  }
}

/** Floats are either metres or, as Gaea and World Machine write them, fractions of the height. */
function floatScale(settings: FileSettings, samples: Float32Array): number {
  let largest = 0;
  for (let i = 0; i < samples.length; i++) if (Math.abs(samples[i]) > largest) largest = Math.abs(samples[i]);
  if (largest > 1e6) {
    throw refusal(
      settings,
      `holds ${largest} as a float, which is no height. Check terrain.format and terrain.byteOrder.`,
    );
  }
  // Erosion and sharpening overshoot 1 a little.
  if (largest > 1.5 || largest === 0) return 1;
  if (settings.height !== undefined) return settings.height;
  throw refusal(settings, "holds floats from about 0 to 1. Set terrain.height to the metres that 1 stands for.");
}

/** Read in the wrong order, the top byte is really the lowest, and leaps about between neighbours. */
function looksSwapped(view: DataView, { format, columns, rows }: RawShape): boolean {
  const count = columns * rows;
  if ((format !== "r16" && format !== "r32") || count < 256) return false;
  const size = SAMPLE_BYTES[format];
  const leap = (at: number): number => Math.abs(view.getUint8(at) - view.getUint8(at - size));
  let [first, last, pairs] = [0, 0, 0];
  for (let i = 1; i < count; i += Math.ceil(count / 50_000), pairs++) {
    first += leap(i * size);
    last += leap(i * size + size - 1);
  }
  return last > 16 * pairs && last > 8 * first;
}
