import * as v from "valibot";
import type { JsonDocument } from "../store/document.ts";
import type { Host } from "../system/host.ts";
import { openProjectDocument } from "./registry.ts";

const Notices = v.object({ lines: v.optional(v.record(v.string(), v.string()), () => ({})) });

function openNotices(host: Host, root: string): JsonDocument<v.InferOutput<typeof Notices>> {
  return openProjectDocument(host, root, "notices", { schema: Notices });
}

/** Queues `line` for the next session start in the project at `root`, replacing any earlier line on `topic`. */
export function enqueueNotice(host: Host, root: string, topic: string, line: string): void {
  openNotices(host, root).update(({ lines }) => lines[topic] = line);
}

export function dequeueNotices(host: Host, root: string): string[] {
  const document = openNotices(host, root);
  if (!Object.keys(document.read().lines).length) return [];
  return document.update((data) => {
    const lines = Object.values(data.lines);
    data.lines = {};
    return lines;
  });
}
