import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { type LevelBuilder, MAX_TRIANGLES } from "./reading/builder.js";
import { NumberList } from "./reading/number-list.js";
import { checkSolidNames, isCollisionName, partNames } from "./reading/solid-names.js";
import { checkLimit, damaged, FileFault } from "./reading/source.js";
import { triangulate } from "./reading/triangulate.js";

const MAX_FACE_CORNERS = 10_000;

/** Faces that follow each other under the same object and groups. */
interface Run {
  names: string[];
  firstFace: number;
}

export async function readObj(path: string, solid: string[] | undefined, level: LevelBuilder): Promise<void> {
  const obj = new ObjFile();
  const input = createReadStream(path);
  try {
    for await (const line of createInterface({ input, crlfDelay: Infinity })) obj.read(line);
  } finally {
    input.destroy();
  }
  // Ends a last line that was to be continued.
  obj.read("");

  const runs = obj.runsWithFaces();
  const allNames = runs.flatMap(({ names }) => names);
  checkSolidNames(solid, allNames, "object or group");
  const picks = solid ? (name: string) => solid.includes(name) : allNames.some(isCollisionName) && isCollisionName;
  for (const { names, firstFace, endFace } of runs) {
    if (picks && !names.some(picks)) continue;
    const first = level.triangleCount;
    level.add(obj.points.view(), obj.triangles(firstFace, endFace));
    level.name(names.flatMap(partNames), first);
  }
}

class ObjFile {
  /** Doubles, since a survey's coordinates come near zero only with the level's offset. */
  readonly points = new NumberList(Float64Array);
  private readonly corners = new NumberList(Uint32Array);
  private readonly faceEnds = new NumberList(Uint32Array);
  private readonly runs: Run[] = [{ names: [], firstFace: 0 }];
  private object = "";
  private lineNumber = 0;
  private continued = "";
  /** A face may come before its vertices, so the highest one is checked at the end. */
  private highest = { vertex: 0, lineNumber: 0 };

  read(part: string): void {
    this.lineNumber++;
    const line = (this.continued + part).trim();
    this.continued = "";
    if (line.includes("\0")) throw this.wrong("holds bytes that are not text");
    if (!/^([vfog]|surf)(\s|\\|$)/.test(line)) return;
    if (line.endsWith("\\")) {
      this.continued = `${line.slice(0, -1)} `;
    } else if (line[0] === "v") {
      this.vertex(valuesOf(line));
    } else if (line[0] === "f") {
      this.face(valuesOf(line));
    } else if (line[0] === "s") {
      throw new FileFault(`has a free-form surface on line ${this.lineNumber}. Export it as polygons.`);
    } else {
      const name = line.slice(1).trim();
      if (line[0] === "o") this.object = name;
      // By the format, spaces part several groups. Some editors write one name that has spaces.
      const groups = line[0] === "g" ? [name, ...name.split(/\s+/)] : [];
      this.runs.push({ names: [this.object, ...groups], firstFace: this.faceEnds.length });
    }
  }

  runsWithFaces(): (Run & { endFace: number })[] {
    const { vertex, lineNumber } = this.highest;
    const count = this.points.length / 3;
    if (vertex > count) throw damaged(`line ${lineNumber} has the vertex ${vertex}, of only ${count}`);
    return this.runs
      .map((run, i) => ({ ...run, endFace: this.runs[i + 1]?.firstFace ?? this.faceEnds.length }))
      .filter(({ firstFace, endFace }) => endFace > firstFace);
  }

  triangles(firstFace: number, endFace: number): Uint32Array {
    const triangles = new NumberList(Uint32Array);
    const ends = this.faceEnds.items;
    for (let i = firstFace; i < endFace; i++) {
      const face = this.corners.items.subarray(ends[i - 1] ?? 0, ends[i]);
      for (const corner of face.length === 3 ? face : triangulate(this.points.items, face)) triangles.push(corner);
    }
    return triangles.view();
  }

  private vertex(values: string[]): void {
    if (values.length < 3) throw this.wrong("has a vertex without all of x, y and z");
    for (let axis = 0; axis < 3; axis++) {
      const value = Number(values[axis]);
      if (!Number.isFinite(value)) throw this.wrong(`has ${quoted(values[axis])} for a number`);
      this.points.push(value);
    }
    checkLimit(this.points.length / 3, 3 * MAX_TRIANGLES, "vertices");
  }

  private face(values: string[]): void {
    if (values.length < 3) throw this.wrong("has a face of fewer than three corners");
    checkLimit(values.length, MAX_FACE_CORNERS, "corners in a face");
    for (const value of values) {
      const slash = value.indexOf("/");
      const index = Number(slash < 0 ? value : value.slice(0, slash));
      const vertex = index < 0 ? this.points.length / 3 + index + 1 : index;
      if (!Number.isInteger(vertex) || vertex < 1) throw this.wrong(`has ${quoted(value)}, which is no vertex`);
      if (vertex > this.highest.vertex) this.highest = { vertex, lineNumber: this.lineNumber };
      this.corners.push(vertex - 1);
    }
    this.faceEnds.push(this.corners.length);
    checkLimit(this.corners.length - 2 * this.faceEnds.length, MAX_TRIANGLES, "triangles");
  }

  private wrong(problem: string): FileFault {
    return damaged(`line ${this.lineNumber} ${problem}`);
  }
}

function valuesOf(line: string): string[] {
  const comment = line.indexOf("#");
  return (comment < 0 ? line : line.slice(0, comment).trimEnd()).split(/\s+/).slice(1);
}

function quoted(value: string): string {
  return JSON.stringify(value.slice(0, 40));
}
