import type { TestWorldOptions } from "ninegrid/testing";
import { expect, test } from "vitest";
import { borderland, type Game } from "../borderland.js";
import { withReplica } from "../replica.js";
import { sweep } from "../simulation/sweep.js";

async function replicated(options?: TestWorldOptions<Game>) {
  const kit = await borderland({ shards: 0, ...options });
  const failOver = await withReplica(kit);
  await Promise.all([kit.addShard(), kit.addShard()]);
  await kit.advance(2000);
  return { kit, failOver };
}

test("failovers that lose confirmed writes double and lose nothing while the shards stay up", async () => {
  expect((await sweep(1, 8, { weather: "failover" })).borderTrades).toBeGreaterThan(2);
});

test.each([
  [18, "an entity is spawned and despawned around a save that the store refuses"],
  [36, "an audit falls due just after another failover"],
  [134, "a shard is revoked before the store is mended"],
  [133, "an entity thaws after a refused handoff and is despawned before it is written again"],
  [190, "a logout is written again over the handoff that brings its player back"],
  [764, "a player whose first login was lost reaches another shard"],
  [596, "shards are slow to get back in touch after two failovers that another shard hardly noticed"],
  [958, "an entity arrives and is looted while an audit reads its record"],
  [9675, "a handoff loses its reply and is refused when it is sent again"],
])("seed %i, in which %s", (seed) => sweep(seed, 1, { weather: "failover" }));

test("an entity whose handoff a failover undoes at any step runs on exactly one shard", async () => {
  const { kit, failOver } = await replicated();
  const ids = [await kit.place("wolf", -10, 100), await kit.place("moth", -10, 100)];
  Object.assign(kit.backend, { rttMs: 20, jitterMs: 0 });
  for (let waitMs = 200, x = 10; waitMs < 320; waitMs += 10, x = -x) {
    await kit.advance(200 - (kit.elapsed % 200));
    for (const id of ids) kit.worldOf(id).get(id)?.teleport({ x, z: 100 });
    await kit.advance(waitMs);
    failOver(waitMs);
    await kit.advance(9000);
    expect(ids.map((id) => kit.worldOf(id).get(id)?.position.x)).toEqual([x, x]);
    expect((await kit.stored(`entity:${ids[0]}`)).owner).toContain(kit.hostOf(ids[0]).name);
  }
});

test("a despawn and a logout outlast a failover back to when another shard had the entity", async () => {
  const { kit, failOver } = await replicated();
  const [ada, id] = [await kit.enter("ada", -10, 100), await kit.place("wolf", -10, 100)];
  await kit.advance(2000);
  const before = kit.elapsed;
  for (const entity of [kit.player(ada), kit.wolf(id)]) entity.teleport({ x: 10, z: 100 });
  await kit.step(3);
  await kit.worldOf(id).transact([kit.player(ada), kit.wolf(id)], (player, wolf) => {
    player.state.gold = 50;
    kit.worldOf(id).despawn(wolf);
  });
  await ada.close();
  failOver(kit.elapsed - before);
  await kit.advance(10_000);
  expect([kit.hostsOf(id), await kit.stored(`entity:${id}`)]).toEqual([[], undefined]);
  expect((await kit.join("ada")).me.state.gold).toBe(50);
});

test("a second failover, just as the shards finish with the first, doubles nothing", async () => {
  const { kit, failOver } = await replicated();
  const id = await kit.place("wolf", -10, 100);
  for (let waitMs = 6000, x = 10; waitMs < 7500; waitMs += 250, x = -x) {
    failOver(1000);
    await kit.advance(waitMs - 600);
    kit.wolf(id).teleport({ x, z: 100 });
    await kit.advance(600);
    failOver(700);
    kit.outage(600);
    await kit.advance(12_000);
    expect(kit.wolf(id).position.x).toBe(x);
  }
});

