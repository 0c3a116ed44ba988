import { expect, test } from "vitest";
import { ARENA, arenaWorld, outcome } from "../arena.js";

test("mail that moves its reader to another zone of the same shard is delivered once", async () => {
  let delivered = 0;
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const tip = (world, self) => {
    delivered++;
    if (world.room) world.rooms.leave(self);
  };
  const { den, world, advance } = await arenaWorld({
    logic: { messages: { tip } },
    // The write that deletes the mail is slow, and reads are not.
    wrapStore: (store) => ({
      ...store,
      async write(...batch) {
        if (delivered > 0) await released;
        return store.write(...batch);
      },
    }),
  });
  const [ada] = await den(["ada"]);
  void world.send("ada", "tip", { gold: 1 });
  await advance(1000);
  release();
  await advance(1000);
  expect([ada.zone, delivered]).toEqual(["main", 1]);
});

test("a name that a room of another zone has is taken, so nobody is led into the wrong kind of room", async () => {
  const { den, joinAll, world, settle } = await arenaWorld();
  await den(["ada"]);
  const [bob] = await joinAll("bob");
  expect(await outcome(settle(world.rooms.joinOrCreate("den", { zone: "dungeon", party: ["bob"] })))).toBe(
    "room_exists",
  );
  await settle(world.rooms.create({ name: "vault", zone: "dungeon" }));
  expect(await outcome(bob.rooms.joinOrCreate("vault", ARENA))).toBe("room_exists");
});

test("room hooks that reject are logged by name, and end no process", async () => {
  const rejects = () => Promise.reject(new Error("oops"));
  const { den, log } = await arenaWorld({
    allowErrors: true,
    room: { create: rejects, mayChange: rejects, events: { emote: rejects } },
  });
  const [ada] = await den(["ada"]);
  expect(await outcome(ada.rooms.setProperties({ a: 1 }))).toBe("hook_failed");
  expect(await outcome(ada.rooms.raise("emote", { text: "hi" }))).toBe("hook_failed");
  for (const hook of ["create", "mayChange", "events.emote"])
    expect(JSON.stringify(log)).toContain(`The room.${hook} hook failed`);
});
