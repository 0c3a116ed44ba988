import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loadTerrain } from "../../src/terrain/load.js";
import { scratchFile, square } from "./fixtures.js";

const outcome = (name, bytes, settings = {}) =>
  loadTerrain({ file: scratchFile(name, bytes), ...settings }, square(100), 64).then(
    () => "accepted",
    (error) => error.message,
  );

/** Whole rows of 10 16-bit samples, which are no square. */
const padded = (start: string, fill = "\x07") => Buffer.from(start.padEnd(1020, fill), "latin1");
const tga = `\0\0\x03${"\0".repeat(9)}\x06\0\xa7\0\x08\0`;

test.each([
  ["a BMP image", padded("BM\xfc\x03\0\0\0\0\0\0\x36\x04\0\0\x28\0\0\0")],
  ["a Godot resource", padded("RSRC\0\0\0\0\0\0\0\0\x04\0\0\0")],
  ["a Godot resource", padded("RSCC\x02\0\0\0\0\x10\0\0")],
  ["a Godot resource", padded('[gd_resource type="HeightMapShape3D" format=3]\n')],
  ["a TIFF image", padded("II*\0\x08\0\0\0")],
  ["a BigTIFF image", padded("II+\0\x08\0\0\0")],
  ["an OpenEXR image", padded("v/1\x01\x02\0\0\0channels")],
  ["a JPEG image", padded("\xff\xd8\xff\xe1\x12\x34Exif")],
  ["a JPEG image", padded("\xff\xd8\xff\xdb\0C\0")],
  ["a WebP image", padded("RIFF\xf4\x03\0\0WEBPVP8L")],
  ["a GIF image", padded("GIF89a\x01\x02\x01\x02")],
  ["a TGA image", padded(tga)],
  ["a DDS texture", padded("DDS |\0\0\0")],
  ["a Netpbm image", padded("P5\n# made by a tool\n30 33\n255\n")],
  ["a Unity asset", padded("UnityFS\0")],
  ["a Unity asset", padded(`${"\0".repeat(11)}\x16${"\0".repeat(36)}2022.3.10f1\0`)],
  ["an Unreal asset", padded("\xc1\x83*\x9e\xf8\xff\xff\xff")],
  ["a Terragen terrain", padded("TERRAGENTERRAIN SIZE")],
  ["a zip archive", padded("PK\x03\x04\x14\0\0\0\x08\0")],
  ["a gzip archive", padded(gzipSync("heights").toString("latin1"))],
  ["a Git LFS pointer", padded("version https://git-lfs.github.com/spec/v1\n")],
  ["text", padded("ncols 10\r\nnrows 10\r\n", "12.5 13.25 ")],
  ["text", padded("", "0,0,0,0\n")],
  ["text", padded('{"heights":[', "1,2,")],
  ["UTF-16 text", Buffer.from(`\ufeff${"1,2,3\r\n".repeat(99)}`.slice(0, 510), "utf16le")],
])("%s is named, whatever the file is called and however it is said to be laid out (%#)", async (kind, bytes) => {
  for (const settings of [{}, { columns: 10 }, { columns: 10, format: "r16" }]) {
    expect(await outcome("ground.raw", bytes, settings)).toContain(`ground.raw is ${kind}. `);
  }
});

test("a file that only its extension gives away is named, unless it is a square or is said to be RAW", async () => {
  expect(await outcome("a.tga", padded(""), { columns: 10 })).toContain("is named as a TGA image");
  expect(await outcome("a.tga", padded(""), { columns: 10, format: "r16" })).toBe("accepted");
  expect(await outcome("a.res", new Uint16Array(81))).toBe("accepted");
});

test("ground whose first samples spell a signature is still ground", async () => {
  for (const word of [
    "BM",
    "RSRC",
    "RSCC",
    "GIF8",
    "DDS ",
    "8BPS",
    "RIFF",
    "P5",
    "PK",
    "glTF",
    "{{",
    "[[",
    "<<",
    "\xff\xfe",
  ]) {
    for (const bytes of [padded(word), padded("", word)]) {
      expect(await outcome("a.raw", bytes, { columns: 10, byteOrder: "little" })).toBe("accepted");
    }
  }
  expect(await outcome("a.raw", padded("II*\0"), { columns: 10, format: "r16" })).toBe("accepted");
});

test("8-bit ground is not text, though every sample is printable or a line feed", async () => {
  const terraces = fc.array(fc.constantFrom(10, 13, 32, 48, 64, 100, 123), { minLength: 51, maxLength: 51 });
  const hills = fc.array(fc.integer({ min: 32, max: 126 }), { minLength: 1020, maxLength: 1020 });
  const grounds = fc.oneof(
    terraces.map((steps) => steps.flatMap((step) => Array(20).fill(step))),
    hills,
  );
  await fc.assert(
    fc.asyncProperty(grounds, async (samples) => {
      expect(await outcome("a.r8", new Uint8Array(samples), { columns: 20 })).toBe("accepted");
    }),
    { seed: 1, numRuns: 60 },
  );
});
