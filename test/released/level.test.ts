import { connect } from "ninegrid/client";
import { serve } from "ninegrid/server";
import { expect, onTestFinished, test } from "vitest";
import { houseFile } from "../movement/level/house.js";
import { scratchFolder } from "../support/cli.js";
import { until } from "../support/until.js";
import { game } from "./game.js";
import { released } from "./release.js";

test.each(["the released", "today's"])(
  "%s client walks up a level's stairs, and is held by its gate",
  async (which) => {
    const sdk = which === "the released" ? released("ninegrid/client") : { connect };
    const config = {
      level: { file: houseFile() },
      tickMs: 50,
      port: 0,
      dataDir: scratchFolder({}),
      logLevel: "silent",
    };
    const server = await serve(game, { config, logic: { join: (_, player) => player.teleport({ x: 0, z: 0 }) } });
    const client = await sdk.connect(server.url, { name: "ada" });
    onTestFinished(() => client.close().finally(() => server.close()));
    const drawn = () => client.sample().me.position;
    const player = server.world().get(client.me.id);

    player.maxSpeed = 2;
    client.move({ x: 1, z: 0 });
    await until(() => drawn() && player.position.y === 3);
    client.move({ x: 0, z: 0 });
    await until(() => expect([drawn().y, player.velocity.x]).toEqual([expect.closeTo(3), 0]));

    player.teleport({ x: -8, z: 0 });
    client.move({ x: -1, z: 0 });
    await until(() => drawn() && player.position.x < -9.09);
    const since = client.tick;
    // The released client knows no wall, so only the server's word on every tick keeps it near.
    await until(() => client.tick > since + 40 && drawn().x > -9.7);
    expect(player.position.x).toBeCloseTo(-9.1);
  },
);
