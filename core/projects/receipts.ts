import * as v from "valibot";
import { type JsonDocument, openDocument } from "../store/document.ts";
import { getStorePath } from "../store/layout.ts";
import type { Host } from "../system/host.ts";
import { Project } from "./location.ts";
import { followRenames, withCurrentPaths } from "./moves.ts";

/** `local` is this project for this user, `shared` is this project for the team, and `user` is every project. */
export const INSTALL_SCOPES = ["local", "shared", "user"] as const;
export type InstallScope = typeof INSTALL_SCOPES[number];

/** The record of one installation, with what is needed to remove it completely. */
const Receipt = v.object({
  agent: v.string(),
  scope: v.picklist(INSTALL_SCOPES),
  project: Project,
  program: v.string(),
  skill: v.string(),
  liveTools: v.boolean(),
  statusline: v.boolean(),
  /** The path of its first file, which identifies the installation. */
  place: v.string(),
  /** For each file that already existed, its empty containers and, with a prefix, its custom entries. */
  kept: v.record(v.string(), v.array(v.string())),
});
export type Receipt = v.InferOutput<typeof Receipt>;

/** What the receipt of an earlier install records about one file. */
export interface PreviousInstall {
  /** The name of the feedback skill. */
  skill: string;
  /** The containers, and as "" the file, that were empty before the install. */
  emptyContainers: string[];
  /** The entries that an install can add, but that this one did not. */
  customEntries: string[];
}

const CUSTOM_PREFIX = "custom:";

/** Returns what `receipt` records about the file at `path`. */
export function getPreviousInstall(receipt: Receipt | undefined, path: string): PreviousInstall | undefined {
  const { custom = [], empty = [] } = Object.groupBy(
    receipt?.kept[path] ?? [],
    (entry) => entry.startsWith(CUSTOM_PREFIX) ? "custom" : "empty",
  );
  const customEntries = custom.map((entry) => entry.slice(CUSTOM_PREFIX.length));
  return receipt && { skill: receipt.skill, emptyContainers: empty, customEntries };
}

/** Returns a file's value in a receipt's `kept`. */
export function encodeKeptEntries(emptyContainers: string[], customEntries: string[]): string[] {
  return [...emptyContainers, ...customEntries.map((entry) => CUSTOM_PREFIX + entry)];
}

const Receipts = v.object({ installs: v.optional(v.array(Receipt), () => []) });

export function openReceipts(host: Host): JsonDocument<{ installs: Receipt[] }> {
  const document = openDocument(host, getStorePath(host, "receipts"), { schema: Receipts });
  return withCurrentPaths(document, ({ installs }) => {
    for (const receipt of installs) {
      const renamePath = followRenames(host, receipt.project);
      receipt.place = renamePath(receipt.place);
      receipt.kept = Object.fromEntries(Object.entries(receipt.kept).map(([path, kept]) => [renamePath(path), kept]));
    }
  });
}
