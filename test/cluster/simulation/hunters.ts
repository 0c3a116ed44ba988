import type { AnyEntity, World } from "../../../src/zone/contract/api.js";
import type { Logic } from "../../../src/zone/contract/logic.js";
import type { Diary, Game } from "./game.js";

/** Each spawner's count. A boar is persistent, and a rat is not. */
const PACK = 3;
const HUNTERS = ["rat", "boar"] as const;
type Hunter = AnyEntity<Game, (typeof HUNTERS)[number]>;

const isHunter = (entity: { type: string }): entity is Hunter => HUNTERS.some((type) => type === entity.type);

/** Adds two spawners, whose creatures chase what they see or cross borders, and now and then die. */
export function withHunters(logic: Logic<Game>, diary: Diary): Logic<Game> {
  function send(world: World<Game>, hunter: Hunter) {
    const prey = world.random() < 0.5 ? world.nearest(hunter.position, 30, { except: hunter }) : undefined;
    hunter.state.version++;
    hunter.moveTo(prey ?? world.randomPoint({ x: 0, z: 0 }, 30) ?? hunter.position);
  }
  return {
    ...logic,
    populate(world, area, info) {
      logic.populate?.(world, area, info);
      const { x, z } = area.min;
      const type = z === 0 && HUNTERS[[-32, 0].indexOf(x)];
      const position = { x: x + 16, z: 2 };
      if (type) world.spawner(type, { type, position, radius: 8, count: PACK, respawnSeconds: 1 });
    },
    tick(world, dt) {
      logic.tick?.(world, dt);
      for (const hunter of diary.calm ? [] : HUNTERS.flatMap((type) => [...world.entities(type)])) {
        const chance = world.random();
        if (chance < 0.03) world.despawn(hunter);
        else if (chance < 0.1 || hunter.state.ended === hunter.state.version) send(world, hunter);
      }
    },
    arrived(_, hunter) {
      if (!isHunter(hunter)) return;
      const { ended, version } = hunter.state;
      if (ended === version) diary.faults.push(`goal: ${hunter.type} ${hunter.id} arrived twice`);
      hunter.state.ended = version;
      diary.arrivals++;
    },
  };
}

/** Never more than the count; and once things have `settled`, no fewer, and none whose goal has not ended. */
export function hunterFaults(live: { type: string }[], settled: boolean) {
  const hunters = live.filter(isHunter);
  const counts = HUNTERS.map((type) => [type, hunters.filter((hunter) => hunter.type === type).length] as const);
  const waiting = hunters.filter(({ state }) => settled && state.ended !== state.version);
  return [
    ...counts.flatMap(([type, count]) =>
      count > PACK || (settled && count < PACK) ? [`spawner: ${count} ${type}s`] : [],
    ),
    ...waiting.map(({ type, id }) => `goal: ${type} ${id} never arrived`),
  ];
}
