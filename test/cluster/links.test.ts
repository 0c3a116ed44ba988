import fc from "fast-check";
import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";
import { Peer } from "../../src/cluster/peers/peer.js";
import type { ShardCard } from "../../src/cluster/peers/shard-card.js";
import type { Bus } from "../../src/persistence/contract/store.js";
import { seededRandom } from "../../src/testing/seeded-random.js";
import { borderland, upTo, watch } from "./borderland.js";

const MB = 1024 * 1024;
const busOf = (shard: unknown) => (shard as { boot: { access: { bus: Bus } } }).boot.access.bus;

/** Two ends of a link, with what is on its way to each, as in Redis's buffer for a subscriber. */
function link(card: Partial<ShardCard>) {
  const clock = { time: 0, now: () => clock.time, after: () => () => {} };
  const ends = [0, 1].map((index) => {
    const bus = { publish: (_: string, text: string) => void ends[1 - index].buffer.push(text) } as Bus;
    const peer = new Peer(`${1 - index}`, card as ShardCard, `${index}`, bus, clock, { size: 1 });
    return { peer, buffer: [] as string[], heard: [] as unknown[] };
  });
  async function turn(arrives: (text: string) => boolean = () => true) {
    clock.time += 100;
    for (const { peer, buffer, heard } of ends) {
      for (const text of buffer.splice(0).filter(arrives))
        for (const [, body] of peer.open(JSON.parse(text), text.length)) heard.push(body);
      if (clock.time % 500 === 0) peer.beat();
    }
    await Promise.resolve();
  }
  return { from: ends[0], to: ends[1], turn, buffered: () => ends[1].buffer.join("").length };
}

test("messages of any size arrive once and in order through loss, with at most a window in flight", async () => {
  const sizes = fc.array(fc.oneof(fc.nat(100), fc.nat(100_000), fc.nat(1_500_000)), { maxLength: 8 });
  const property = fc.asyncProperty(sizes, fc.nat(), async (lengths, seed) => {
    const random = seededRandom(seed);
    const { from, to, turn, buffered } = link({ build: 0 });
    const sent = lengths.map((length, index) => ({ character: `${index}${'"😀a'.repeat(length / 4)}` }));
    for (const body of sent) from.peer.send("mail", body);
    for (let turns = 0; turns < 2000 && (to.heard.length < sent.length || from.peer.queued > 0); turns++) {
      await turn(() => random() > 0.3);
      expect(buffered()).toBeLessThan(2.2 * MB);
    }
    expect(JSON.stringify(to.heard) === JSON.stringify(sent)).toBe(true);
    expect(from.peer.queued).toBe(0);
  });
  await fc.assert(property, { numRuns: 10, seed: 8 });
});

test("a shard of the first release gets a long message whole", async () => {
  const { from, to, buffered } = link({});
  for (const _ of upTo(3)) from.peer.send("mail", { character: "x".repeat(3 * MB) });
  await Promise.resolve();
  expect(JSON.parse(to.buffer[0]).messages.map(([kind]: string[]) => kind)).toEqual(["mail"]);
  expect(buffered()).toBeLessThan(3.1 * MB);
});

test("resends that keep being lost are a trickle", async () => {
  const { from, to, turn } = link({ build: 0 });
  for (const _ of upTo(400)) from.peer.send("mail", { character: "x".repeat(20_000) });
  let lost = 0;
  for (const _ of upTo(300))
    await turn(({ length }) => {
      if (length > 1000) lost += length;
      return length <= 1000;
    });
  expect(lost).toBeLessThan(10 * MB);
  for (const _ of upTo(30)) await turn();
  expect(to.heard).toHaveLength(400);
});

