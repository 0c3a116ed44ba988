import { fileURLToPath } from "node:url";
import * as today from "ninegrid/client";
import { expect, onTestFinished, test } from "vitest";
import { jumps } from "../shard/scaling/audit.js";
import { Fleet } from "../shard/scaling/fleet.js";
import { Walker } from "../shard/scaling/walker.js";
import { forThisTest } from "../support/market-server.js";
import { hasProgram } from "../support/programs.js";
import { startRedis } from "../support/redis.js";
import { until } from "../support/until.js";
import { released, releasedFile } from "./release.js";

const GAME_FOLDER = fileURLToPath(new URL(".", import.meta.url));
const WALKERS = ["ada", "bob", "cy", "di", "eve", "fay"];
const ROOMERS = ["gus", "hal"];
const OFFLINE = "zed";
const START_GOLD = 1000;

/** Players, every second one on the released client, who pay and mail one another and note what was confirmed. */
class Market {
  clients = [];
  walkers = [];
  /** Drops, closes, and refusals that a rolling update gives no cause for. */
  faults = [];
  /** What each player's state must be, by name. */
  books = Object.fromEntries([...WALKERS, ...ROOMERS, OFFLINE].map((name) => [name, { gold: START_GOLD, gifts: 0 }]));
  paidAcross = 0;
  rounds = 0;

  async enter(url) {
    await (await today.connect(url, { name: OFFLINE })).close();
    for (const [index, name] of [...WALKERS, ...ROOMERS].entries()) {
      const { connect } = index % 2 ? released("ninegrid/client") : today;
      // Each walks over one of the four borders that meet at the origin.
      const along = index % 4 < 2 ? 10 : -10;
      const beat = index % 2 ? { across: "x", home: { x: 0, z: along } } : { across: "z", home: { x: along, z: 0 } };
      const client = await connect(url, { name, params: { x: `${beat.home.x}`, z: `${beat.home.z}` } });
      for (const event of ["drop", "close"])
        client.on(event, ({ code }) => this.faults.push(`${name}: ${event}, ${code}`));
      this.clients.push(client);
      if (WALKERS.includes(name)) this.walkers.push(new Walker(client, beat, () => 0.25));
      else await client.rooms.joinOrCreate("den", { zone: "arena" });
    }
  }

  get roomers() {
    return this.clients.slice(WALKERS.length);
  }

  get handoffs() {
    return this.walkers.reduce((sum, { handoffs }) => sum + handoffs, 0);
  }

  /** Trades until `work` is done. */
  async during(work) {
    let done = false;
    const working = work().finally(() => (done = true));
    const trade = async () => {
      while (!done) await this.round();
    };
    await Promise.all([working, trade()]);
  }

  /** One walker pays another, and so does a player in the room; the payees send mail. */
  async round() {
    const round = this.rounds++;
    const [payer, payee] = [round, round + 1].map((index) => this.clients[index % WALKERS.length]);
    const [gus, hal] = this.roomers;
    const names = Object.keys(this.books);
    await Promise.all([
      this.pay(payer, payee),
      this.pay(gus, hal),
      this.mail(payee, names[round % names.length]),
      this.mail(hal, payer.me.name),
      gus.rooms.setProperties({ round }),
    ]);
  }

  async pay(payer, payee, retries = 3) {
    try {
      const { crossed } = await payer.call("pay", { to: payee.me.id });
      this.books[payer.me.name].gold--;
      this.books[payee.me.name].gold++;
      if (crossed) this.paidAcross++;
    } catch (error) {
      // A shard that stops gives up the transactions that it was gathering. The books check that nothing was changed.
      if (error.code === "busy" && retries > 0) await this.pay(payer, payee, retries - 1);
      else this.faults.push(`${payer.me.name} could not pay: ${error.code}`);
    }
  }

  async mail(sender, name) {
    expect(await sender.call("mail", { to: `guest:${name}` })).toEqual({ sent: true });
    this.books[name].gifts++;
  }

  /** Resolves once players have walked and paid across a border between two shards. */
  async mingle() {
    const { handoffs, paidAcross } = this;
    await until(() => this.handoffs >= handoffs + WALKERS.length && this.paidAcross >= paidAcross + 3);
  }

  async expectAtLogin(url, name) {
    const client = await today.connect(url, { name });
    await until(() => expect(client.me.state).toMatchObject(this.books[name]), 15_000).finally(() => client.close());
  }

  /** Waits until all are on `shard` with the right state and view. Gives the ids and zones, which no update may change. */
  async expectWhole(shard) {
    const chests = (client) => [...client.entities.values()].filter(({ type }) => type === "chest");
    await until(() => {
      for (const client of this.clients) {
        const { name, state } = client.me;
        expect({ shard: client.shard, ...state }, name).toMatchObject({ shard, ...this.books[name] });
        expect(client.entities.size - chests(client).length).toBe(
          (client.rooms.current ? ROOMERS : WALKERS).length - 1,
        );
      }
      for (const { rooms } of this.roomers) expect(rooms.current.properties).toEqual({ round: this.rounds - 1 });
    }, 15_000);
    expect(this.faults).toEqual([]);
    expect(jumps(this.walkers)).toEqual([]);
    return this.clients.map((client) => [
      client.me.id,
      client.zone,
      ...chests(client)
        .map(({ id }) => id)
        .sort(),
    ]);
  }
}

test.skipIf(!hasProgram("redis-server"))("a world rolls from the released version to today's and back", async () => {
  const main = releasedFile("dist/cli/main.js");
  const fleet = new Fleet((await forThisTest(startRedis())).url, GAME_FOLDER);
  onTestFinished(() => fleet.close());
  const market = new Market();
  onTestFinished(() => Promise.allSettled(market.clients.map((client) => client.close())));

  await market.enter((await fleet.addFrom(main, "released"))[0]);
  await market.round();
  const before = await market.expectWhole("released");

  let url = "";
  for (const [leaving, coming, start] of [
    ["released", "today", () => fleet.add("today")],
    ["today", "released-again", () => fleet.addFrom(main, "released-again")],
  ]) {
    [url] = await start();
    await market.during(async () => {
      await market.mingle();
      expect(await fleet.stop("SIGTERM", leaving)).toEqual([0]);
    });
    expect(await market.expectWhole(coming)).toEqual(before);
    await market.expectAtLogin(url, OFFLINE);
  }

  await Promise.all(market.clients.map((client) => client.close()));
  for (const name of [...WALKERS, ...ROOMERS]) await market.expectAtLogin(url, name);
  expect(market.books[OFFLINE].gifts).toBeGreaterThan(0);
  expect(fleet.errors).toEqual([]);
});
