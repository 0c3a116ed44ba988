// The load tests' story on the virtual clock, where shards can be starved of CPU on purpose and a seed repeats.
import { testWorld } from "../../../src/testing/index.js";
import { fork, seededRandom } from "../../../src/testing/seeded-random.js";
import { falseHides, jumps } from "./audit.js";
import { game, logicWith } from "./game.js";
import { Walker } from "./walker.js";

const PLAYERS = 24;
const SHEEP_PER_REGION = 12;
const EDGE = 512;
const BORDERS = [-256, 0, 256];
/** Long enough for peers to find a shard silent, and too short for it to give up on the store. */
const LONGEST_PAUSE_MS = 1600;
/** How old a ghost can be when its owner and its holder stand still in turn and a message is lost. */
const GHOST_TICKS = 25;

/** Shards go 2, 4, 2 and restart in turn, while each now and then stands still and their messages are late or lost. */
export async function churn(seed: number) {
  const random = seededRandom(seed);
  const kit = await testWorld(game, {
    seed,
    shards: 2,
    logic: logicWith(SHEEP_PER_REGION),
    network: { rttMs: random() * 60, jitterMs: random() * 60 },
    backend: { rttMs: random() * 10, jitterMs: random() * 150, lostMessages: random() * 0.3 },
    config: {
      world: { min: { x: -EDGE, z: -EDGE }, max: { x: EDGE, z: EDGE } },
      cluster: { regionChunks: 4, leaseSeconds: 8 },
    },
  });
  const walkers = await Promise.all(
    Array.from({ length: PLAYERS }, async (_, index) => {
      const [border, along] = [BORDERS[index % BORDERS.length], (random() - 0.5) * 1.5 * EDGE];
      const home = index % 2 === 0 ? { x: border, z: along } : { x: along, z: border };
      const own = fork(random);
      const client = await kit.join(`walker-${index}`, { params: { x: `${home.x}`, z: `${home.z}` } });
      return new Walker(client, { across: index % 2 === 0 ? "x" : "z", home }, own);
    }),
  );
  await kit.step(10);

  const restedAt = new Map();
  async function starveDuring(...changes: Promise<unknown>[]) {
    let ticksLeft = Number.POSITIVE_INFINITY;
    const changed = Promise.all(changes).finally(() => {
      ticksLeft = random() * 15;
    });
    while (ticksLeft-- > 0) {
      for (const shard of kit.shards) {
        if (random() > 0.1 || kit.elapsed < (restedAt.get(shard) ?? 0)) continue;
        const ms = random() * LONGEST_PAUSE_MS;
        shard.pause(ms);
        restedAt.set(shard, kit.elapsed + ms + 500);
      }
      await kit.step();
    }
    await changed;
  }

  await starveDuring(kit.addShard(), kit.addShard());
  await starveDuring(kit.shards[2].drain(), kit.shards[3].drain());
  for (const shard of kit.shards.slice(0, 2)) {
    await starveDuring(shard.drain());
    await starveDuring(kit.addShard());
  }
  await kit.step(10);
  for (const shard of kit.shards) shard.crash();
  const faults = [
    ...walkers.flatMap(({ client, closedWith }) => (closedWith ? `${client.me.name} closed with ${closedWith}` : [])),
    ...walkers.flatMap(({ client, drops }) => drops.map(({ code }) => `${client.me.name} dropped with ${code}`)),
    ...jumps(walkers),
    ...falseHides(walkers, GHOST_TICKS),
  ];
  return { faults, story: [], counts: { playerHandoffs: walkers.reduce((sum, { handoffs }) => sum + handoffs, 0) } };
}
