/** Enough of a file's start to tell what it is. */
export const HEAD_BYTES = 16_384;

export interface FileKind {
  /** Such as "a BMP image". */
  name: string;
  /** What to do about it, if that is the same whatever the file was meant to be. */
  advice?: string;
}

interface KnownKind extends FileKind {
  extensions?: string;
  /** How it starts, read as Latin-1. Samples could spell a short word, so each takes in the fields that follow it. */
  start?: string;
  fits?(head: Buffer, size: number): boolean;
}

const advice = "Unpack it first.";
const KINDS: KnownKind[] = [
  { name: "a Git LFS pointer", start: "version https://git-lfs", advice: "Run `git lfs pull`." },
  { name: "a zip archive", extensions: "zip", start: "PK\x03\x04(.\0.[\0-\x08][\0\x08]\0)?", advice },
  { name: "a gzip archive", extensions: "gz tgz hfz unitypackage", start: "\x1f\x8b\x08[\0\x08](\0{4})?", advice },
  { name: "a 7-Zip archive", extensions: "7z", start: "7z\xbc\xaf\x27\x1c\0.", advice },
  { name: "a RAR archive", extensions: "rar", start: "Rar!\x1a\x07[\0\x01].", advice },
  { name: "an xz archive", extensions: "xz", start: "\xfd7zXZ\0\0.", advice },
  { name: "a bzip2 archive", extensions: "bz2", start: "BZh[1-9]1AY&SY", advice },
  {
    name: "a Zstandard archive",
    extensions: "zst",
    start: "\\(\xb5/\xfd[\0\x04\x20\x24\x60\x64\x80\x84\xa0\xa4]",
    advice,
  },
  { name: "a tar archive", extensions: "tar", start: ".{257}ustar(\x0000|  \0)", advice },
  { name: "a PNG image", start: "\x89PNG\r\n\x1a\n" },
  { name: "a PNG image whose line ends were converted", start: "\x89PNG\r*\n\x1a\r?\n" },
  { name: "a BMP image", extensions: "bmp dib", start: "BM.{10}\0\0[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0" },
  { name: "a TIFF image", extensions: "tif tiff", start: "II\\*\0(\x08\0\0\0)?|MM\0\\*(\0\0\0\x08)?" },
  { name: "a BigTIFF image", start: "II\\+\0\x08\0\0\0|MM\0\\+\0\x08\0\0" },
  {
    name: "a JPEG image",
    extensions: "jpg jpeg",
    start: "\xff\xd8\xff(\xe0(..JFIF)?|[\xe1-\xef]..[A-Za-z_]{4}|\xdb\0[C\x84]\0)",
  },
  { name: "a JPEG 2000 or JPEG XL image", extensions: "jp2 j2k jxl", start: "\0\0\0\x0c(jP  |JXL )" },
  { name: "an OpenEXR image", extensions: "exr", start: "v/1\x01(\x02.\0\0)?" },
  { name: "a WebP image", extensions: "webp", start: "RIFF....WEBP" },
  { name: "a GIF image", extensions: "gif", start: "GIF8[79]a.[\0-\x20].[\0-\x20]" },
  { name: "an AVIF or HEIF image", extensions: "avif heic heif", start: "\0\0\0.ftyp" },
  { name: "a Photoshop image", extensions: "psd psb", start: "8BPS\0[\x01\x02]\0{6}" },
  { name: "a GIMP image", extensions: "xcf", start: "gimp xcf " },
  { name: "a Radiance HDR image", extensions: "hdr", start: "#\\?(RADIANCE|RGBE\r?\n)" },
  {
    name: "a Netpbm image",
    extensions: "pgm ppm pnm pam pfm",
    start: "P[1-6Ff]\\s+(#[^\n]*\n\\s*)*\\d+\\s+\\d+\\s+[-\\d]|P7\nWIDTH",
  },
  { name: "a TGA image", extensions: "tga", start: ".[\0\x01][\x01-\x03].{13}[\x08\x10\x18\x20]", fits: fitsTga },
  { name: "a DDS texture", extensions: "dds", start: "DDS \\|\0\0\0" },
  { name: "a KTX texture", extensions: "ktx ktx2", start: "\xabKTX \\d\\d\xbb" },
  { name: "a Godot resource", extensions: "res scn", start: "RS(RC[\0\x01]\0\0\0[\0\x01]|CC[\0-\x04]\0\0\0\0)" },
  { name: "a Godot resource", extensions: "tres tscn", start: "(\xef\xbb\xbf)?\\[gd_(resource|scene) " },
  { name: "a Godot texture", extensions: "ctex stex", start: "GST2[\0\x01]\0\0\0|GDST.[\0-\x20]\0\0" },
  { name: "a Unity asset", extensions: "asset unity prefab", start: "Unity(FS\0|Web|Raw)|%YAML 1.1\\s+%TAG !u!" },
  { name: "a Unity asset", start: ".{8}\0\0\0[\x09-\x20].{8}(.{28})?\\d+\\.\\d+\\.\\d+[abfp]\\d" },
  { name: "an Unreal asset", extensions: "uasset umap", start: "\xc1\x83\\*\x9e.\xff\xff\xff" },
  { name: "a Terragen terrain", extensions: "ter", start: "TERRAGENTERRAIN " },
  { name: "a Binary Terrain file", extensions: "bt", start: "binterr1\\.\\d" },
  { name: "an L3DT heightfield", extensions: "hf2 hff", start: "HF2\0\0\0..\0\0|L3DT..HFF_" },
  { name: "a DTED elevation file", extensions: "dt0 dt1 dt2", start: "UHL1\\d{7}[EW]" },
  { name: "a NetCDF or HDF file", extensions: "nc h5", start: "\x89HDF\r\n\x1a\n|CDF[\x01\x02]\0{7}\n" },
  { name: "a NumPy array", extensions: "npy", start: "\x93NUMPY[\x01-\x03]\0" },
  { name: "a Blender file", extensions: "blend", start: "BLENDER[-_\\d]" },
  { name: "an FBX model", extensions: "fbx", start: "Kaydara FBX|; FBX \\d" },
  { name: "a glTF model", extensions: "glb gltf", start: "glTF[\x01\x02]\0\0\0" },
  { name: "a web page", extensions: "html htm", start: "\\s*<(!DOCTYPE html|!doctype html|html lang)" },
  { name: "UTF-16 text", start: "\xff\xfe([\t-~]\0){8}|\xfe\xff(\0[\t-~]){8}" },
];

