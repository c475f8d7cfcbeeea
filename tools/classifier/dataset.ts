import { join } from "@std/path";
import type { TranscriptEntry } from "../../core/agent/entry.ts";
import { createCursor } from "../../core/agent/transcript_source.ts";
import { claude } from "../../hooks/claude/adapter.ts";

export interface LabeledSession {
  directory: string;
  /** Sessions with the same `fold` are held out together. */
  fold: string;
  entries: TranscriptEntry[];
  /** For each labeled turn id, whether the turn is a rule or a correction. */
  labels: Map<string, boolean>;
}

const FOLDS_PER_SINGLE_OWNER = 5;

/**
 * Reads the Claude Code transcripts that `labels.tsv` (columns: source, id, label) names in each of `directories`.
 *
 * A row such as `| 002–021 | [owner/repository](…) |` in the directory's `SOURCES.md` makes those files one fold. A
 * directory without that file has a single owner, and is split by session.
 */
export function readDataset(directories: string[]): LabeledSession[] {
  if (!directories.length) throw new Error("Cannot read the dataset: expected at least one directory argument");
  return directories.flatMap((directory) => {
    const rows = Deno.readTextFileSync(join(directory, "labels.tsv")).trim().split(/\r?\n/).slice(1)
      .map((line) => line.split("\t"));
    const owners = readOwners(directory);
    return [...Map.groupBy(rows, ([source = ""]) => source)].map(([source, sessionRows], index) => {
      const entries: TranscriptEntry[] = [];
      claude.transcripts.readEntries(join(directory, source), createCursor(), (entry) => {
        // `readText` is valid only during the visit.
        const text = entry.kind === "assistant_text" ? entry.readText() : "";
        entries.push(entry.kind === "assistant_text" ? { ...entry, readText: () => text } : entry);
      });
      const owner = owners.findLast(({ firstFileNumber }) => firstFileNumber <= parseInt(source));
      return {
        directory,
        fold: owner?.name ?? `${directory} ${index % FOLDS_PER_SINGLE_OWNER}`,
        entries,
        labels: new Map(sessionRows.map(([, id = "", label]) => [id, label === "rule" || label === "correction"])),
      };
    });
  });
}

function readOwners(directory: string): { name: string; firstFileNumber: number }[] {
  if (![...Deno.readDirSync(directory)].some(({ name }) => name === "SOURCES.md")) return [];
  const rows = Deno.readTextFileSync(join(directory, "SOURCES.md")).matchAll(/^\| (\d+)\S* \| \[([^/]+)/gm);
  return [...rows].map(([, fileNumber, name = ""]) => ({ name, firstFileNumber: Number(fileNumber) }));
}
