import { Builder } from "flatbuffers";
import type { Area } from "../game/geometry.js";
import { Chunk } from "../protocol/generated/ninegrid/terrain/chunk.js";
import { heightRange } from "./height-bounds.js";
import { type Axis, type HeightField, linesBetween } from "./height-field.js";

/** Room for the table's scalar fields, its vtable and the vectors' lengths. */
const HEADER_BYTES = 256;

/** No chunk of this level is larger. */
export function chunkBytesLimit(cellsX: number, cellsZ: number, lod: number): number {
  const samples = (Math.ceil(cellsX / 2 ** lod) + 4) * (Math.ceil(cellsZ / 2 ** lod) + 4);
  const outline = 3 * (Math.ceil(cellsX) + Math.ceil(cellsZ) + 4);
  return HEADER_BYTES + 4 * (samples + outline);
}

export function writeChunk(field: HeightField, x: number, z: number, lod: number, area: Area): Uint8Array {
  const { min, max } = area;
  const stride = 2 ** lod;
  const across = windowOf(field.x, stride, min.x, max.x);
  const down = windowOf(field.z, stride, min.z, max.z);
  const columns = across.last - across.first + 1;
  const rows = down.last - down.first + 1;
  const builder = new Builder(HEADER_BYTES + 8 * columns * rows);

  Chunk.startSamplesVector(builder, columns * rows);
  for (let row = down.last; row >= down.first; row--) {
    const sourceRow = sourceIndex(field.z, row * stride);
    for (let column = across.last; column >= across.first; column--) {
      builder.writeFloat32(field.sample(sourceIndex(field.x, column * stride), sourceRow));
    }
  }
  const samples = builder.endVector();

  const xs = [min.x, ...linesBetween(field.x, min.x, max.x), max.x];
  const zs = [min.z, ...linesBetween(field.z, min.z, max.z), max.z];
  const outlineX = Chunk.createOutlineXVector(
    builder,
    xs.map((at) => at - min.x),
  );
  const outlineZ = Chunk.createOutlineZVector(
    builder,
    zs.map((at) => at - min.z),
  );
  const outlineY = Chunk.createOutlineYVector(builder, [
    ...xs.map((at) => field.heightAt(at, min.z)),
    ...xs.map((at) => field.heightAt(at, max.z)),
    ...zs.map((at) => field.heightAt(min.x, at)),
    ...zs.map((at) => field.heightAt(max.x, at)),
  ]);
  const [minY, maxY] = heightRange(field, area);

  Chunk.startChunk(builder);
  Chunk.addMinX(builder, min.x);
  Chunk.addMinY(builder, minY);
  Chunk.addMinZ(builder, min.z);
  Chunk.addMaxX(builder, max.x);
  Chunk.addMaxY(builder, maxY);
  Chunk.addMaxZ(builder, max.z);
  Chunk.addOriginX(builder, across.origin);
  Chunk.addOriginZ(builder, down.origin);
  Chunk.addSpacingX(builder, across.spacing);
  Chunk.addSpacingZ(builder, down.spacing);
  Chunk.addScale(builder, field.scale);
  Chunk.addOffset(builder, field.offset);
  Chunk.addX(builder, x);
  Chunk.addZ(builder, z);
  Chunk.addFirstColumn(builder, across.first);
  Chunk.addFirstRow(builder, down.first);
  Chunk.addColumns(builder, columns);
  Chunk.addRows(builder, rows);
  Chunk.addSamples(builder, samples);
  Chunk.addOutlineX(builder, outlineX);
  Chunk.addOutlineZ(builder, outlineZ);
  Chunk.addOutlineY(builder, outlineY);
  Chunk.addLod(builder, lod);
  Chunk.finishChunkBuffer(builder, Chunk.endChunk(builder));
  return builder.asUint8Array().slice();
}

/** Every `stride`-th sample that covers a span, and one more on each side. */
function windowOf({ origin, spacing: fine, first, last }: Axis, stride: number, from: number, to: number): Axis {
  const spacing = fine * stride;
  return {
    origin,
    spacing,
    first: Math.max(Math.floor(first / stride), Math.floor((from - origin) / spacing) - 1),
    last: Math.min(Math.ceil(last / stride), Math.ceil((to - origin) / spacing) + 1),
  };
}

function sourceIndex({ first, last }: Axis, index: number): number {
  return Math.min(Math.max(index, first), last);
}
