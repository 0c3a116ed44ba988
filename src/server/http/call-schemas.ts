import type { CallEntry } from "../../game/catalog.js";
import { checkValue } from "../../game/check.js";
import type { Field, Fields } from "../../game/fields.js";
import { toJson } from "../../game/json.js";
import { refusalSchema } from "./asset-http.js";
import { CALLS_PATH, PARAMS_HEADER } from "./call-routes.js";

const text = { type: "string" };
const ACCOUNT_PARAMETERS = [
  { name: "name", in: "query", description: "A guest's name, in place of a token.", schema: text },
  { name: PARAMS_HEADER, in: "header", description: "For the authenticate hook, encoded like a query.", schema: text },
];

/** The OpenAPI paths of the game's calls. One route serves them all, because a name may be any text. */
export function describeCalls(calls: readonly CallEntry[]): Record<string, object> {
  return Object.fromEntries(
    calls.map((call) => [CALLS_PATH + encodeURIComponent(call.name), { post: operationOf(call) }]),
  );
}

function operationOf({ name, from, args, reply, errors }: CallEntry): object {
  const json = (schema: object): object => ({ "application/json": { schema } });
  const own = errors.length > 0 ? ` The game's own codes are: ${errors.join(", ")}.` : "";
  const refused = `Refused. With status 503, try again.${own}`;
  return {
    operationId: name,
    tags: ["calls"],
    ...(from === "backend"
      ? { summary: "A call from the game's backend", security: [{ adminToken: [] }] }
      : { summary: "A call from an account", security: [{ loginToken: [] }, {}], parameters: ACCOUNT_PARAMETERS }),
    requestBody: { content: json(objectSchema(args.byName, "given")) },
    responses: {
      200: { description: "The reply.", content: json(objectSchema(reply.byName, "whole")) },
      default: { description: refused, content: json(refusalSchema(refused)) },
    },
  };
}

/** What is given may leave a field to its default. */
type Form = "given" | "whole";

function objectSchema(fields: Fields, form: Form): object {
  const properties = Object.entries(fields).map(([name, field]) => {
    const initial = form === "given" && { default: JSON.parse(toJson(checkValue(field, field.initial, name))) };
    return [name, { ...schemaOf(field, form), ...initial }];
  });
  const required = form === "whole" && properties.length > 0 && { required: Object.keys(fields) };
  const closed = form === "given" && { additionalProperties: false };
  return { type: "object", properties: Object.fromEntries(properties), ...required, ...closed };
}

function schemaOf(field: Field, form: Form): object {
  return { ...valueSchema(field, form), ...(field.optional && { nullable: true }) };
}

function valueSchema({ kind, max, options, optional, children }: Field, form: Form): object {
  switch (kind) {
    case "f32":
    case "f64":
      return { type: "number", format: kind === "f32" ? "float" : "double" };
    case "bool":
      return { type: "boolean" };
    case "string":
      return { type: "string", maxLength: max, description: `At most ${max} bytes of UTF-8.` };
    case "enum":
      return { type: "string", enum: optional ? [...options, null] : options };
    case "ref":
      return { type: "integer", format: "int64", minimum: 0, maximum: Number.MAX_SAFE_INTEGER };
    case "vector":
    case "quaternion":
      return objectSchema(children, "whole");
    case "struct":
      return objectSchema(children, form);
    case "list":
      return { type: "array", items: schemaOf(children.item, form), maxItems: max };
    case "map":
      return { type: "object", additionalProperties: schemaOf(children.item, form), maxProperties: max };
    case "bytes":
      return { type: "string", format: "byte", description: `At most ${max} bytes, in base64.` };
    default: {
      const count = 2 ** Number(kind.slice(1));
      const minimum = kind.startsWith("u") ? 0 : -count / 2;
      return { type: "integer", minimum, maximum: minimum + count - 1 };
    }
  }
}