test("a town's ghosts reach a new shard a few megabytes a tick, and so does a change to them all", async () => {
  const stall = entity({ stock: t.string("", { max: 30_000 }).serverOnly() }, { sleeps: true });
  const game = defineGame({ entities: { player: entity({}), stall } });
  const kit = await testWorld(game, { backend: { rttMs: 10 } });
  const ids = upTo(600).map((index) => {
    const position = { x: index % 2 ? 5 : -5, z: index % 4 < 2 ? 5 : -5 };
    return kit.world.spawn("stall", { position, state: { stock: "a".repeat(20_000) } }).id;
  });
  const bus = busOf(kit.shards[0]);
  const { publish } = bus;
  const perTick = new Map<number, number>();
  bus.publish = (channel, text) => {
    const tick = Math.floor(kit.elapsed / 200);
    perTick.set(tick, (perTick.get(tick) ?? 0) + text.length);
    publish(channel, text);
  };
  await kit.addShard();
  const stocks = () => kit.shards.flatMap((shard) => ids.map((id) => shard.world().get(id, "stall")?.state.stock[0]));
  await kit.advance(4000);
  expect(new Set(stocks())).toEqual(new Set("a"));

  for (const shard of kit.shards) {
    for (const id of ids) {
      const found = shard.world().get(id, "stall");
      if (found && !found.isGhost) found.state.stock = "b".repeat(20_000);
    }
  }
  await kit.advance(2000);
  expect(new Set(stocks())).toEqual(new Set("b"));
  expect(Math.max(...perTick.values())).toBeLessThan(2.5 * MB);
  expect([...perTick.values()].reduce((sum, size) => sum + size)).toBeLessThan(20 * MB);
});

test("a link that stays broken is logged once at each end, and so is its mending", async () => {
  const kit = await borderland({ shards: 2 });
  await kit.enter("ada", 2, 2);
  const bus = busOf(kit.shards[0]);
  const { publish } = bus;
  const logged = () => kit.log.filter(({ message }) => message.startsWith("The link")).map(({ level }) => level);
  bus.publish = () => {};
  kit.shards[0].world().emit("news", { number: 1 }, {});
  await kit.advance(3000);
  expect(logged()).toEqual([]);
  for (const number of [2, 3]) kit.shards[0].world().emit("news", { number }, {});
  await kit.advance(20_000);
  expect(logged()).toEqual(["warn", "warn"]);
  expect(kit.log.filter(({ message }) => message.startsWith("Events for a zone"))).toHaveLength(1);
  bus.publish = publish;
  await kit.advance(3000);
  expect(logged()).toEqual(["warn", "warn", "info", "info"]);
});

test("30,000 events in one tick reach a player across a border in order, and hold up no tell", async () => {
  const kit = await borderland();
  const ada = await kit.enter("ada", 5, 5);
  const { news } = watch(ada);
  const world = kit.worldOf(await kit.place("wolf", -5, 5));
  for (const number of upTo(30_000)) world.emit("news", { number }, { to: ada.me.id });
  expect(world.tell(ada.me.id, "note", { number: 7 })).toBe(true);
  await kit.step(10);
  expect(news.join()).toBe(upTo(30_000).join());
  expect([...kit.player(ada).state.heard]).toEqual([7]);
});

test("tells past the limit for one entity are refused and logged, until the others have run", async () => {
  let run = 0;
  const kit = await borderland({ logic: { messages: { note: () => void run++ } } });
  const [near, far] = [await kit.place("wolf", -5, 5), await kit.place("wolf", 5, 5)];
  const world = kit.worldOf(near);
  for (const target of [near, far]) {
    expect(upTo(10_005).filter((number) => !world.tell(target, "note", { number }))).toHaveLength(5);
    await kit.step(10);
    expect(world.tell(target, "note", { number: 0 })).toBe(true);
  }
  await kit.step(3);
  expect(run).toBe(20_002);
  expect(kit.log.filter(({ level }) => level === "warn").map(({ fields }) => fields)).toEqual(
    [near, far].map((target) => ({ target, message: "note", times: 5 })),
  );
});
