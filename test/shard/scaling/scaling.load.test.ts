import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hasProgram } from "../../support/programs.js";
import { startCluster, startRedis } from "../../support/redis.js";
import { Crowd } from "./crowd.js";
import { Fleet } from "./fleet.js";
import { killOneOfThree, PLAYERS, scaleOutAndIn } from "./scenarios.js";

const CROSSINGS = 60;
const TOPOLOGIES = { "one Redis": startRedis, "Redis Cluster": startCluster };

describe.skipIf(!hasProgram("redis-server")).for(Object.entries(TOPOLOGIES))("1,000 players on %s", ([, start]) => {
  const crowd = new Crowd();
  let redis: { url: string; stop(): Promise<void> };
  let fleet: Fleet;

  beforeAll(async () => {
    redis = await start();
    fleet = new Fleet(redis.url);
  });

  afterAll(async () => {
    await crowd.leave();
    await fleet.close();
    await redis.stop();
  });

  test("cross borders and notice nothing while shards go 2, 4, 2", async () => {
    const { faults, exitCodes, gaps, hides } = await scaleOutAndIn(fleet, crowd, CROSSINGS);

    expect(faults).toEqual({ closes: [], drops: [], jumps: [], falseHides: [], views: [] });
    expect(exitCodes).toEqual([0, 0]);
    expect(gaps.length).toBeGreaterThan(PLAYERS);
    expect(hides).toBeGreaterThan(PLAYERS);
    expect(fleet.errors).toEqual([]);
  }, 240_000);

  test("come back by themselves, to where they had been, when one of 3 shards is killed", async () => {
    const { faults, returns } = await killOneOfThree(fleet, crowd, CROSSINGS);

    expect(faults).toEqual({ closes: [], bystandersDropped: 0, newIds: 0, views: [] });
    expect(returns.length).toBeGreaterThan(PLAYERS / 10);
    expect(returns.filter(({ onTrack }) => onTrack).length).toBeGreaterThan(returns.length / 2);
    expect(returns.filter(({ onTrack, inReach }) => !onTrack && !inReach)).toEqual([]);
    expect(fleet.errors).toEqual([]);
  }, 240_000);
});
