import { FileFault } from "./source.js";

/** Godot takes any of three separators in any case, and overlooks the number that Blender gives a copy. */
const GODOT = /[-_$](conv)?col(only)?(?=[\d\s._]*$)|\$(conv)?col(only)?/i;
const UNREAL = /^U(?:CX|BX|CP|SP)_(.+?)(?:_\d+)?(?:\.\d+)?$/;

export function isCollisionName(name: string): boolean {
  return GODOT.test(name) || UNREAL.test(name);
}

/** A collision mesh also goes by the name of what it stands for: `gate-colonly` and `UCX_gate_01` are both `gate`. */
export function partNames(name: string): string[] {
  return [name, UNREAL.exec(name)?.[1] ?? name.replace(GODOT, "")];
}

/** A misspelt entry of `level.solid` would leave walls open. */
export function checkSolidNames(solid: string[] | undefined, names: string[], what: string): void {
  const missing = solid?.find((name) => !names.includes(name));
  if (missing === undefined) return;
  const known = [...new Set(names)].filter(Boolean);
  const some = `${known.slice(0, 20).join(", ") || "none with a name"}${known.length > 20 ? " and more" : ""}`;
  throw new FileFault(`has no ${what} ${JSON.stringify(missing)}, which level.solid names. It has ${some}.`);
}
