// npm run scaling [-- cluster]: times handoffs while shards come and go, and the recovery from a crash.
import { refreshDist } from "../../scripts/dist.mjs";
import { Crowd } from "../shard/scaling/crowd.js";
import { Fleet } from "../shard/scaling/fleet.js";
import { killOneOfThree, PLAYERS, scaleOutAndIn } from "../shard/scaling/scenarios.js";
import { startCluster, startRedis } from "../support/redis.js";

const CROSSINGS = 200;
const [topology = "single"] = process.argv.slice(2);
if (topology !== "single" && topology !== "cluster") throw new Error("Usage: npm run scaling -- [single|cluster]");

function spread(values: number[], digits = 0): string {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.ceil(share * sorted.length) - 1]?.toFixed(digits);
  return `median ${at(0.5)}, p99 ${at(0.99)}, most ${at(1)}`;
}

function report(faults: Record<string, string[] | number>): void {
  for (const [name, found] of Object.entries(faults)) {
    const [count, examples] = typeof found === "number" ? [found, []] : [found.length, found.slice(0, 3)];
    console.log(`  ${name}: ${count}`, ...examples);
    if (count > 0) process.exitCode = 1;
  }
}

refreshDist();
const redis = await (topology === "cluster" ? startCluster() : startRedis());
const fleet = new Fleet(redis.url);
const crowd = new Crowd();
try {
  const { gaps, hides, faults } = await scaleOutAndIn(fleet, crowd, CROSSINGS);
  console.log(`${PLAYERS} players on 2, 4, 2 shards: ${gaps.length} handoffs, ${hides} hides`);
  console.log(`  handoff gap in ticks: ${spread(gaps.map(({ ticks }) => ticks))}`);
  console.log(`  handoff gap in ms: ${spread(gaps.map(({ ms }) => ms))}`);
  report(faults);

  const { returns, faults: crashFaults } = await killOneOfThree(fleet, crowd, CROSSINGS);
  const of = (figure: "secondsAway" | "secondsBehind") => returns.map((player) => player[figure]);
  console.log(`SIGKILL of 1 of 3 shards, which had ${returns.length} players`);
  console.log(`  seconds until playing again: ${spread(of("secondsAway"), 1)}`);
  console.log(`  seconds behind: ${spread(of("secondsBehind"), 1)}`);
  console.log(`  restored to a position that the client had heard: ${returns.filter(({ onTrack }) => onTrack).length}`);
  report({ ...crashFaults, loggedErrors: fleet.errors });
} finally {
  await crowd.leave();
  await fleet.close();
  await redis.stop();
}
