import { expect, test } from "vitest";
import { change, event, ME, replica, stage, transcript } from "../scripted-shard.js";

async function withWolves(...shows) {
  const scene = stage({ onHello: (peer) => peer.welcome({}, { shows }) });
  const client = await scene.connect();
  return { ...scene, client, peer: scene.peers[0], lines: transcript(client) };
}

test("a late listener is shown what is in view, and never the player", async () => {
  const { client, lines } = await withWolves(replica(2, { x: -3.5, state: { hp: 7 } }));
  expect(lines).toEqual(["show 2"]);
  expect(client.entities.get(2)).toMatchObject({ type: "wolf", position: { x: -3.5 }, state: { hp: 7 } });
  expect(client.me).toMatchObject({ id: ME, type: "player", animation: "idle", state: { hp: 100 } });
});

test("callbacks come as shows, changes, events, hides and tick, and each sees the whole tick", async () => {
  const [old, young] = [replica(2), replica(3)];
  const { client, peer, lines, advance } = await withWolves(old);
  client.on("show", ({ id }) => id === 3 && lines.push(`hp is ${client.entities.get(2).state.hp}`));
  client.onEvent("howl", ({ wolf }) => lines.push(`howl by ${client.entities.get(wolf).name}`));
  client.on("tick", () => lines.push("tick"));
  const changes = [change(old, { hp: 0 }), change(young, { hp: 1 })];
  peer.frame({ shows: [young], changes, notices: [event("howl", { wolf: 2 })], hides: [old] });
  await advance();
  expect(lines).toEqual(["show 2", "show 3", "hp is 0", "2.hp 30 to 0", "howl by entity 2", "hide 2", "tick"]);
});

test("a listener that throws is reported, and stops nothing", async () => {
  const { client, peer, advance } = await withWolves();
  client.on("show", () => {
    throw new Error("oops");
  });
  const lines = transcript(client);
  peer.frame({ shows: [replica(2), replica(3)] });
  await expect(advance()).rejects.toThrow("oops");
  expect(lines).toEqual(["show 2", "show 3"]);
  expect(client.connected).toBe(true);
});

test("positions are reckoned, and a move's 16 bits are widened far from the origin", async () => {
  const { client, peer, advance } = await withWolves(replica(2, { x: -3000, vx: -100, handle: 70_000 }));
  peer.frame({}, 50);
  await advance();
  expect(client.entities.get(2).position.x).toBe(-4000);
  peer.frame({ moves: [replica(2, { x: -4019.5, z: 2, vz: 1, tick: 51, handle: 70_000, yaw: -Math.PI / 2 })] }, 51);
  await advance();
  expect(client.entities.get(2)).toMatchObject({
    position: { x: -4019.5, z: 2 },
    velocity: { z: 1 },
    yaw: -Math.PI / 2,
  });
});

test("a fresh view spread over frames keeps objects, and reports only what differs", async () => {
  const { client, peer, lines, advance } = await withWolves(replica(2), replica(3), replica(4));
  const kept = client.entities.get(3);
  lines.length = 0;
  peer.frame({ fresh: true, partial: true, shows: [replica(ME), replica(2, { handle: 4 })] });
  await advance();
  expect(lines).toEqual([]);
  peer.frame({ shows: [replica(3, { handle: 2, state: { hp: 9 } }), replica(5, { handle: 3 })] });
  await advance();
  expect(lines).toEqual(["show 5", "3.hp 30 to 9", "hide 4"]);
  expect(client.entities.get(3)).toBe(kept);
});

test("another zone hides everything first, and a lower tick is applied", async () => {
  const { client, peer, lines, advance } = await withWolves(replica(2));
  await advance(4000);
  peer.welcome({ zone: "cave", continued: true }, { shows: [replica(9)], tick: 3 });
  await advance();
  expect(lines).toEqual(["show 2", "hide 2", "zone cave", "show 9"]);
  expect([client.zone, client.tick]).toEqual(["cave", 3]);
});

test("owner-only fields come and go with ownership, and so does the right to steer", async () => {
  const wolf = replica(2);
  const { client, peer, advance } = await withWolves(wolf);
  const entity = client.entities.get(2);
  peer.frame({ changes: [change(wolf, { owner: ME, loot: 4 })] });
  await advance();
  client.move({ x: 1, z: 0 }, { entity });
  expect(entity.state.loot).toBe(4);
  peer.frame({ changes: [change(wolf, { owner: 0 })] });
  await advance();
  expect(peer.of("input")).toMatchObject([{ entity: 2, x: 1 }]);
  expect(entity.state).not.toHaveProperty("loot");
  expect(() => client.move({ x: 1, z: 0 }, { entity })).toThrow(/does not own/);
});

test("a damaged frame closes the client with a code", async () => {
  const { peer, lines, advance } = await withWolves();
  peer.send(Uint8Array.of(200, 0, 0, 0, 1, 2, 3, 4));
  await advance();
  expect(lines).toEqual(["close malformed_frame"]);
});
