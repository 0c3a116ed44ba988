import { expect, test } from "vitest";
import { eventsOf, inView, marketWorld } from "../../support/market-world.js";

/** Ada stops reading for `ms`, while rabbits run, come and go, and news is sent on every tick. */
async function frozenFor(ms: number, newsBytes: number) {
  const kit = await marketWorld({ config: { aoi: { bytesPerSecond: 1_000_000 }, session: { resumeSeconds: 120 } } });
  const { world } = kit;
  const [ada, bob] = [await kit.join("ada"), await kit.join("bob")];
  const heard = { ada: 0, bob: 0, bobsTicks: 0, events: eventsOf(ada) };
  ada.onEvent("news", () => heard.ada++);
  bob.onEvent("news", () => heard.bob++);
  bob.on("tick", () => heard.bobsTicks++);
  const place = () => ({ x: world.random() * 60, z: world.random() * 60 });
  const spawn = (name) => world.spawn("rabbit", { name, position: place() });
  const rabbits = Array.from({ length: 300 }, (_, index) => spawn(`first ${index}`));
  const {
    sessions,
    sockets: { open },
  } = kit.shards[0].boot.shard.parts;
  const sockets = () => [...open].map(({ connection }) => connection);
  let mostQueued = 0;
  kit.stall(ada, ms);
  for (let tick = 0; tick < ms / 200; tick++) {
    world.despawn(rabbits[tick % 300]);
    rabbits[tick % 300] = spawn(`later ${tick}`);
    for (const rabbit of rabbits) rabbit.teleport(place());
    world.emit("news", { text: "x".repeat(newsBytes) });
    await kit.step();
    const notices = sessions.byId.get(ada.me.id).viewer.notices.reduce((sum, { bytes }) => sum + bytes.length, 0);
    mostQueued = Math.max(mostQueued, notices + Math.max(...sockets().map(({ backlog }) => backlog)));
  }
  expect([heard.bob, heard.bobsTicks]).toEqual([ms / 200, ms / 200]);
  await kit.advance(3000);
  expect(inView(ada).filter((name) => name !== "bob")).toEqual(inView(bob).filter((name) => name !== "ada"));
  for (const { id, position } of rabbits) expect(ada.entities.get(id).position.x).toBeCloseTo(position.x, 1);
  expect(ada.me.state.logins).toBe(1);
  return { ...heard, mostQueued };
}

test("a client that stops reading delays nobody, and then has the true view and every event", async () => {
  const { ada, events, mostQueued } = await frozenFor(20_000, 10);
  expect(mostQueued).toBeLessThan(80 * 1024);
  expect(ada).toBe(100);
  expect(events).not.toContain("drop");
});

test("one that falls too far behind costs bounded memory, and resumes with the true view", async () => {
  const { events, mostQueued } = await frozenFor(40_000, 4000);
  expect(mostQueued).toBeGreaterThan(256 * 1024);
  expect(mostQueued).toBeLessThan(340 * 1024);
  expect(events).toContain("resume");
});
