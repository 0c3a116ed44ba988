import { expect, test } from "vitest";
import { borderland, type Kit, upTo, watch } from "../cluster/borderland.js";
import { churn } from "./scaling/churn.js";

/** Beside each border of the four quarters, on both sides of it. */
const POSTS = [-800, -200, 200, 800].flatMap((along) =>
  [-20, 20].flatMap((across) => [
    [along, across],
    [across, along],
  ]),
);

/** Stands a player and a moth at each post, and returns what has upset the players since. */
async function guardBorders(kit: Kit) {
  const players = await Promise.all(POSTS.map(([x, z], index) => kit.enter(`p${index}`, x, z)));
  await Promise.all(POSTS.map(([x, z]) => kit.place("moth", x, z)));
  await kit.advance(4000);
  const seen = players.map(watch);
  return () => seen.flatMap(({ upsets }) => upsets);
}

test.for([1, 2, 3])("nothing blinks when a shard drains while shard %i stands still", async (slow) => {
  for (const leaving of [0, 1, 2, 3].filter((index) => index !== slow)) {
    const kit = await borderland();
    const upsets = await guardBorders(kit);
    kit.shards[slow].pause(2400);
    await kit.shards[leaving].drain();
    await kit.advance(3000);
    expect(upsets()).toEqual([]);
  }
});

test("an entity stays in view when the last words of the shard that handed it on are lost", async () => {
  for (const steps of upTo(5)) {
    const kit = await borderland();
    const moth = await kit.place("moth", 20, 20);
    const viewers = [await kit.enter("ada", -20, 20), await kit.enter("bob", 20, -20), await kit.enter("cy", -20, -20)];
    const seen = viewers.map(watch);
    const drained = kit.hostOf(moth).drain();
    await kit.advance(steps * 40);
    kit.backend.lostMessages = 1;
    await kit.advance(2000);
    kit.backend.lostMessages = 0;
    await drained;
    await kit.advance(5000);
    expect(seen.flatMap(({ upsets }) => upsets)).toEqual([]);
  }
});

test("an entity stays in view when its new shard has not heard who is watching", async () => {
  for (const steps of upTo(5)) {
    const kit = await borderland({ shards: 2 });
    const [ada, moth] = [await kit.enter("ada", -500, 100), await kit.place("moth", -490, 100)];
    await kit.advance(4000 + steps * 100);
    const seen = watch(ada);
    kit.backend.lostMessages = 1;
    kit.stall(ada, 2500);
    for (const id of [ada.me.id, moth]) kit.worldOf(id).get(id)?.teleport({ x: 500, z: 100 });
    await kit.advance(1200);
    kit.backend.lostMessages = 0;
    await kit.advance(6000);
    expect(seen).toMatchObject({ upsets: [], shards: [expect.any(String), kit.hostOf(moth).name] });
  }
});

test.for(["despawns", "teleports away"])("what %s during a viewer's handoff is hidden within 1 s", async (how) => {
  for (const steps of upTo(12)) {
    const kit = await borderland({ network: { rttMs: 40 } });
    const ada = await kit.enter("ada", -1, -20);
    const moths = [await kit.place("moth", 20, -20), await kit.place("moth", 20, 20)];
    await kit.until(() => ada.entities.size === 2);
    kit.player(ada).teleport({ x: 5, z: -20 });
    await kit.advance(steps * 40);
    for (const id of moths) {
      if (how === "despawns") kit.worldOf(id).despawn(id);
      else kit.worldOf(id).get(id)?.teleport({ x: 900, z: 900 });
    }
    await kit.advance(1000);
    expect([...ada.entities.keys()]).toEqual([]);
  }
});

test("a plan that is drawn as a shard leaves does not start its regions afresh", async () => {
  let populated = 0;
  let whilePlanning = async () => {};
  const kit = await borderland({
    shards: 1,
    logic: { populate: () => void populated++ },
    wrapStore: (store) => ({
      ...store,
      async write(shard, sequence, batch) {
        if (JSON.stringify(batch).includes("plan-version")) await whilePlanning();
        return store.write(shard, sequence, batch);
      },
    }),
  });
  const before = populated;
  const planning = new Promise<() => void>((resolve) => {
    whilePlanning = () => new Promise((goOn) => resolve(goOn));
  });
  const second = await kit.addShard();
  const goOn = await kit.settle(planning);
  whilePlanning = async () => {};
  await second.drain();
  goOn();
  await kit.advance(3000);
  expect(populated).toBe(before);
});

test.for(upTo(4))("seed %i: nobody notices starved shards coming and going", async (seed) => {
  const { faults, counts } = await churn(seed);
  expect(faults).toEqual([]);
  expect(counts.playerHandoffs).toBeGreaterThan(40);
});
