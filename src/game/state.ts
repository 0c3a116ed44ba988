import type { ShapeField } from "./bare-shape.js";
import { checkValue, unknownField } from "./check.js";
import { proxyFor, type StateHolder } from "./proxies.js";
import type { Shape } from "./shape.js";

export type { StateHolder };

const HOLDER = Symbol("holder");

interface State extends Record<string, unknown> {
  readonly [HOLDER]: StateHolder;
}

interface Template {
  prototype: object;
  accessors: [name: string, descriptor: PropertyDescriptor][];
}

const templates = new WeakMap<Shape, Template>();

/** The live `entity.state`. Its accessors are its own, so it spreads and compares like a plain object. */
export function createState(shape: Shape, holder: StateHolder): Record<string, unknown> {
  let template = templates.get(shape);
  if (!template) {
    template = templateOf(shape);
    templates.set(shape, template);
  }
  const state: State = Object.create(template.prototype);
  Object.defineProperty(state, HOLDER, { value: holder });
  for (const [name, descriptor] of template.accessors) Object.defineProperty(state, name, descriptor);
  return state;
}

function templateOf(shape: Shape): Template {
  // Only a write to a key that the state lacks gets this far up the prototype chain, so fields never pay for the proxy.
  const guard = new Proxy(
    {},
    {
      set(_, key) {
        throw unknownField(shape.byName, key, shape.label);
      },
    },
  );
  const prototype = Object.create(guard, {
    [Symbol.for("nodejs.util.inspect.custom")]: {
      value(this: State) {
        return { ...this };
      },
    },
  });
  return { prototype, accessors: shape.fields.map((entry) => [entry.name, accessorOf(entry)]) };
}

function accessorOf({ index, field, path }: ShapeField): PropertyDescriptor {
  return {
    enumerable: true,
    get(this: State): unknown {
      const holder = this[HOLDER];
      const value = holder.values[index];
      return typeof value === "object" ? proxyFor(holder, index, field, value, path) : value;
    },
    set(this: State, value: unknown): void {
      const holder = this[HOLDER];
      holder.assertWritable();
      const checked = checkValue(field, value, path);
      if (checked === holder.values[index]) return;
      holder.willChange(index);
      holder.values[index] = checked;
    },
  };
}
