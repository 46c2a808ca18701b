/**
 * From camelCase to the wire's names and back. Only the fields that a schema declares are renamed,
 * so users' own JSON and the keys of maps stay exactly as they are.
 */

import { ValidationError } from "./errors.js";
import { SHAPE_OF_KIND, SHAPES } from "./generated/shapes.js";
import type { Field } from "./shape-types.js";

export type Fields = Record<string, unknown>;

const MOST_NESTING = 200;
const indexes = new Map<string, Map<string, Field & { wire: string }>>();

export function isObject(value: unknown): value is Fields {
  return Object.prototype.toString.call(value) === "[object Object]";
}

function camel(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** A shape's fields by their names in camelCase. */
export function fieldsOf(shape: string): ReadonlyMap<string, Field & { wire: string }> {
  let index = indexes.get(shape);
  if (!index) {
    const fields = Object.entries(SHAPES[shape] ?? {});
    index = new Map(fields.map(([wire, field]) => [camel(wire), { ...field, wire }]));
    indexes.set(shape, index);
  }
  return index;
}

export function refuseUnknown(given: object, known: readonly string[], within = ""): void {
  const name = Object.keys(given).find((one) => !known.includes(one));
  if (name !== undefined) {
    const reason = `unknown field; the fields are: ${known.join(", ") || "none"}`;
    throw new ValidationError(reason, { field: within + name });
  }
}

/** Only the fields that were given are kept, so the defaults are the server's. */
export function toWire(shape: string, given: Fields, within = ""): Fields {
  const fields = fieldsOf(shape);
  refuseUnknown(given, [...fields.keys()], within);
  const sent: Fields = {};
  for (const [name, { wire, of }] of fields) {
    if (given[name] !== undefined) sent[wire] = written(of, given[name], within + name, 0);
  }
  return sent;
}

/** Refuses what `JSON.stringify` would silently turn into something else, such as NaN or a Map. */
function written(shape: string | undefined, value: unknown, field: string, depth: number): unknown {
  const refusal = (reason: string) => new ValidationError(reason, { field });
  if (depth > MOST_NESTING) throw refusal("is nested too deep, or contains itself");
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") {
    if (!Number.isFinite(value)) throw refusal("must be a finite number");
    return value;
  }
  if (Array.isArray(value)) {
    const place = (index: number) => (shape ? `${field}[${index}]` : field);
    return Array.from(value, (item, index) => written(shape, item, place(index), depth + 1));
  }
  const { toJSON } = Object(value) as { toJSON?: unknown };
  if (typeof toJSON === "function") {
    if (Number.isNaN(Object(value).getTime?.())) throw refusal("is an invalid Date");
    return written(shape, toJSON.call(value), field, depth + 1);
  }
  if (!isObject(value)) {
    throw refusal(`JSON has no ${Object.prototype.toString.call(value).slice(8, -1)}`);
  }
  if (shape) return toWire(shape, value, `${field}.`);
  const given = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(
    given.map(([key, item]) => [key, written(shape, item, field, depth + 1)]),
  );
}

/** A newer server's extra fields are dropped. `shown` gains the ids of the records in the reply. */
export function fromWire(shape: string, value: unknown, shown: string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => fromWire(shape, item, shown));
  if (!isObject(value)) return value;
  const fields = fieldsOf(shape);
  const result: Fields = {};
  for (const [name, { wire, of, isMap, isOfKind, otherwise }] of fields) {
    const one = wire in value ? value[wire] : structuredClone(otherwise);
    if (one === undefined) continue;
    if (isOfKind) result[name] = recordOf(value.kind, one);
    else if (!of) result[name] = one;
    else if (!isMap || !isObject(one)) result[name] = fromWire(of, one, shown);
    else {
      const entries = Object.entries(one).map(([key, item]) => [key, fromWire(of, item, shown)]);
      result[name] = Object.fromEntries(entries);
    }
  }
  if (fields.has("writtenBy")) shown.push(value.id as string);
  if (shape === "Context") for (const id of value.ids as string[]) shown.push(id);
  if (shape === "Evidence") result.changed = (value.changed as string[]).map(camel);
  return result;
}

/** Of a kind that this release does not know, only the outermost names can be told from data. */
function recordOf(kind: unknown, record: unknown): unknown {
  const shape = SHAPE_OF_KIND[String(kind)];
  if (shape) return fromWire(shape, record, []);
  if (!isObject(record)) return record;
  return Object.fromEntries(Object.entries(record).map(([name, one]) => [camel(name), one]));
}

/** The server's path to a field, such as `items[3].valid_from`, as the caller wrote it. */
export function fieldOf(shape: string | undefined, path: string): string {
  const [, wire = "", rest = ""] = /^(\w+)(.*)$/s.exec(path) ?? [];
  const field = shape === undefined ? undefined : fieldsOf(shape).get(camel(wire));
  if (!field) return path;
  return camel(wire) + rest.replace(/(?<=\.).*/s, (inner) => fieldOf(field.of, inner));
}
