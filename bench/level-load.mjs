// How long a shard takes to start with a level of a million triangles, and its peak memory. Run `npm run build` first.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Quads a side, which makes 1,002,528 triangles. */
const SIDE = 708;

const [level] = process.argv.slice(2);
if (level) await load(level);
else await compare();

/** Runs in a process of its own, so that the peak is that of one load. */
async function load(file) {
  const { defineGame, entity } = await import("../dist/index.js");
  const { serve } = await import("../dist/server/index.js");
  const config = { level: { file }, port: 0, dataDir: `${file}.data`, logLevel: "silent" };
  const server = await serve(defineGame({ entities: { player: entity({}) } }), { config });
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  const figures = { seconds: process.uptime(), cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMB: maxRSS / 1000 };
  console.log(JSON.stringify(figures));
  await server.close();
}

async function compare() {
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-level-"));
  try {
    for (const [name, content] of Object.entries(await files())) {
      const file = join(folder, name);
      writeFileSync(file, content);
      const output = execFileSync(process.execPath, [fileURLToPath(import.meta.url), file], { encoding: "utf8" });
      const { seconds, cpuSeconds, peakMB } = JSON.parse(output);
      const time = `${seconds.toFixed(1)} s (${cpuSeconds.toFixed(1)} s of CPU)`;
      console.log(`${name}, ${Math.round(statSync(file).size / 1e6)} MB: ${time}, peak ${Math.round(peakMB)} MB`);
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Bumpy ground with normals and texture coordinates, as an editor would export it. */
async function files() {
  const points = Array.from({ length: (SIDE + 1) ** 2 }, (_, i) => {
    const [x, z] = [i % (SIDE + 1), Math.floor(i / (SIDE + 1))];
    return [x, 3 * Math.sin(x / 17) * Math.cos(z / 23) + 0.1 * Math.sin(x * z), z];
  });
  const quads = Array.from({ length: SIDE ** 2 }, (_, i) => {
    const corner = i + Math.floor(i / SIDE);
    return [corner, corner + SIDE + 1, corner + SIDE + 2, corner + 1];
  });
  const triangles = quads.flatMap(([a, b, c, d]) => [
    [a, b, c],
    [a, c, d],
  ]);
  const obj = (faces) =>
    [
      ...points.map(
        (point) =>
          `v ${point.map((value) => value.toFixed(6)).join(" ")}\nvt 0.500000 0.500000\nvn 0.0000 1.0000 0.0000`,
      ),
      ...faces.map((face) => `f ${face.map((at) => `${at + 1}/${at + 1}/${at + 1}`).join(" ")}`),
    ].join("\n");
  const [positions, indices] = [new Float32Array(points.flat()), new Uint32Array(triangles.flat())];
  return {
    "plain.glb": await glb(positions, indices),
    "unindexed.glb": await glb(new Float32Array(triangles.flat().flatMap((at) => points[at]))),
    "draco.glb": await glb(positions, indices, true),
    "triangles.obj": obj(triangles),
    "quads.obj": obj(quads),
  };
}

async function glb(positions, indices, packed) {
  const { Document, NodeIO } = await import("@gltf-transform/core");
  const { KHRDracoMeshCompression } = await import("@gltf-transform/extensions");
  const { default: draco } = await import("draco3dgltf");
  const document = new Document();
  const buffer = document.createBuffer();
  const accessor = (type, array) => document.createAccessor("", buffer).setType(type).setArray(array);
  const primitive = document
    .createPrimitive()
    .setAttribute("POSITION", accessor("VEC3", positions))
    .setAttribute(
      "NORMAL",
      accessor(
        "VEC3",
        positions.map((_, i) => Number(i % 3 === 1)),
      ),
    )
    .setIndices(indices ? accessor("SCALAR", indices) : null);
  document.createScene().addChild(document.createNode("ground").setMesh(document.createMesh().addPrimitive(primitive)));
  if (packed) document.createExtension(KHRDracoMeshCompression).setRequired(true);
  const encoder = await draco.createEncoderModule();
  return new NodeIO()
    .registerExtensions([KHRDracoMeshCompression])
    .registerDependencies({ "draco3d.encoder": encoder })
    .writeBinary(document);
}
