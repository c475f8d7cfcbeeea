// Lenient accessors for JSON that another program wrote. Transcripts use these instead of a schema, because one invalid
// field must not discard the rest of its row, and because they run on gigabytes of rows.

export type JsonObject = Record<string, unknown>;

const EMPTY_OBJECT: JsonObject = Object.freeze({});

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function toObject(value: unknown): JsonObject {
  return isObject(value) ? value : EMPTY_OBJECT;
}

export function toArray(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Returns `value` if it is a string, otherwise "". */
export function toText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** Returns `value` if it is a positive finite number, otherwise 0. */
export function toCount(value: unknown): number {
  return typeof value === "number" && value > 0 && value < Infinity ? value : 0;
}

/** Parses each line of `stdout` as a JSON object, skipping lines that are not JSON. */
export function parseJsonLines(stdout: string): JsonObject[] {
  return stdout.split("\n").flatMap((line) => {
    try {
      return JSON.parse(line);
    } catch {
      return [];
    }
  }).map(toObject);
}
