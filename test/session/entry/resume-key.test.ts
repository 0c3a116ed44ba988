import { NinegridError } from "ninegrid";
import { expect, test } from "vitest";
import { readFrame } from "../../../src/protocol/frame-reader.js";
import { writeRequest } from "../../../src/protocol/requests.js";
import { eventsOf, marketWorld } from "../../support/market-world.js";

/** Ada plays on one of two shards, and her token has expired. */
async function expired(options = {}) {
  let valid = true;
  const authenticate = async () => {
    if (!valid) throw new NinegridError("unauthorized");
    return { account: "ada", character: "ada the 2nd 龍", name: "ada" };
  };
  const kit = await marketWorld({ shards: 2, authenticate, backend: { rttMs: 4 }, ...options });
  await kit.advance(3000);
  const ada = await kit.join("ada");
  await kit.advance(3000);
  valid = false;
  const session = () =>
    kit
      .frames(ada)
      .flatMap((frame) => readFrame(frame).welcome?.session ?? [])
      .at(-1);
  const home = () => kit.shards.find(({ name }) => name === ada.shard);

  /** How a shard answers a hello that has only this session to show. */
  async function answer(shard, session: string) {
    const frames = [];
    const connection = { address: "10.9.9.9", backlog: 0, send: (frame) => frames.push(readFrame(frame)), close() {} };
    const hello = { kind: "hello", protocol: 1, name: "", token: "", params: {}, ticket: "", session } as const;
    shard.listener.accept(connection).receive(writeRequest(hello));
    await kit.until(() => frames.length > 0);
    return frames[0].goodbye?.error.code ?? frames[0].redirect?.url ?? "welcome";
  }
  const answers = (session: string) => Promise.all(kit.shards.map((shard) => answer(shard, session)));
  return { ...kit, ada, session, home, answer, answers, renew: () => (valid = true), expire: () => (valid = false) };
}

test("another shard sends a live session to its own, but takes no new login", async () => {
  const { shards, home, session, answer, join } = await expired();
  const other = shards.find((shard) => shard !== home());
  expect(await answer(other, session())).toBe(home().url);
  await expect(join("ada")).rejects.toMatchObject({ code: "unauthorized" });
});

test("a session outlives one crash after another, and a drain while its client is away", async () => {
  const { ada, home, addShard, advance, until, drop } = await expired({ config: { session: { resumeSeconds: 30 } } });
  const events = eventsOf(ada);
  for (const end of ["crash", "crash", "drain", "crash"]) {
    const last = home();
    if (end === "drain") drop(ada, { ms: 5000 });
    await last[end]();
    await until(() => ada.connected && home() !== last);
    await addShard();
    await advance(5000);
  }
  expect(events.filter((event) => event.startsWith("close"))).toEqual([]);
  expect(await ada.call("earn", { amount: 1 })).toEqual({ gold: 101 });
  expect(ada.me.state.logins).toBe(1);
});

test("nothing in the record opens the session", async () => {
  const { store, session, answers } = await expired();
  const [{ value }] = await store.read("entities", ["player:ada the 2nd 龍"]);
  const [, secret, key] = session().split(" ");
  expect([value.includes(secret), value.includes(key)]).toEqual([false, false]);
  const { login, keyDigest } = JSON.parse(value).online;
  for (const guess of [login, `${login} x ${keyDigest} ada the 2nd 龍`, `${login} x ${key} bob`, `${login} x ${key}`]) {
    expect(await answers(guess)).toEqual(["unauthorized", "unauthorized"]);
  }
});

test.each(["logout", "kick", "absence", "newer login"])("a session that has ended by %s is no way in", async (end) => {
  const { ada, home, session, answers, drop, advance, join, renew, expire } = await expired();
  const old = session();
  if (end === "logout") await ada.close();
  if (end === "kick") home().world().kick(ada.me.id, "Out");
  if (end === "absence") drop(ada, { ms: 60_000 });
  if (end === "newer login") await (renew() && join("ada").then(expire));
  await advance(end === "absence" ? 16_000 : 500);
  expect(await answers(old)).toEqual(["unauthorized", "unauthorized"]);
});
