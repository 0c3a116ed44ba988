import { NinegridError } from "../../game/errors.js";
import type { Shape } from "../../game/shape.js";
import { ByteReader } from "../../protocol/bytes.js";
import { readValue, readValues } from "../../protocol/values.js";
import type { ZoneEntity } from "../../zone/entities/entity.js";
import { asSession } from "../../zone/entities/entity.js";
import { Steering, steeringOf } from "../../zone/simulate/steering.js";
import { zoneOf } from "../../zone/zone.js";
import type { RequestOf } from "../ports/client-socket.js";

const NO_FIELDS = Object.freeze({});

export function readAllValues(bytes: Uint8Array, shape: Shape): unknown[] {
  const reader = new ByteReader(bytes);
  const values = readValues(reader, shape);
  if (!reader.done) throw new NinegridError("malformed_frame", "There are bytes after the last value.");
  return values;
}

interface Controller {
  readonly entity: ZoneEntity;
  inputSequence: number;
}

/** Inputs, reports and writes of owner-writable fields. */
export function applyControl(session: Controller, request: RequestOf<"input" | "report" | "write">): void {
  const player = session.entity;
  const zone = zoneOf(player);
  const entity = request.entity === 0 ? player : zone.entities.get(request.entity);
  // Ownership may have changed while the message was on its way, so this is no fault of the client.
  if (!entity || entity.ownerId !== player.id || entity.isGhost) return;
  if (request.kind === "write") {
    write(entity, request);
    return;
  }
  if (request.sequence <= session.inputSequence) return;
  session.inputSequence = request.sequence;
  let steering = steeringOf(entity);
  if (!steering) {
    steering = asSession(entity).steering = new Steering(entity);
    steering.ackDue = true;
  }

  // A message of the wrong mode may be left over from the zone before.
  const { reports } = steering;
  if (request.kind === "report") reports?.accept(request);
  else if (!reports) {
    const shape = zone.host.catalog.input;
    const { sequence, time, x, z, yaw, jump, values } = request;
    const fields = shape.fields.length === 0 ? NO_FIELDS : shape.toObject(readAllValues(values, shape));
    const length = Math.max(1, Math.sqrt(x * x + z * z));
    // A direction that is a hair over 1 from rounding is left as the client predicted it; the step caps it too.
    const scale = length > 1.001 ? 1 / length : 1;
    steering.accept({ sequence, time, x: x * scale, z: z * scale, yaw, jump, fields }, zone.host.now());
  }
}

function write(entity: ZoneEntity, request: RequestOf<"write">): void {
  const declared = entity.kind.shape.fields[request.field];
  if (!declared?.field.writable || declared.field.scope === "server") {
    throw new NinegridError("not_owner", `Field ${request.field} of ${entity.type} is not writable by its owner.`);
  }
  entity.state[declared.name] = readValue(new ByteReader(request.value), declared.field);
}
