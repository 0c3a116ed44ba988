// npm run failovers -- [rounds] [replicas]: kills Sentinel's primary and the shard under load, and counts what is lost.
import { refreshDist } from "../../scripts/dist.mjs";
import { killUnderLoad, lostOf } from "../persistence/redis/failover-round.js";
import { startSentinel } from "../support/redis.js";

const [rounds = 20, replicas = 1] = process.argv.slice(2).map(Number);
if (!(rounds >= 1 && replicas <= 1)) throw new Error("Usage: npm run failovers -- [rounds] [0 | 1]");

refreshDist();
const group = await startSentinel();
try {
  const everyRound = [];
  for (let round = 1; round <= rounds; round++) {
    const lagging = round % 2 === 1;
    const writers = await killUnderLoad(group, replicas, round, lagging);
    everyRound.push(writers);
    console.log(`Round ${round}${lagging ? ", replica cut off" : ""}: ${await lostOf(group, writers)} lost`);
    await group.rejoin();
  }
  let lost = 0;
  for (const writers of everyRound) lost += await lostOf(group, writers);
  const confirmed = everyRound.flat().reduce((sum, writer) => sum + writer.confirmed, 0);
  console.log(
    `${rounds} failovers with durability.replicas ${replicas}: ${lost} of ${confirmed} confirmed writes lost.`,
  );
  process.exitCode = lost > 0 ? 1 : 0;
} finally {
  await group.stop();
}
// The killed shards' clients would go on trying to resume.
process.exit();
