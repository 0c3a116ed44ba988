import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { withReplica } from "../replica.js";

const game = defineGame({ entities: { player: entity({}), dragon: entity({ due: t.f64() }, { persist: true }) } });
const AT = { x: 300, z: 300 };
/** The testing kit's clock starts at 2027-01-15 08:00:00 UTC. */
const HOUR = 3600;

async function lair(boss, options = {}) {
  const run = (world, { due }) => void world.spawn("dragon", { position: AT, state: { due } });
  const logic = { schedules: { boss: { at: AT, run, ...boss } } };
  const kit = await testWorld(game, { logic, backend: { rttMs: 4 }, ...options });
  const dues = async () =>
    [...(await kit.store.scan("entities")).values()]
      .map(({ value }) => Math.round(JSON.parse(value).state.due))
      .sort((a, b) => a - b);
  return Object.assign(kit, { dues, advanceTo: (seconds) => kit.advance(seconds * 1000 - kit.elapsed) });
}

test("a schedule runs once each time, on the shard that has its place, through drains and joins", async () => {
  const hosts = [];
  const run = (world, { due }) => hosts.push([due, world.zone, world.spawn("dragon", { position: AT })]);
  const kit = await lair({ everySeconds: 5, zone: "cave", run }, { shards: 4, config: { zones: { cave: {} } } });
  await kit.advanceTo(7);
  expect(hosts[0][2].isGhost).toBe(false);
  for (const shard of [...kit.shards]) {
    await Promise.all([shard.drain(), kit.addShard()]);
    await kit.advance(3000);
  }
  await kit.advanceTo(41);
  expect(hosts.map(([due, zone]) => `${zone} ${due}`)).toEqual(
    [5, 10, 15, 20, 25, 30, 35, 40].map((due) => `cave ${due}`),
  );
});

test("whenever its shard crashes, a run happens once", async () => {
  for (let ms = -4; ms <= 20; ms += 2) {
    const kit = await lair({ everySeconds: 20 });
    await kit.advanceTo(20 + ms / 1000);
    kit.shards[0].crash();
    await kit.addShard();
    await kit.advanceTo(41);
    expect(await kit.dues()).toEqual([20, 40]);
  }
});

test.each([false, true])("a failover that loses a run does not repeat it (then a drain: %s)", async (drains) => {
  const kit = await lair({ everySeconds: 20 }, { shards: 0 });
  const failOver = await withReplica(kit);
  const first = await kit.addShard();
  await kit.advanceTo(21);
  failOver(1500);
  if (drains) await Promise.all([kit.addShard(), kit.advance(700).then(() => first.drain())]);
  await kit.advanceTo(41);
  expect(await kit.dues()).toEqual([20, 40]);
});

test.each([{ everySeconds: 60 }, { cron: "* * * * *" }])("after a time with no shard, %o runs once", async (when) => {
  const kit = await lair(when);
  await kit.advanceTo(70);
  await kit.shards[0].drain();
  await kit.advanceTo(HOUR + 10);
  await kit.addShard();
  await kit.advanceTo(HOUR + 70);
  expect(await kit.dues()).toEqual([60, HOUR, HOUR + 60]);
});

test.each([
  [undefined, "0 9 * * *"],
  ["Asia/Tokyo", "0 18 * * *"],
  ["America/New_York", "0 4 * * FRI"],
])("cron goes by its timezone: %s", async (timezone, cron) => {
  const kit = await lair({ cron, timezone });
  await kit.advanceTo(2);
  await kit.shards[0].drain();
  await kit.advanceTo(HOUR - 10);
  await kit.addShard();
  await kit.advanceTo(HOUR - 1);
  expect(await kit.dues()).toEqual([]);
  await kit.advanceTo(HOUR + 1);
  expect(await kit.dues()).toEqual([HOUR]);
});

test.each([
  ["throws", (run) => run],
  ["is async and throws", (run) => async (world, info) => run(world, info)],
  ["returns a transact that throws", (run) => (world, info) => world.transact([], () => run(world, info))],
])("a run that %s is undone, logged and tried again", async (_, wrap) => {
  let tries = 0;
  const run = (world, { due }) => {
    world.spawn("dragon", { position: AT, state: { due } });
    if (++tries < 3) throw new Error("Not yet.");
  };
  const kit = await lair({ everySeconds: 20, run: wrap(run) }, { allowErrors: true });
  await kit.advanceTo(39);
  expect([await kit.dues(), tries, (await kit.store.scan("record-locks")).size]).toEqual([[20], 3, 0]);
  expect(kit.log.map(({ message }) => message)).toContain("The schedules.boss hook failed");
});

test("a schedule whose place is beyond the world's edge runs too", async () => {
  const kit = await lair({ everySeconds: 5, at: { x: 1e7, z: -1e7 } }, { shards: 2 });
  await kit.advanceTo(13);
  expect(await kit.dues()).toEqual([5, 10]);
});

test.each([
  [{}, "needs everySeconds or cron"],
  [{ everySeconds: 0 }, "boss.everySeconds"],
  [{ everySecond: 5 }, "everySecond"],
  [{ cron: "61 * * * *" }, "minute"],
  [{ cron: "* * * * *", timezone: "Mars/Olympus" }, "Mars/Olympus"],
  [{ everySeconds: 5, zone: "cave" }, "boss.zone"],
  [{ everySeconds: 5, run: undefined }, "boss.run"],
])("%o stops the start and names the cause", async (boss, cause) => {
  await expect(lair(boss)).rejects.toMatchObject({ code: "invalid_game", message: expect.stringContaining(cause) });
});
