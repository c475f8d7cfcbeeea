// The registry records where each project is and every move that led there. One atomic write commits a move, and the
// files that contain an earlier path are not rewritten: `moves.ts` resolves their paths on read.
import * as v from "valibot";
import { readOrQuarantine, serializeDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import { withLock } from "../store/lock.ts";
import { tryOrLog } from "../store/log.ts";
import { isPresent, OWNER_ONLY_MODE, statIfAccessible, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { hashTextToHex } from "../util/hash.ts";
import { toObject } from "../util/json.ts";
import type { Identity } from "./identity.ts";

export interface ProjectEntry extends Identity {
  /** The name of the project's directory in the store. */
  id: string;
  /** Unique. If another directory replaced the project at its path, this is that path with a suffix. */
  root: string;
  /** When the project was first seen at `root`. */
  since: number;
  remotes?: string[];
  /** The id of the project that this one was copied from. */
  copiedFrom?: string;
  /** The id of the project that this one is part of. That project is not itself merged. */
  mergedInto?: string;
  /** Whether the user was told that another path holds rules. */
  isNotified?: boolean;
}

export interface Move {
  /**
   * `rename` changes the paths of files. `merge` and `worktree` only assign the root `from` to the project `to`.
   * `relocation` is the merge of a directory that is gone, and changes paths too.
   */
  kind: "rename" | "merge" | "relocation" | "worktree";
  from: string;
  to: string;
  /** When the move was recorded, in milliseconds. Strictly increasing. */
  revision: number;
  /** A session that started in `from` before this time belongs to the moved project. */
  until: number;
}

/** Checks only the required strings of each item, because a full schema costs every hook several milliseconds. */
function createListSchema<T>(...names: string[]): v.GenericSchema<unknown, T[]> {
  const isValid = (item: unknown): boolean => names.every((name) => typeof toObject(item)[name] === "string");
  return v.custom<T[]>(
    (items) => Array.isArray(items) && items.every(isValid),
    `expected items with ${names.join(", ")}`,
  );
}

const Registry = v.object({
  projects: createListSchema<ProjectEntry>("id", "root"),
  moves: createListSchema<Move>("kind", "from", "to"),
});
export type Registry = v.InferOutput<typeof Registry>;

const REGISTRY_FORMAT = { schema: Registry };

let cache: { key: string; registry: Registry } | undefined;

function getCacheKey(path: string): string {
  const info = statIfAccessible(path);
  return `${path} ${info?.ino} ${info?.size} ${Number(info?.mtime)}`;
}

function loadRegistry(host: Host, path: string): Registry {
  return readOrQuarantine(host, path, REGISTRY_FORMAT) ?? { projects: [], moves: [] };
}

/** Returns the registry, which the caller must not modify. An unreadable one is logged and counts as empty. */
export function readRegistry(host: Host): Registry {
  const path = getStorePath(host, "projectRegistry");
  const key = getCacheKey(path);
  if (cache?.key !== key) {
    const registry = isPresent(path) ? tryOrLog(host, () => loadRegistry(host, path)) : undefined;
    cache = { key, registry: registry ?? { projects: [], moves: [] } };
  }
  return cache.registry;
}

/** Applies `change` under the registry's lock. If the write throws, this process still reads the changed registry. */
export function updateRegistry<R>(host: Host, change: (registry: Registry) => R): R {
  const path = getStorePath(host, "projectRegistry");
  return withLock(host, "projects", () => {
    const registry = loadRegistry(host, path);
    const before = serializeDocument(REGISTRY_FORMAT, registry);
    const result = change(registry);
    const after = serializeDocument(REGISTRY_FORMAT, registry);
    try {
      if (after !== before) writeFileDurably(path, after, OWNER_ONLY_MODE);
    } finally {
      cache = { key: getCacheKey(path), registry };
    }
    return result;
  });
}

export function findEntry({ projects }: Registry, root: string): ProjectEntry | undefined {
  return projects.find((entry) => entry.root === root);
}

/** Returns the project that `entry` was merged into, or else `entry`. */
export function getMergeTarget({ projects }: Registry, entry: ProjectEntry): ProjectEntry {
  return entry.mergedInto && projects.find(({ id }) => id === entry.mergedInto) || entry;
}

/** Returns the id of the project at `root`. It is the hash of the project's first root, unless that is in use. */
export function getProjectId(registry: Registry, root: string): string {
  const entry = findEntry(registry, root);
  if (entry) return getMergeTarget(registry, entry).id;
  let id = hashTextToHex(root);
  while (registry.projects.some((other) => other.id === id)) id = hashTextToHex(id + root);
  return id;
}

/** Returns the entry at `root`, which is added if there is none. */
export function ensureEntry(registry: Registry, root: string, now: number): ProjectEntry {
  const entry = findEntry(registry, root) ?? { id: getProjectId(registry, root), root, since: now };
  if (!registry.projects.includes(entry)) registry.projects.push(entry);
  return entry;
}

/** Returns the revision of the last move, or undefined if there is none. */
export function getRevision({ moves }: Registry): number | undefined {
  return moves.at(-1)?.revision;
}

export function appendMove(registry: Registry, move: Omit<Move, "revision">, now: number): void {
  registry.moves.push({ ...move, revision: Math.max(now, (getRevision(registry) ?? 0) + 1) });
}