test("an entity that arrives unannounced while a shard audits its records is not taken for lost", async () => {
  const restored: number[] = [];
  const { kit, failOver } = await replicated({ logic: { restored: (_, { id }) => void restored.push(id) } });
  const id = await kit.place("wolf", -10, 100);
  const origin = kit.hostOf(id);
  await kit.advance(2000);
  const { scan, write } = kit.store;
  let audited = false;
  // The other shard's audit reads its list just after the handoff has been stored.
  kit.store.scan = async (table) => {
    if (audited || !table.startsWith("holdings:") || table.includes(origin.name)) return scan(table);
    audited = true;
    kit.wolf(id).teleport({ x: 10, z: 100 });
    await new Promise<void>((resolve) => {
      kit.store.write = async (shard, sequence, batch) => {
        const result = await write(shard, sequence, batch);
        if (!batch.flat().some((step) => step.op === "put" && step.table === table)) return result;
        kit.backend.lostMessages = 1;
        resolve();
        return result;
      };
    });
    return scan(table);
  };
  failOver(1000);
  await kit.advance(12_000);
  expect([audited, restored, kit.hostOf(id) === origin]).toEqual([true, [], false]);
});

test("an entity that has arrived does not thaw too when a failover takes both its handoff and the reply", async () => {
  const { kit, failOver } = await replicated();
  const id = await kit.place("wolf", -10, 100);
  const origin = kit.hostOf(id);
  await kit.advance(2000);
  const before = kit.elapsed;
  const { write } = kit.store;
  kit.store.write = (shard, sequence, batch) => {
    if (batch.flat().some((step) => step.op === "put" && step.table.startsWith("inbox:"))) {
      kit.store.write = write;
      origin.outage(2000);
    }
    return write(shard, sequence, batch);
  };
  kit.wolf(id).teleport({ x: 10, z: 100 });
  await kit.advance(1000);
  const target = kit.hostOf(id);
  failOver(kit.elapsed - before);
  const hosts = new Set<string>();
  for (let tick = 0; tick < 1200; tick++) {
    await kit.advance(tick < 1100 ? 2 : 100);
    for (const { name } of kit.hostsOf(id)) hosts.add(name);
  }
  expect([target === origin, [...hosts]]).toEqual([false, [target.name]]);
  expect((await kit.stored(`entity:${id}`)).owner).toContain(target.name);
});

test("a despawn that is still unwritten when a failover undoes the entity's arrival holds", async () => {
  const { kit, failOver } = await replicated();
  const id = await kit.place("wolf", -10, 100);
  await kit.advance(2000);
  const before = kit.elapsed;
  kit.wolf(id).teleport({ x: 10, z: 100 });
  await kit.step(3);
  kit.worldOf(id).despawn(kit.wolf(id));
  failOver(kit.elapsed - before);
  await kit.advance(10_000);
  expect([kit.hostsOf(id), await kit.stored(`entity:${id}`)]).toEqual([[], undefined]);
});

test.each([0, 600])("a login %i ms after a failover starts from a lost logout on a slow shard", async (waitMs) => {
  const { kit, failOver } = await replicated();
  await (await kit.enter("ada", -10, 100)).close();
  await kit.advance(2000);
  const before = kit.elapsed;
  const ada = await kit.enter("ada", 10, 100);
  const slow = kit.hostOf(ada.me.id);
  kit.player(ada).state.gold = 50;
  await ada.close();
  slow.pause(1500);
  failOver(kit.elapsed - before);
  await kit.advance(waitMs);
  const again = await kit.join("ada", { via: kit.shards.find((shard) => shard !== slow) });
  await kit.advance(10_000);
  expect([again.connected, kit.player(again).state.gold]).toEqual([true, 50]);
});

test("a failover that a shard sees only in the leases gives a silent shard the time that an outage does", async () => {
  const { kit, failOver } = await replicated();
  const leases = [...(await kit.store.leases()).keys()];
  kit.shards[1].outage(3500);
  await kit.advance(600);
  failOver(1500);
  await kit.advance(10_000);
  expect([...(await kit.store.leases()).keys()]).toEqual(leases);
});
