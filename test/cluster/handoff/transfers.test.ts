import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";

const game = defineGame({
  entities: { player: entity({ gold: t.u32(100) }), parrot: entity({}, { persist: true }) },
  commands: { sail: { args: { kicked: t.bool() } } },
});
const config = { zones: { island: {}, arena: { instanced: true, openToClients: true } } };

async function harbour(options = {}) {
  const arrivals = [];
  const logic = {
    join: (world, me, { isNew }) => void (isNew && world.spawn("parrot", { position: me.position, owner: me })),
    transferred: (world, { type }, { from }) =>
      void (world.zone === "island" && arrivals.push(`${type} from ${from.split("/")[0]}`)),
    commands: {
      sail: (world, me, { kicked }) =>
        world.transact([me], () => {
          me.state.gold -= 100;
          world.transfer(me, "island", { x: 5, z: 6 });
          if (kicked) world.kick(me, "Banished.");
        }),
    },
  };
  const kit = await testWorld(game, { logic, config, shards: 2, network: { rttMs: 100 }, ...options });
  const ada = await kit.join("ada");
  await kit.advance(2000);
  async function nextLogin() {
    await kit.advance(8000);
    const { zone, me } = await kit.join("ada");
    await kit.advance(1000);
    return [zone, me.position.x, me.position.z, me.state.gold];
  }
  return { kit, ada, arrivals, nextLogin };
}

test.each([
  ["logs out", false, "main"],
  ["is kicked", true, "main"],
  ["logs out", false, "arena"],
])("a player who pays for a trip and %s at once is there at the next login (%s, from %s)", async (_, kicked, from) => {
  const { ada, arrivals, nextLogin } = await harbour();
  if (from === "arena") await ada.rooms.create({ zone: "arena" });
  await Promise.allSettled([ada.call("sail", { kicked }), kicked || ada.close()]);
  expect(await nextLogin()).toEqual(["island", 5, 6, 0]);
  expect(arrivals.sort()).toEqual([`parrot from ${from}`, `player from ${from}`]);
});

test("whenever the shard crashes, the fare and the trip are kept or lost together", async () => {
  const outcomes = new Set();
  for (let ms = 0; ms < 600; ms += 40) {
    const { kit, ada, nextLogin } = await harbour({ backend: { rttMs: 4 } });
    const { shard } = ada;
    void ada.call("sail", {}).catch(() => {});
    await kit.advance(ms);
    kit.shards.find(({ name }) => name === shard).crash();
    const [zone, , , gold] = await nextLogin();
    outcomes.add(`${zone} ${gold}`);
  }
  expect([...outcomes].sort()).toEqual(["island 0", "main 100"]);
});

test("leaving or joining a room does not call off a trip", async () => {
  for (const ask of [(rooms) => rooms.leave(), (rooms) => rooms.create({ zone: "arena" })]) {
    const { kit, ada, arrivals } = await harbour();
    await ada.rooms.create({ zone: "arena" });
    await Promise.allSettled([ada.call("sail", {}), ask(ada.rooms)]);
    await kit.advance(2000);
    expect(arrivals).toContain("player from arena");
  }
});

test("a transfer within the zone calls off one that has not happened yet", async () => {
  const { kit, ada } = await harbour({ shards: 1 });
  kit.world.transfer(ada.me.id, "island", { x: 5, z: 6 });
  kit.world.transfer(ada.me.id, "main", { x: 7, z: 8 });
  await kit.advance(2000);
  expect([ada.zone, ada.me.position.x]).toEqual(["main", 7]);
});
