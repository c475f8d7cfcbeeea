// Schemas that coerce hand-written values: "30" is 30, and "off" is false.
import * as v from "valibot";

const BOOLEAN_LITERALS = new Map([
  ...["true", "on", "yes", "1"].map((literal) => [literal, true] as const),
  ...["false", "off", "no", "0"].map((literal) => [literal, false] as const),
]);

export const BooleanSchema: v.GenericSchema<unknown, boolean> = v.pipe(
  v.unknown(),
  v.transform((value) =>
    typeof value === "object" ? value : BOOLEAN_LITERALS.get(String(value).trim().toLowerCase()) ?? value
  ),
  v.boolean("expected true or false"),
);

export function createNumberSchema(
  min: number,
  max: number,
  { isInteger = false } = {},
): v.GenericSchema<unknown, number> {
  const message = `expected a ${isInteger ? "whole " : ""}number from ${min}${max < Infinity ? ` to ${max}` : " up"}`;
  return v.pipe(
    v.unknown(),
    v.transform((value) => typeof value === "string" && /^\s*\d+(\.\d+)?\s*$/.test(value) ? Number(value) : value),
    v.number(message),
    v.check((value) => value >= min && value <= max && (!isInteger || Number.isInteger(value)), message),
  );
}

export function createPatternSchema(pattern: RegExp, description: string): v.GenericSchema<unknown, string> {
  return v.pipe(v.string(`expected ${description}`), v.trim(), v.regex(pattern, `expected ${description}`));
}

export function createEnumSchema<const T extends string>(values: readonly T[]): v.GenericSchema<unknown, T> {
  const message = `expected one of ${values.join(", ")}`;
  return v.pipe(v.string(message), v.trim(), v.toLowerCase(), v.picklist(values, message));
}

/** A list of `item`. One item may be given without a list, and a missing list is empty. */
export function createListSchema<T>(item: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, T[]> {
  return v.pipe(v.unknown(), v.transform((value): unknown[] => [value ?? []].flat()), v.array(item));
}

/** Thrown when a file's content is invalid. */
export class InvalidDataError extends Error {}

/** Validates `data` against `schema`. Throws an error that names `source` and the first invalid field. */
export function parseWithSchema<S extends v.GenericSchema>(schema: S, data: unknown, source: string): v.InferOutput<S> {
  const result = v.safeParse(schema, data, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = v.getDotPath(issue);
  let reason = issue.expected === "never" ? "no such field" : issue.message;
  if (field && issue.received === "undefined") reason = "missing";
  throw new InvalidDataError(`Cannot use ${source}: ${field ? `${field}: ` : ""}${reason}`);
}
