import { Signal } from "../../base/signal.js";
import type { OwnedRecords } from "../../persistence/records/owned-records.js";
import type { Session } from "../../session/play/session.js";
import type { Sessions } from "../../session/play/sessions.js";
import type { LocalZones } from "../../session/ports/local-zones.js";
import type { Runtime } from "../../session/ports/runtime.js";
import { noticeOfLetter } from "../../zone/contract/notices.js";
import { asCluster, asSession, asTick, ZoneEntity } from "../../zone/entities/entity.js";
import { applySnapshot, atDestination, snapshotOf } from "../../zone/entities/snapshot.js";
import type { Destination } from "../../zone/entities/stored.js";
import { steeringOf } from "../../zone/simulate/steering.js";
import { zoneOf } from "../../zone/zone.js";
import type { Broadcasts } from "../game/broadcasts.js";
import type { Builds } from "../peers/builds.js";
import type { Peer } from "../peers/peer.js";
import type { Peers } from "../peers/peers.js";
import type { Borders } from "../regions/border.js";
import { type PackedEntity, type PackedSession, packUnderway, unpackUnderway } from "./packed-entity.js";
import type { Placement } from "./placement.js";

/** Ghosts near an arriving player may be a tick or two behind those that its last shard showed it. */
const SETTLING_TICKS = 2;

/** Turns a live entity, with its session, into plain data, and back. */
export class Packer {
  /** This shard has begun to run the entity, and no hook has seen it yet. */
  readonly unpacked = new Signal<[entity: ZoneEntity]>();

  constructor(
    private readonly runtime: Pick<Runtime, "id" | "catalog">,
    private readonly owned: Pick<OwnedRecords, "own">,
    private readonly peers: Pick<Peers, "has">,
    private readonly builds: Pick<Builds, "othersHave">,
    private readonly zones: LocalZones,
    private readonly borders: Borders,
    private readonly sessions: Sessions,
    private readonly broadcasts: Pick<Broadcasts, "marksOf" | "arrived">,
    private readonly placement: Pick<Placement, "review">,
  ) {}

  pack(entity: ZoneEntity, destination: Destination | undefined, to?: Peer): PackedEntity {
    const { id, catalog } = this.runtime;
    const snapshot = { ...snapshotOf(entity), hops: entity.hops + 1 };
    const live = this.sessions.byId.get(entity.id);
    const border = destination ? undefined : this.borders.get(entity.zone.name);
    const view = live && to && border?.views.heldBy(live.viewer, to.card.entityTypes);
    const session = live && { ...packSession(live), broadcasts: this.broadcasts.marksOf(live), view };
    if (!destination)
      return { snapshot, epoch: entity.epoch, underway: packUnderway(entity, catalog.input, id), session };
    const placed = atDestination(snapshot, destination);
    if (destination.kind === "room" && !zoneOf(entity).room) {
      const { zone, position, airborne, areas } = snapshot;
      placed.home = { zone, position, airborne, areas };
    }
    return { snapshot: placed, epoch: (entity.epoch + 1) & 0xff, from: entity.zone.name, session };
  }

  /** Makes this shard the one that runs the entity. A ghost of it is promoted in place. */
  unpack(packed: PackedEntity): ZoneEntity {
    const { catalog } = this.runtime;
    const { snapshot, underway, session, from = underway ? undefined : snapshot.arrivingFrom } = packed;
    const zone = this.zones.get(snapshot.zone) ?? this.zones.main;
    const isThere = zone.name === snapshot.zone || !this.builds.othersHave(snapshot.zone);
    const ghost = zone.entities.get(snapshot.id);
    const entity = ghost ?? new ZoneEntity(zone, catalog.entities.get(snapshot.type), snapshot.id, snapshot.name);
    if (ghost) this.borders.get(zone.name)?.ghosts.promote(ghost);
    applySnapshot(entity, snapshot);
    if (session) asSession(entity).account = session.online.account;
    asTick(entity).epoch = packed.epoch;
    const { x, y, z } = entity.body;
    if (!underway && (from || snapshot.arrivingFrom))
      zone.physics.place(entity.body, snapshot.airborne ? { x, y, z } : { x, z });
    else if (!underway) zone.physics.restore(entity.body);

    const { chunkSize } = zone.settings.aoi;
    const [chunkX, chunkZ] =
      underway?.chunk ?? [entity.body.x, entity.body.z].map((metres) => Math.floor(metres / chunkSize));
    if (ghost) {
      zone.grid.adopt(entity, chunkX, chunkZ);
      zone.roster.review(entity);
      zone.timers.review(entity);
    } else zone.add(entity, { x: chunkX, z: chunkZ });
    if (underway) unpackUnderway(entity, underway, catalog.input, this.peers);
    if (!isThere)
      asCluster(entity).destination = {
        zone: snapshot.zone,
        position: { x, y: snapshot.airborne ? y : undefined, z },
        kind: "transfer",
      };
    if (entity.persistent) this.owned.own(entity, true, session?.online);
    if (session) this.unpackSession(entity, session);
    this.placement.review(entity);
    this.unpacked.emit(entity);
    if (from && isThere) zone.hooks.transferred(entity, from);
    return entity;
  }

  private unpackSession(entity: ZoneEntity, packed: PackedSession): void {
    const session = this.sessions.open(entity, packed.online, packed.token);
    if (packed.calls) session.calls.recall(packed.calls);
    session.inputSequence = packed.inputSequence ?? 0;
    if (entity.steering?.sequence === 0 && steeringOf(entity)?.queue.length === 0)
      entity.steering.sequence = session.inputSequence;
    session.viewer.completeAt = entity.zone.tick + SETTLING_TICKS + 1;
    if (packed.view) this.borders.get(entity.zone.name)?.views.expect(session.viewer, packed.view);
    for (const letter of packed.events ?? []) {
      const notice = noticeOfLetter(this.runtime.catalog, letter);
      if (notice) session.viewer.notify(notice);
    }
    if (packed.broadcasts) this.broadcasts.arrived(session, packed.broadcasts);
    session.awaitReturn(packed.awayUntil);
    this.sessions.entered.emit(session);
  }
}

function packSession({ online, token, calls, inputSequence, viewer, awayUntil }: Session): PackedSession {
  const events = viewer.notices.flatMap((notice) => notice.letter ?? []);
  return { online, token, calls: calls.remember(), inputSequence, events, awayUntil };
}
