// A merge adds the documents of one project to those of another, which is idempotent, and commits with one write of the
// registry. Only then are the source documents deleted, so a merge that is killed at any point loses nothing.
import { dirname, join } from "@std/path";
import * as v from "valibot";
import { openDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import { migrateRulesV1 } from "../store/migrations.ts";
import { isPresent, listDirectory, removePath, writePrivateFile } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { createShortId } from "../util/hash.ts";
import { isObject, type JsonObject, toArray, toObject } from "../util/json.ts";
import { MISSING_FILE_ID } from "./identity.ts";
import {
  appendMove,
  ensureEntry,
  getMergeTarget,
  type Move,
  readRegistry,
  type Registry,
  updateRegistry,
} from "./registry_file.ts";

/** Returns the union of two JSON values. An array item is identified by its `id`, and `target` wins a conflict. */
export function mergeValues(target: unknown, source: unknown): unknown {
  if (Array.isArray(target) && Array.isArray(source)) {
    const getKey = (item: unknown): string => JSON.stringify(toObject(item).id ?? item);
    const keys = new Set(target.map(getKey));
    return [...target, ...source.filter((item) => !keys.has(getKey(item)))];
  }
  if (!isObject(target) || !isObject(source)) return target ?? source;
  const keys = new Set([...Object.keys(target), ...Object.keys(source)]);
  return Object.fromEntries([...keys].map((key) => [key, mergeValues(target[key], source[key])]));
}

/**
 * Returns the union of two lists of stored rules. Two versions of one id are combined if only their checks or evidence
 * differ. Otherwise a personal rule of `source` gets a new id; the id of a shared rule is fixed by its instruction file.
 */
export function mergeRules(target: JsonObject[], source: JsonObject[]): JsonObject[] {
  const getDefinition = ({ text, file, enabled = true, paths = [] }: JsonObject): string =>
    JSON.stringify([text, file, enabled, paths]);
  const rulesById = new Map(target.map((rule) => [rule.id, rule]));
  for (const rule of source) {
    const definition = getDefinition(rule);
    const existing = rulesById.get(rule.id);
    const isConflict = existing && getDefinition(existing) !== definition;
    if (isConflict && rule.file) continue;
    const id = isConflict ? createShortId("r", rule.id + definition) : rule.id;
    rulesById.set(id, toObject(mergeValues(rulesById.get(id), { ...rule, id })));
  }
  return [...rulesById.values()];
}

/** Adds the document `name` of the project `sourceId` to that of `targetId`. Throws if one is corrupt or too new. */
function mergeDocument(host: Host, name: string, sourceId: string, targetId: string): void {
  const getPath = (id: string): string => join(getDirectory(host, id), name);
  const hasRules = getPath(sourceId) === getStorePath(host, "projectRules", sourceId);
  const format = { schema: v.looseObject({}), migrations: hasRules ? [migrateRulesV1] : [] };
  const source = openDocument(host, getPath(sourceId), format).read();
  openDocument(host, getPath(targetId), format).update((target) => {
    const listRules = ({ rules }: JsonObject): JsonObject[] => toArray(rules).map(toObject);
    const overrides = hasRules ? { rules: mergeRules(listRules(target), listRules(source)) } : {};
    Object.assign(target, mergeValues(target, source), overrides);
  });
}

function getDirectory(host: Host, id: string): string {
  return dirname(getStorePath(host, "projectRoot", id));
}

/** Copies the documents of the project at `from` to that at `to`, and records the merge in `registry`. */
export function mergeEntries(host: Host, registry: Registry, move: Pick<Move, "kind" | "from" | "to">): void {
  const now = host.now();
  const target = getMergeTarget(registry, ensureEntry(registry, move.to, now));
  const source = ensureEntry(registry, move.from, now);
  for (const { name } of listDirectory(getDirectory(host, source.id)).filter(({ name }) => name.endsWith(".json"))) {
    writePrivateFile(getStorePath(host, "projectRoot", target.id), target.root);
    mergeDocument(host, name, source.id, target.id);
  }
  for (const entry of registry.projects) {
    if (entry === source || entry.mergedInto === source.id) entry.mergedInto = target.id;
  }
  appendMove(registry, { ...move, to: target.root, until: now }, now);
}

/** Deletes the documents of merged projects, including those of a merge that was killed after its commit. */
export function removeMergedDocuments(host: Host): void {
  for (const { id, mergedInto } of readRegistry(host).projects) if (mergedInto) removePath(getDirectory(host, id));
}

/** Makes the project at the root `from` a part of the different project at the root `to`. */
export function mergeProjects(host: Host, from: string, to: string): void {
  const isGone = !isPresent(from);
  updateRegistry(host, (registry) => {
    mergeEntries(host, registry, { kind: isGone ? "relocation" : "merge", from, to });
    if (isGone) ensureEntry(registry, from, host.now()).rootFileId ??= MISSING_FILE_ID;
  });
  removeMergedDocuments(host);
}
