// npm run simulate -- [count] [first seed] [weather | churn]: the cluster simulation, over many more seeds than CI runs.
import { addCounts, type Counts, simulate } from "../cluster/simulation/run.js";
import { churn } from "../shard/scaling/churn.js";

const [count = 10_000, first = 1] = process.argv.slice(2, 4).map(Number);
const kind = (["gentle", "harsh", "failover", "churn"] as const).find((name) => name === process.argv[4]);
if (!(count >= 1) || !Number.isInteger(first) || (process.argv[4] && !kind))
  throw new Error("Usage: npm run simulate -- [count] [first seed] [gentle | harsh | failover | churn]");

const total: Partial<Counts> = {};
let failed = 0;
for (let seed = first; seed < first + count; seed++) {
  const { faults, story, counts } = await (kind === "churn" ? churn(seed) : simulate(seed, { weather: kind }));
  addCounts(total, counts);
  if (faults.length > 0) {
    failed++;
    console.log(`Seed ${seed}:\n  ${[...faults.slice(0, 4), ...(count === 1 ? story : [])].join("\n  ")}`);
  }
  if ((seed - first + 1) % 500 === 0) console.log(`Up to seed ${seed}: ${failed} failed.`);
}
const seconds = (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
console.log(`${count} seeds from ${first}: ${failed} failed, in ${seconds.toFixed(0)} s of CPU.`);
console.log(JSON.stringify(total));
process.exitCode = failed > 0 ? 1 : 0;
