import { fileURLToPath } from "node:url";
import { launchCli, MAIN } from "../../support/cli.js";

export const GAME_FOLDER = fileURLToPath(new URL(".", import.meta.url));

type Process = ReturnType<typeof launchCli>;

/** `ninegrid serve` processes that share one world through one Redis. Each runs the `game.ts` of `gameFolder`. */
export class Fleet {
  readonly running = new Map<string, Process>();
  private readonly started: Process[] = [];

  constructor(
    private readonly redisUrl: string,
    private readonly gameFolder = GAME_FOLDER,
  ) {}

  /** Every line that a shard has logged as an error. */
  get errors(): string[] {
    return this.started.flatMap(({ output }) => output.stderr.split("\n")).filter((line) => /"level":[56]0/.test(line));
  }

  /** Starts them all at once, and resolves to their addresses. */
  add(...names: string[]): Promise<string[]> {
    return this.addFrom(MAIN, ...names);
  }

  /** The same with another version's `ninegrid` command. */
  async addFrom(main: string, ...names: string[]): Promise<string[]> {
    const urls = names.map((name) => {
      const flags = ["--port", "0", "--name", name, "--redis", this.redisUrl];
      const shard = launchCli(["serve", "game.ts", ...flags], { cwd: this.gameFolder, main });
      this.running.set(name, shard);
      this.started.push(shard);
      return shard.urls();
    });
    return (await Promise.all(urls)).flat();
  }

  /** Signals them all at once, and resolves to their exit codes. */
  stop(signal: NodeJS.Signals, ...names: string[]): Promise<(number | null)[]> {
    return Promise.all(
      names.map(async (name) => {
        const { code } = await (this.running.get(name) as Process).stop(signal);
        this.running.delete(name);
        return code;
      }),
    );
  }

  async close(): Promise<void> {
    await this.stop("SIGKILL", ...this.running.keys());
  }
}
