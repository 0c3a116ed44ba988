import { expect, test } from "vitest";
import { borderland, pace, upTo, watch } from "../borderland.js";

const flat = { terrain: { type: "flat" } };
const config = { zones: { cave: flat, arena: { ...flat, instanced: true, openToClients: true } } };

test.each([
  [1, 1],
  [4, 1],
  [4, 2],
  [4, 3],
])(
  "everyone hears each event once while they change shard, zone and room (%i shards, seed %i)",
  async (shards, seed) => {
    const kit = await borderland({
      shards,
      seed,
      config,
      backend: { rttMs: 30, jitterMs: 60 },
      network: { rttMs: 40 },
    });
    const [walker, caver, visitor, roomer] = await Promise.all(
      ["walker", "caver", "visitor", "roomer"].map((name) => kit.enter(name, -2, 20)),
    );
    await roomer.rooms.create({ name: "den", zone: "arena" });
    const seen = [walker, caver, visitor, roomer].map(watch);
    pace(walker);

    let done = false;
    let visits = 0;
    const visiting = (async () => {
      for (; !done; visits++) {
        await visitor.rooms.join("den");
        await visitor.rooms.leave();
      }
    })();
    const COUNT = 120;
    for (const number of upTo(COUNT)) {
      const from = number % 2 ? "main" : "cave";
      kit.shards[number % shards].world(from).emit("news", { number }, { everyone: true });
      if (number % 30 === 1) {
        const zone = caver.zone;
        kit.worldOf(caver.me.id, zone).transfer(caver.me.id, zone === "main" ? "cave" : "main", { x: -number, z: -20 });
      }
      await kit.advance(70);
    }
    done = true;
    await visiting;
    await kit.step(10);

    expect(visits).toBeGreaterThan(1);
    if (shards > 1) expect(seen[0].shards.length).toBeGreaterThan(2);
    for (const { news } of seen) expect(news.toSorted((a, b) => a - b)).toEqual(upTo(COUNT));
  },
);

test("a room can tell everyone, but for one player", async () => {
  const act = (world, me) => world.emit("news", { number: 1 }, { everyone: true, except: me });
  const kit = await borderland({ config, logic: { commands: { act } } });
  const clients = await Promise.all([-500, 500, 0].map((x) => kit.enter(`at ${x}`, x, 500)));
  const seen = clients.map(watch);
  await clients[2].rooms.create({ zone: "arena" });
  await clients[2].call("act");
  await kit.step(3);
  expect(seen.map(({ news }) => news)).toEqual([[1], [1], []]);
});

test.each([{ everyone: false }, { everyone: "yes" }, { everyone: true, group: "elves" }])(
  "the audience %j is refused",
  async (audience) => {
    const { world } = await borderland({ shards: 1 });
    expect(() => world.emit("news", {}, audience)).toThrow("{ everyone: true }");
  },
);
