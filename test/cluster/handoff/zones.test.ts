import { expect, test } from "vitest";
import { borderland, upTo, watch } from "../borderland.js";

const portal = (zone: string, x: number) => ({
  name: "door",
  min: { x: x - 1, z: 95 },
  max: { x: x + 1, z: 105 },
  portal: { zone, position: { x: -x, z: 100 } },
});
const config = {
  areas: [portal("cave", 200)],
  zones: { cave: { tickMs: 100, terrain: { type: "generated" as const }, areas: [portal("main", -200)] } },
};

test.each([1, 4])("with %i shards, a portal leaves a player holding only the new zone", async (shards) => {
  const arrivals: string[] = [];
  const kit = await borderland({
    shards,
    config,
    network: { rttMs: 60 },
    logic: {
      transferred: (world, { type }, { from }) => void arrivals.push(`${type} ${from} ${world.zone}`),
      zones: {
        cave: {
          populate(world, { min }) {
            if (min.x === -512 && min.z === 0) world.spawn("moth", { name: "bat", position: { x: -210, z: 100 } });
          },
        },
      },
    },
  });
  const [ada, bob] = [await kit.enter("ada", 190, 100), await kit.enter("bob", 180, 100)];
  const pet = kit.worldOf(ada.me.id).spawn("wolf", { name: "rex", position: { x: 185, z: 100 }, owner: ada.me.id });
  const { id } = ada.me;
  ada.on("zone", () => ada.move({ x: 0, z: 0 }));
  ada.move({ x: 1, z: 0 });
  await kit.until(() => ada.zone === "cave");
  await kit.step(10);
  expect([ada.me.id, ada.map, ada.tickMs]).toEqual([id, "cave", 100]);
  expect([...ada.entities.values()].map(({ name }) => name).sort()).toEqual(["bat", "rex"]);
  expect(ada.me.position.y).toBeCloseTo(kit.worldOf(id, "cave").heightAt(ada.me.position.x, 100), 1);
  expect(bob.entities.size).toBe(0);
  expect(kit.running().flatMap((shard) => shard.world().get(id) ?? shard.world().get(pet.id) ?? [])).toEqual([]);
  expect(arrivals).toEqual(["player main cave", "wolf main cave"]);
  await ada.close();
  expect((await kit.join("ada")).zone).toBe("cave");
});

test("an NPC is transferred with its state, and comes back in its new zone after a crash", async () => {
  const kit = await borderland({ config });
  const id = await kit.place("wolf", -10, 100);
  kit.wolf(id).state.gold = 4;
  kit.worldOf(id).transfer(id, "cave", { x: 600, z: -600 });
  await kit.step(3);
  kit.hostOf(id, "cave").crash();
  await kit.advance(6000);
  expect(kit.wolf(id, "cave").state.gold).toBe(4);
  expect(kit.wolf(id, "cave").position).toMatchObject({ x: 600, z: -600 });
  expect(kit.running().flatMap((shard) => shard.world().get(id) ?? [])).toEqual([]);
});

test("each zone runs its own logic, and a group's events reach across zones", async () => {
  const ticked = new Set<string>();
  const kit = await borderland({
    config,
    logic: {
      tick: (world) => void ticked.add(`top ${world.zone}`),
      zones: {
        cave: { tick: (world) => void ticked.add(`own ${world.zone}`), commands: { count: () => ({ number: 99 }) } },
      },
    },
  });
  const ada = await kit.enter("ada", -600, 100);
  kit.player(ada).joinGroup("guild");
  const world = kit.worldOf(ada.me.id);
  expect(() => world.transfer(ada.me.id, "moon", { x: 0, z: 0 })).toThrow(
    'There is no zone "moon"; there are main, cave.',
  );
  world.transfer(ada.me.id, "cave", { x: 600, z: -600 });
  const seen = watch(ada);
  await kit.until(() => ada.zone === "cave");
  world.emit("news", { number: 1 });
  world.emit("news", { number: 2 }, { group: "guild" });
  await kit.step(2);
  expect(await ada.call("count", { number: 1 })).toEqual({ number: 99 });
  expect([seen.news, [...ticked].sort()]).toEqual([[2], ["own cave", "top main"]]);
});

test.each([1, 4])("with %i shards, a player who goes out and straight back is seen again", async (shards) => {
  const kit = await borderland({
    shards,
    config,
    logic: { zones: { cave: { transferred: (world, entity) => world.transfer(entity, "main", { x: -12, z: 100 }) } } },
  });
  const [ada, bob] = [await kit.enter("ada", -10, 100), await kit.enter("bob", 10, 100)];
  kit.worldOf(ada.me.id).transfer(ada.me.id, "cave", { x: -10, z: 100 });
  await kit.advance(6000);
  expect([ada.zone, ada.entities.has(bob.me.id), bob.entities.get(ada.me.id)?.position.x]).toEqual(["main", true, -12]);
});

test("calls that straddle a change of zone on one shard all run, in order", async () => {
  const act = async (world, me) => {
    world.transfer(me, "cave", { x: 0, z: 0 });
    await world.save(me);
  };
  const options = { network: { rttMs: 200 }, backend: { rttMs: 300 }, config: { zones: { cave: {} } } };
  const kit = await borderland({ shards: 1, logic: { commands: { act } }, ...options });
  const ada = await kit.enter("ada", 0, 0);
  const calls = [ada.call("act", {})];
  for (const number of upTo(12)) {
    calls.push(ada.call("count", { number }));
    await kit.advance(70);
  }
  await Promise.all(calls);
  expect([...kit.player(ada, "cave").state.heard]).toEqual(upTo(12));
});
