import type { Catalog } from "../../game/catalog.js";
import type { NinegridError } from "../../game/errors.js";
import { fromStored } from "../../game/from-stored.js";
import { refsOf } from "../../game/refs.js";
import type { Shape } from "../../game/shape.js";
import { ByteWriter } from "../../protocol/bytes.js";
import { FAILURE_TAG, FIRST_EVENT_TAG, REPLY_TAG } from "../../protocol/tags.js";
import { writeValues } from "../../protocol/values.js";
import type { Letter } from "./letter.js";

const LONGEST_MESSAGE = 500;
const out = new ByteWriter();

/** An entry of a frame's `notices`. */
export interface Notice {
  bytes: Uint8Array;
  /** An event in the form in which it can follow a player to another shard. A reply has none. */
  letter?: Letter;
  /** The entities that it speaks of, whose shows must not be put off past it. */
  about?: readonly number[];
}

export type EventNotice = Required<Notice>;

export function eventNotice(catalog: Catalog, name: string, args: unknown): EventNotice {
  return encodeEvent(catalog, name, catalog.events.get(name).shape.check(args));
}

/** Undefined for an event that only the sender's build declares. */
export function noticeOfLetter(catalog: Catalog, { name, args }: Letter): EventNotice | undefined {
  const event = catalog.events.find(name);
  return event && encodeEvent(catalog, name, fromStored(event.shape, args).values);
}

function encodeEvent(catalog: Catalog, name: string, values: unknown[]): EventNotice {
  const { index, shape } = catalog.events.get(name);
  out.reset();
  out.varint(FIRST_EVENT_TAG + index);
  writeValues(out, shape, values);
  const letter: Letter = { kind: "event", name, args: shape.toStored(values), from: 0 };
  return { bytes: out.copy(), letter, about: refsOf(shape, values) };
}

export function replyBytes(call: number, shape: Shape, values: unknown[]): Uint8Array {
  out.reset();
  out.varint(REPLY_TAG);
  out.varint(call);
  writeValues(out, shape, values);
  return out.copy();
}

export function failureBytes(call: number, error: NinegridError<string>): Uint8Array {
  out.reset();
  out.varint(FAILURE_TAG);
  out.varint(call);
  out.string(error.code);
  out.string(error.message.slice(0, LONGEST_MESSAGE));
  return out.copy();
}
