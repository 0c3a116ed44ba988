// Regenerates the TypeScript of schemas/. With --check it changes nothing, and fails if they differ.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { filesIn } from "./files.mjs";
import { obtain } from "./programs.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
/** The schemas that each folder is made from. Requests have a reader and writer of our own, which tests hold to flatc's. */
const FOLDERS = {
  "src/protocol/generated": ["schemas/frame.fbs", "schemas/terrain.fbs"],
  "test/protocol/generated": ["schemas/request.fbs"],
};
/** `Frame` and the structs of a tick are laid out by hand, in src/protocol/frame-layout.ts. */
const UNUSED = ["frame", "ack", "move", "show", "warp"];

function differences(...folders) {
  const [left, right] = folders.map(
    (folder) => new Map(filesIn(folder).map((path) => [relative(folder, path), readFileSync(path, "utf8")])),
  );
  return [...new Set([...left.keys(), ...right.keys()])].filter((path) => left.get(path) !== right.get(path));
}

const scratch = mkdtempSync(join(tmpdir(), "ninegrid-generated-"));
try {
  for (const [folder, schemas] of Object.entries(FOLDERS)) {
    const [committed, fresh] = [ROOT, scratch].map((root) => join(root, folder));
    execFileSync(obtain("flatc"), ["--ts", "--gen-all", "--ts-omit-entrypoint", "-o", fresh, ...schemas], {
      cwd: ROOT,
    });
    for (const name of UNUSED) rmSync(join(fresh, `ninegrid/wire/${name}.ts`), { force: true });
    if (process.argv.includes("--check")) {
      const stale = differences(committed, fresh);
      if (stale.length > 0) throw new Error(`Generated code is stale: ${stale.join(", ")}. Run \`npm run generate\`.`);
    } else {
      rmSync(committed, { recursive: true, force: true });
      cpSync(fresh, committed, { recursive: true });
    }
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true });
}
