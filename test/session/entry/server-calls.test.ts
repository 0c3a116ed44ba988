import { defineGame, entity, t } from "ninegrid";
import { testWorld } from "ninegrid/testing";
import { expect, test } from "vitest";

const game = defineGame({
  entities: { player: entity({}), chest: entity({}, { persist: true }) },
  records: { tally: { count: t.u32() } },
  calls: {
    count: { from: "backend", reply: { count: t.u32() } },
    whoami: { from: "account", reply: { account: t.string() } },
    slow: { from: "account", perSecond: 1, reply: { chest: t.ref() } },
  },
});

/** `slow` waits until the test opens the gate. */
async function start(options = {}) {
  const gate = { entered: 0, open: () => {} };
  const opened = new Promise((resolve) => (gate.open = resolve));
  const calls = {
    count: (world) => world.records.update("tally", "all", (tally) => void tally.count++),
    whoami: (_world, _args, caller) => caller,
    async slow(world) {
      gate.entered++;
      await opened;
      return { chest: world.spawn("chest", { position: { x: 5, z: 5 } }).id };
    },
  };
  return Object.assign(await testWorld(game, { logic: { calls }, backend: { rttMs: 4 }, ...options }), { gate });
}

const codeOf = (call) =>
  call.then(
    () => "ok",
    ({ code }) => code,
  );
const passed = async (count, call) =>
  (await Promise.all(Array.from({ length: count }, (_, index) => codeOf(call(index))))).filter((code) => code === "ok")
    .length;

test("any shard takes a call, with the same checks as over HTTP", async () => {
  const { shards, callServer } = await start({ shards: 3, config: { admin: { token: "shop" } } });
  const replies = await Promise.all(shards.map((via) => callServer("count", {}, { token: "shop", via })));
  expect(replies.map(({ count }) => count).sort()).toEqual([1, 2, 3]);
  expect(await callServer("whoami", {}, { name: "ada" })).toEqual({ account: "guest:ada" });
  expect(await codeOf(callServer("count"))).toBe("unauthorized");
  expect(await codeOf(callServer("count", {}, { name: "ada" }))).toBe("forbidden");
  expect(await codeOf(callServer("whoami"))).toBe("unauthorized");
  expect(await codeOf(callServer("whoami", {}, { token: "wrong" }))).toBe("unauthorized");
  expect(await codeOf(callServer("count", { a: 1 }, { token: "shop" }))).toBe("invalid_value");
  expect(await codeOf(callServer("count", { a: "x".repeat(70_000) }, { token: "shop" }))).toBe("frame_too_large");
});

test("an account, an address and the backend each have a rate, and use up nobody else's", async () => {
  const { callServer, advance } = await start({ config: { limits: { callsPerSecond: 2, backendCallsPerSecond: 5 } } });
  expect(await passed(10, () => callServer("whoami", {}, { name: "ada" }))).toBe(4);
  expect(await passed(50, (index) => callServer("whoami", {}, { name: `guest ${index}` }))).toBe(30);
  expect(await passed(20, () => callServer("count"))).toBe(10);
  await advance(1000);
  expect(await passed(10, () => callServer("whoami", {}, { name: "ada" }))).toBe(2);
});

test("a limit outlasts a crowd of other accounts", async () => {
  const { callServer, gate } = await start({ config: { limits: { callsPerSecond: 1000 } } });
  gate.open();
  await callServer("slow", {}, { name: "ada" });
  expect(await passed(1100, (index) => callServer("whoami", {}, { name: `guest ${index}` }))).toBe(1100);
  expect(await codeOf(callServer("slow", {}, { name: "ada" }))).toBe("rate_limited");
});

test("a draining shard lets a running call end, and hands over what it made", async () => {
  const { shards, callServer, until, advance, gate } = await start({ shards: 2 });
  const [leaving, heir] = shards;
  const running = callServer("slow", {}, { name: "ada", via: leaving });
  await until(() => gate.entered);
  const drained = leaving.drain();
  await advance(5000);
  expect(await codeOf(callServer("whoami", {}, { name: "bob", via: leaving }))).toBe("shutting_down");
  gate.open();
  const [{ chest }] = await Promise.all([running, drained]);
  expect(heir.world().get(chest)).toMatchObject({ isGhost: false });
});

test("a call that never ends has an unknown outcome, and does not hold up a drain for good", async () => {
  const kit = await start();
  const running = codeOf(kit.callServer("slow", {}, { name: "ada" }));
  await kit.until(() => kit.gate.entered);
  await kit.shards[0].drain();
  expect(await running).toBe("outcome_unknown");
  expect(kit.elapsed).toBeLessThan(18_000);
});

test("a call is lost with its shard, and a revoked shard does not leave its caller waiting", async () => {
  const { shards, callServer, until, advance, gate } = await start({ shards: 3, allowErrors: true });
  const running = [0, 1].map((index) => codeOf(callServer("slow", {}, { name: "ada", via: shards[index] })));
  await until(() => gate.entered === 2);
  shards[0].crash();
  shards[1].pause(8000);
  await advance(9000);
  expect(await Promise.race([Promise.all(running), advance(0)])).toEqual(["connection_lost", "outcome_unknown"]);
});

test("a handler's fault is logged under the call's name", async () => {
  const count = () => {
    throw new Error("oops");
  };
  const { callServer, log } = await start({ logic: { calls: { count } }, allowErrors: true });
  expect(await codeOf(callServer("count"))).toBe("hook_failed");
  expect(log.at(-1)).toMatchObject({ level: "error", fields: { hook: "calls.count", err: { message: "oops" } } });
});

test("a slip in a call's declaration or handler is named at the start", async () => {
  const declare = (calls) => () => defineGame({ entities: { player: entity({}) }, calls });
  expect(declare({ buy: {} })).toThrow('calls.buy.from must be "backend" or "account"');
  expect(declare({ buy: { from: "account", arg: {} } })).toThrow('calls.buy has the unknown key "arg"');
  expect(declare({ buy: { from: "account", args: { price: 5 } } })).toThrow("calls.buy.args.price must be a field");
  expect(declare({ "..": { from: "account" } })).toThrow("which a URL cannot hold");
  await expect(start({ logic: { calls: { cuont() {} } } })).rejects.toThrow("logic.calls.cuont is unknown");
  await expect(start({ logic: { calls: { count: 1 } } })).rejects.toThrow("logic.calls.count must be a function");
});
