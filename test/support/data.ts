import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { skipTest } from "./missing.js";

const pathOf = (name: string) => fileURLToPath(new URL(`../../../shared/data/${name}`, import.meta.url));
const reason = (name: string) => `${name} is missing. Put it at ${pathOf(name)}.`;

/** The path of a real data file, kept outside the repository. Without it the running test is skipped, or fails in CI. */
export function dataFile(name: string): string {
  return existsSync(pathOf(name)) ? pathOf(name) : skipTest(reason(name));
}
