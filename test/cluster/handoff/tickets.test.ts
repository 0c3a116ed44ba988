import type { TestShard } from "ninegrid/testing";
import { expect, test } from "vitest";
import { readFrame, type ServerFrame } from "../../../src/protocol/frame-reader.js";
import { writeRequest } from "../../../src/protocol/requests.js";
import { PROTOCOL_VERSION } from "../../../src/protocol/version.js";
import type { ShardProcess } from "../../../src/testing/test-shard.js";
import { borderland, type Game, type Kit } from "../borderland.js";

/** A socket without the SDK, which would take a ticket up at once. */
async function hello(kit: Kit, shard: TestShard<Game>, { name = "", session = "", ticket = "" }) {
  const frames: ServerFrame[] = [];
  const send = (bytes: Uint8Array) => void frames.push(readFrame(bytes));
  const socket = (shard as ShardProcess<Game>).listener?.accept({ address: "10.1.0.1", backlog: 0, send, close() {} });
  const params = { x: "-20", z: "100" };
  socket?.receive(
    writeRequest({ kind: "hello", protocol: PROTOCOL_VERSION, name, token: "", params, session, ticket }),
  );
  await kit.step(2);
  return {
    welcome: frames.find((frame) => frame.welcome)?.welcome,
    refusal: frames.find((frame) => frame.goodbye)?.goodbye?.error.code,
    tickets: () => frames.flatMap((frame) => frame.redirect?.ticket ?? []),
  };
}

async function offered() {
  const kit = await borderland();
  const [source, target] = [kit.hostOf(await kit.place("wolf", -9, 99)), kit.hostOf(await kit.place("wolf", 9, 99))];
  const ada = await hello(kit, source, { name: "ada" });
  const { entity = 0, session = "" } = ada.welcome ?? {};
  source.world().get(entity)?.teleport({ x: 20, z: 100 });
  await kit.until(() => ada.tickets().length > 0);
  return { kit, source, target, entity, session, ticket: ada.tickets()[0] };
}

test("a ticket works once", async () => {
  const { kit, target, entity, session, ticket } = await offered();
  expect((await hello(kit, target, { session, ticket })).welcome).toMatchObject({ entity, continued: true });
  expect((await hello(kit, target, { session, ticket })).refusal).toBe("invalid_ticket");
});

test("a ticket works for one player, on one shard, and a wrong try does not spend it", async () => {
  const { kit, source, target, entity, session, ticket } = await offered();
  const bob = await hello(kit, source, { name: "bob" });
  const [elsewhere] = kit.shards.filter((shard) => shard !== source && shard !== target);
  expect((await hello(kit, target, { session: bob.welcome?.session, ticket })).refusal).toBe("invalid_ticket");
  expect((await hello(kit, target, { ticket })).refusal).toBe("invalid_ticket");
  expect((await hello(kit, elsewhere, { session, ticket })).refusal).toBe("invalid_ticket");
  expect((await hello(kit, target, { session, ticket })).welcome?.entity).toBe(entity);
});

test("a ticket lapses after 5 s, and the player plays on where it was", async () => {
  const { kit, source, target, entity, session, ticket } = await offered();
  await kit.advance(5000);
  expect((await hello(kit, target, { session, ticket })).refusal).toBe("invalid_ticket");
  expect(kit.hostOf(entity)).toBe(source);
});

test("a client that ignores its tickets does not hold up a drain, and finds its player by resuming", async () => {
  const { kit, source, target, entity, session } = await offered();
  await source.drain();
  expect((await hello(kit, target, { session })).welcome).toMatchObject({ entity, continued: true });
});

test("a ticket that comes after a drain has moved its player resumes the session, and only that player's", async () => {
  const { kit, source, target, entity, session, ticket } = await offered();
  await source.drain();
  expect((await hello(kit, target, { ticket })).refusal).toBe("invalid_ticket");
  expect((await hello(kit, target, { session, ticket })).welcome).toMatchObject({ entity, continued: true });
});
