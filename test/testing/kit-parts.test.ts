import { expect, test } from "vitest";
import { Backend } from "../../src/testing/backend.js";
import { EventLoop } from "../../src/testing/event-loop.js";
import { Pipe } from "../../src/testing/pipe.js";
import { seededRandom } from "../../src/testing/seeded-random.js";
import { VirtualClock } from "../../src/testing/virtual-clock.js";

test("timers run by time and then by order, and a pipe keeps its order under jitter", async () => {
  const clock = new VirtualClock();
  const random = seededRandom(3);
  const timers = Array.from({ length: 2000 }, (_, index) => ({ index, ms: Math.floor(random() * 50) }));
  const pipe = new Pipe(clock, () => Math.floor(random() * 3) * 10);
  const [ran, delivered] = [[], []];
  for (const timer of timers) {
    clock.after(timer.ms, () => {
      ran.push(timer);
      pipe.send(() => delivered.push(timer));
    });
  }
  await clock.advance(100);
  expect(ran).toEqual(timers.toSorted((a, b) => a.ms - b.ms));
  expect(delivered).toEqual(ran);
});

function attached() {
  const clock = new VirtualClock();
  const loop = new EventLoop(clock, 0);
  const backend = new Backend(clock, { rttMs: 20, jitterMs: 0, lostMessages: 0 });
  return { clock, loop, backend, ...backend.attach(loop, seededRandom(1)) };
}

test("a paused process gets its timers and messages afterwards, and a dead one never", async () => {
  const { clock, loop, bus } = attached();
  const heard = [];
  bus.subscribe("news", (message) => heard.push(message));
  await clock.advance(50);
  loop.pause(1000);
  bus.publish("news", "message");
  loop.after(500, () => heard.push("timer"));
  await clock.advance(999);
  expect(heard).toEqual([]);
  await clock.advance(1);
  expect(heard).toEqual(["message", "timer"]);
  bus.publish("news", "last words");
  loop.dead = true;
  await clock.advance(100);
  expect(heard).toHaveLength(2);
});

test("an outage that swallows only the reply rejects a write that took effect", async () => {
  const { clock, backend, store } = attached();
  const joined = store.join("shard").catch(({ code }) => code);
  await clock.advance(15);
  backend.setOutage(5000);
  await clock.advance(3000);
  expect(await joined).toBe("store_unavailable");
  expect([...(await backend.store.leases()).keys()]).toEqual(["shard"]);
});
