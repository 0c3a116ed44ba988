import { exec } from "node:child_process";
import { cp, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { NinegridError } from "../game/errors.js";
import { VERSION } from "../server/config/version.js";

const PACKAGE = fileURLToPath(new URL("../../", import.meta.url));
const TARBALL = `ninegrid-${VERSION}.tgz`;
const PACKAGE_NAME = /^[a-z0-9][a-z0-9._-]{0,213}$/;
const TAKEN_NAMES = ["ninegrid", "node_modules"];
/** A folder that holds only these is as good as empty. */
const HARMLESS = [".git", ".DS_Store"];

export async function runInit(path: string): Promise<void> {
  const folder = resolve(path);
  const name = basename(folder);
  checkName(name);
  await checkEmpty(folder);

  // Put together elsewhere, so that a failure leaves no half of a project.
  const scratch = await mkdtemp(join(tmpdir(), "ninegrid-init-"));
  try {
    const project = join(scratch, "project");
    await copyTemplate(project, name);
    await cp(await packSelf(join(scratch, "package")), join(project, "vendor", TARBALL));
    await cp(project, folder, { recursive: true });
  } catch (cause) {
    throw new NinegridError("invalid_config", `${folder} could not be made: ${(cause as Error).message}`, { cause });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }

  const way = relative(".", folder);
  const enter = way ? [`cd ${/\s/.test(way) ? `"${way}"` : way}`] : [];
  console.log([`Made ${name} in ${folder}. To play it:\n`, ...enter, "npm install", "npm run dev"].join("\n  "));
}

function checkName(name: string): void {
  if (PACKAGE_NAME.test(name) && !TAKEN_NAMES.includes(name)) return;
  const rule = TAKEN_NAMES.includes(name)
    ? "npm needs that name for itself or for this package"
    : "npm takes up to 214 lower-case letters, digits, dots, _ and -, starting with a letter or digit";
  throw new NinegridError("invalid_name", `${JSON.stringify(name)} cannot name a project: ${rule}. Try my-game.`);
}

async function checkEmpty(folder: string): Promise<void> {
  const entries = await readdir(folder).catch(({ code, message }: NodeJS.ErrnoException) => {
    if (code === "ENOENT") return [];
    const problem = code === "ENOTDIR" ? "a file is in its place" : message;
    throw new NinegridError("invalid_config", `${folder} cannot be a project's folder: ${problem}.`);
  });
  const inTheWay = entries.find((entry) => !HARMLESS.includes(entry));
  if (inTheWay) {
    throw new NinegridError("invalid_config", `${folder} is not empty: it holds ${inTheWay}. Name a new folder.`);
  }
}

async function copyTemplate(project: string, name: string): Promise<void> {
  await cp(join(PACKAGE, "template"), project, { recursive: true });
  // npm leaves a .gitignore out of a package.
  await rename(join(project, "gitignore"), join(project, ".gitignore"));
  const manifest = await readManifest(project);
  await writeManifest(project, { ...manifest, name, dependencies: { ninegrid: `file:vendor/${TARBALL}` } });
}

/** The project carries the running ninegrid, so it installs anywhere, wherever this copy came from. */
async function packSelf(copy: string): Promise<string> {
  // Without its scripts, or npm would build it again.
  const { scripts: _, ...manifest } = await readManifest(PACKAGE);
  for (const entry of [...manifest.files, "LICENSE"]) {
    await cp(join(PACKAGE, entry), join(copy, entry), { recursive: true });
  }
  await writeManifest(copy, manifest);
  await promisify(exec)("npm pack --loglevel error", { cwd: copy });
  return join(copy, TARBALL);
}

async function readManifest(folder: string): Promise<{ files: string[]; scripts: object }> {
  return JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
}

function writeManifest(folder: string, manifest: object): Promise<void> {
  return writeFile(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}