/**
 * What a file's first bytes say that it is. It is `sure` unless so few of them say it that they could be samples, and
 * its extension does not agree.
 */
export function kindByContent(file: string, head: Buffer, size: number): (FileKind & { sure: boolean }) | undefined {
  const text = head.toString("latin1");
  for (const kind of KINDS) {
    const match = kind.start && new RegExp(`^(?:${kind.start})`, "s").exec(text);
    if (match && (kind.fits?.(head, size) ?? true))
      return { ...kind, sure: match[0].length > 5 || isNamed(file, kind) };
  }
  return undefined;
}

export function kindByName(file: string): FileKind | undefined {
  return KINDS.find((kind) => isNamed(file, kind));
}

/**
 * Low 8-bit ground can be all printable too. But it has no line breaks or quotes amid other bytes, or else it is
 * mostly level, as terraces are.
 */
export function isText(head: Buffer): boolean {
  const text = new TextDecoder().decode(head, { stream: true });
  if (/[^\P{Cc}\t\r\n]|\ufffd/u.test(text) || !/[!-~] ?\r?\n|^\s*(\{\s*"|\[[\s[]*[-\d].*,.*\]|<\?xml)/.test(text))
    return false;
  return text.replace(/(.)\1+/gs, "$1").length > text.length / 5;
}

function isNamed(file: string, { extensions }: KnownKind): boolean {
  return extensions?.split(" ").some((extension) => file.toLowerCase().endsWith(`.${extension}`)) ?? false;
}

/** TGA has no signature, but its header must account for its size, apart from the two optional parts at its end. */
function fitsTga(head: Buffer, size: number): boolean {
  const palette = head.readUInt16LE(5) * Math.ceil(head[7] / 8);
  const pixels = (head.readUInt16LE(12) * head.readUInt16LE(14) * head[16]) / 8;
  return pixels > 0 && [0, 26, 26 + 495].includes(size - (18 + head[0] + palette + pixels));
}
