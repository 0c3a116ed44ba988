import { describe, expect, test } from "vitest";
import { codeOf, eventsOf, inView, marketWorld } from "../../support/market-world.js";

const fault = new Error("the password is swordfish");
const ways = {
  throws: () => {
    throw fault;
  },
  rejects: () => Promise.reject(fault),
};

describe.each(Object.keys(ways))("a hook that %s", (way) => {
  const fail = ways[way];
  async function start(logic, config = {}) {
    const kit = await marketWorld({ logic, config, allowErrors: true });
    const failures = () => kit.log.filter(({ fields }) => fields.err === fault).map(({ fields }) => fields.hook);
    return { kit, failures };
  }

  test("fails its one command, without telling the client why", async () => {
    const { kit, failures } = await start({ commands: { pay: fail } });
    const ada = await kit.join("ada");
    const [error, next] = await Promise.all([
      ada.call("pay", {}).catch((error) => error),
      ada.call("earn", { amount: 1 }),
    ]);
    expect(error.code).toBe("hook_failed");
    expect(error.message).not.toContain("swordfish");
    expect(next).toEqual({ gold: 101 });
    expect(failures()).toEqual(["commands.pay"]);
  });

  test("fails its one login, whose changes are undone", async () => {
    const news: boolean[] = [];
    const { kit, failures } = await start({
      join(_, player, { isNew, params }) {
        news.push(isNew);
        player.state.gold += 1;
        if (params.fail) return fail();
      },
    });
    const seen = eventsOf(await kit.join("bob"));
    expect(await codeOf(kit.join("ada", { params: { fail: "yes" } }))).toBe("hook_failed");
    await kit.step(2);
    expect([seen, failures()]).toEqual([[], ["join"]]);
    expect((await kit.join("ada")).me.state.gold).toBe(101);
    expect(news).toEqual([true, true, true]);
  });

  test("does not stop a logout from being stored", async () => {
    const { kit, failures } = await start({ leave: fail });
    const ada = await kit.join("ada");
    await ada.call("earn", { amount: 1 });
    await ada.close();
    expect(await kit.stored("ada")).toMatchObject({ heldBy: "", state: { gold: 101 } });
    expect(failures()).toEqual(["leave"]);
  });

  test("leaves the tick running, and is logged by name about once a second", async () => {
    const logic = { tick: fail, populate: fail, enterArea: fail, leaveArea: fail, messages: { gift: fail } };
    const areas = [{ name: "well", min: { x: 2, z: -1 }, max: { x: 4, z: 1 } }];
    const { kit, failures } = await start(logic, { areas });
    const [ada, bob] = [await kit.join("ada"), await kit.join("bob")];
    kit.world.tell(ada.me.id, "gift", {});
    ada.move({ x: 1, z: 0 });
    await kit.advance(4000);
    expect(bob.entities.get(ada.me.id).position.x).toBeGreaterThan(18);
    expect(new Set(failures())).toEqual(new Set(["populate", "tick", "messages.gift", "enterArea", "leaveArea"]));
    expect(failures().filter((hook) => hook === "tick").length).toBeLessThan(7);
  });

  test("does not stop an entity from being restored", async () => {
    const { kit, failures } = await start({ restored: fail });
    await kit.crashAndRestart();
    expect(inView(await kit.join("ada"))).toEqual(["rabbit", "wolf"]);
    expect(failures()).toEqual(["restored"]);
  });
});

test("a join hook that fails after a confirmed trade does not undo half of it", async () => {
  const { join, stored } = await marketWorld({
    allowErrors: true,
    logic: {
      async join(world, player) {
        const [host] = world.entities("player");
        if (!host) return;
        host.state.gold += 10;
        player.state.gold -= 10;
        await world.save(host, player);
        throw fault;
      },
    },
  });
  await join("bob");
  expect(await codeOf(join("ada"))).toBe("hook_failed");
  expect([(await stored("ada")).state.gold, (await stored("bob")).state.gold]).toEqual([90, 110]);
});

test("a join hook that never ends frees its place and its record", async () => {
  const { join, step } = await marketWorld({
    allowErrors: true,
    config: { limits: { players: 1 } },
    logic: { join: (_, __, { params }) => (params.hang ? new Promise(() => {}) : undefined) },
  });
  expect(await codeOf(join("ada", { params: { hang: "yes" } }))).toBe("login_timeout");
  await step();
  expect(await codeOf(join("ada"))).toBe("ok");
});
