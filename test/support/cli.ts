import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { until } from "./until.js";

export const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export interface CliOptions {
  /** Default: a new empty folder. */
  cwd?: string;
  env?: Record<string, string>;
}

/** A folder outside any project, holding these files until the running test ends. */
export function scratchFolder(files: Record<string, string | Uint8Array> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), "ninegrid-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Runs the built `ninegrid` command. It is killed when the running test ends. */
export function startCli(args: string[], { cwd = scratchFolder(), env }: CliOptions = {}) {
  const cli = launchCli(args, { cwd, env });
  onTestFinished(async () => void (await cli.stop("SIGKILL")));
  return cli;
}

/** For a process that outlives one test. The caller must stop it. */
export function launchCli(args: string[], { cwd, env, main = MAIN }: CliOptions & { cwd: string; main?: string }) {
  const child = spawn(process.execPath, [main, ...args], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  let running = true;
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  /** Resolves once the process, and every child that shares its output, has ended. */
  const ended = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) =>
    child.on("close", (code) => {
      running = false;
      resolve({ code, ...output });
    }),
  );
  const signal = (name: NodeJS.Signals) => void child.kill(name);
  const stop = (name: NodeJS.Signals = "SIGTERM") => {
    signal(name);
    return ended;
  };

  /** The first group of each match in standard output, once there are `count`. */
  async function printed(pattern: RegExp, count = 1): Promise<string[]> {
    const found = () => Array.from(output.stdout.matchAll(new RegExp(pattern, "g")), (match) => match[1]);
    await until(() => found().length >= count || !running);
    if (found().length < count) throw new Error(`ninegrid ended without printing ${pattern}:\n${output.stderr}`);
    return found();
  }
  const urls = (count = 1) => printed(/ at (http:\S+)\n/, count);
  return { pid: child.pid as number, cwd, output, ended, signal, stop, printed, urls };
}

export function runCli(args: string[], options?: CliOptions) {
  return startCli(args, options).ended;
}

/** `ninegrid serve` on a free port, unless `args` names one. Resolves once it listens. */
export async function serveCli(args: string[] = [], options?: CliOptions) {
  const cli = startCli(["serve", "--port", "0", ...args], options);
  return { ...cli, url: (await cli.urls())[0] };
}
