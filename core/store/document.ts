import * as v from "valibot";
import { OWNER_ONLY_MODE, renamePath, statIfExists, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { readJsonc } from "../system/json_file.ts";
import { isObject, type JsonObject, toArray, toCount, toObject } from "../util/json.ts";
import { InvalidDataError, parseWithSchema } from "../util/schema.ts";
import { getErrorMessage, sanitizeLine } from "../util/text.ts";
import { getLockName, withLock } from "./lock.ts";
import { logFailure, tryOrLog } from "./log.ts";

/** Upgrades a document in place by one version. */
export type Migration = (data: JsonObject) => void;

/** The format of one type of stored document. docs/formats.md describes each. */
export interface DocumentFormat<T> {
  schema: v.GenericSchema<unknown, T>;
  /** The migration at index N upgrades version N + 1, so the current version is their count plus one. */
  migrations?: Migration[];
}

function getCurrentVersion({ migrations = [] }: DocumentFormat<unknown>): number {
  return migrations.length + 1;
}

/** Copies into `parsed` the fields of `stored` that its schema dropped, so that a rewrite preserves them. */
function restoreUnknownFields(parsed: unknown, stored: unknown): void {
  if (parsed === stored) return;
  if (Array.isArray(parsed)) parsed.forEach((item, index) => restoreUnknownFields(item, toArray(stored)[index]));
  else if (isObject(parsed)) {
    for (const [key, value] of Object.entries(toObject(stored))) {
      if (Object.hasOwn(parsed, key)) restoreUnknownFields(parsed[key], value);
      else if (key !== "__proto__") parsed[key] = value;
    }
  }
}

/** A file with no content. Debrief never writes one, so its data was lost. */
class EmptyDocumentError extends InvalidDataError {}

/** A document that a later release wrote. It must not be replaced. */
export class NewerVersionError extends Error {}

/** Returns whether `error`, thrown by `readDocument`, means that the content of the file is invalid. */
export function isCorruptionError(error: unknown): boolean {
  return error instanceof InvalidDataError || error instanceof SyntaxError;
}

/** Reads and migrates a stored document. Returns undefined if it is missing, and throws if its version is newer. */
export function readDocument<T>(path: string, format: DocumentFormat<T>): T | undefined {
  const data = readJsonc(path);
  if (data === undefined) {
    if (statIfExists(path)) throw new EmptyDocumentError(`Cannot use ${path}: expected JSON, got an empty file`);
    return undefined;
  }
  const version = toCount(toObject(data).version) || 1;
  const currentVersion = getCurrentVersion(format);
  if (version > currentVersion) {
    throw new NewerVersionError(
      `Cannot read ${path}: expected format version ${currentVersion} or lower, got ${version}; upgrade Debrief`,
    );
  }
  if (isObject(data)) {
    delete data.version;
    format.migrations?.slice(version - 1).forEach((migrate) => migrate(data));
  }
  const parsed = parseWithSchema(format.schema, data, path);
  restoreUnknownFields(parsed, data);
  return parsed;
}

/** Reads a document that can be rebuilt. A corrupt one is logged, renamed to `.damaged` and treated as missing. */
export function readOrQuarantine<T>(host: Host, path: string, format: DocumentFormat<T>): T | undefined {
  try {
    return readDocument(path, format);
  } catch (error) {
    if (!isCorruptionError(error)) throw error;
    tryOrLog(host, () => renamePath(path, `${path}.damaged`));
    logFailure(host, `${getErrorMessage(error)}. It was renamed to .damaged and will be rebuilt`);
    return undefined;
  }
}

export function serializeDocument<T extends object>(format: DocumentFormat<T>, data: T, indent?: number): string {
  return JSON.stringify({ version: getCurrentVersion(format), ...data }, null, indent) + "\n";
}

/** A small document that several processes modify. Its schema gives every field a default. */
export interface JsonDocument<T> {
  read(): T;
  /**
   * Applies `change`, which must take no lock, and saves durably. An unreadable file is never replaced. Unchanged data
   * is saved only with `forceWrite`.
   */
  update<R>(change: (data: T) => R, options?: { forceWrite?: boolean }): R;
}

const reportedEmptyPaths = new Set<string>();

export function openDocument<T extends object>(
  host: Host,
  path: string,
  format: DocumentFormat<T>,
): JsonDocument<T> {
  function read(): T {
    try {
      return readDocument(path, format) ?? v.parse(format.schema, {});
    } catch (error) {
      if (!(error instanceof EmptyDocumentError)) throw error;
      // An empty file holds nothing to protect, so it is reported and the next update replaces it.
      if (!reportedEmptyPaths.has(path)) {
        reportedEmptyPaths.add(path);
        logFailure(host, error);
        console.error(`debrief: ${sanitizeLine(error.message)}`);
      }
      return v.parse(format.schema, {});
    }
  }
  return {
    read,
    update: (change, { forceWrite } = {}) =>
      withLock(host, getLockName("document", path), () => {
        const data = read();
        const before = serializeDocument(format, data, 1);
        const result = change(data);
        const after = serializeDocument(format, data, 1);
        if (forceWrite || after !== before) writeFileDurably(path, after, OWNER_ONLY_MODE);
        return result;
      }),
  };
}
