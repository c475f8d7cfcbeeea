import { join } from "@std/path";
import { listDirectory, removePath } from "../core/system/fs.ts";
import { escapeCodeUnits } from "../core/util/text.ts";
import { IMPORT_MAP } from "./compile.ts";
import { mergeEntryChunks, mergeSharedChunks, runBundler } from "./merge_chunks.ts";
import { ROOT } from "./provide.ts";

/** Nothing calls the formatter of jsonc-parser, but the bundler keeps the 1,200 strings that it builds at load. */
const UNUSED_MODULES = ["impl/format", "impl/edit"];

const REDACTOR = ["redact_excerpt", "redact_signal"];
const HOOK_GROUPS = [
  ["hook_flags"],
  ["session_start"],
  ["pre_compaction"],
  ["post_compaction"],
  ["apply_rows"],
  REDACTOR,
];

/**
 * For each module of cli/entries, the lazy imports that it often reaches, in groups that are loaded together. Any other
 * lazy import loads small chunks, including a second copy of those in the entry.
 */
const LAZY_GROUPS: Record<string, string[][]> = {
  claude_hook_entry: HOOK_GROUPS,
  any_hook_entry: HOOK_GROUPS,
  statusline_entry: [["refresh_usage", "registry", "ingest", "deduplication", "apply_rows"], REDACTOR],
};

/** Bundles the program into `directory` as `main.js` and lazily loaded chunks. */
export function writeBundle(directory: string): void {
  removePath(directory);
  const externalFlags = UNUSED_MODULES.map((name) => `--external=*/${name}`);
  runBundler(...IMPORT_MAP, ...externalFlags, "--code-splitting", "--outdir", directory, join(ROOT, "cli", "main.ts"));
  const unusedImport = new RegExp(`import\\*as \\S+ from"\\./(?:${UNUSED_MODULES.join("|")})";`, "g");
  rewriteModules(directory, (code) => code.replace(unusedImport, ""));
  mergeSharedChunks(directory);
  for (const { name } of listDirectory(join(ROOT, "cli", "entries"))) {
    const entry = name.replace(/\.ts$/, "");
    mergeEntryChunks(directory, entry, LAZY_GROUPS[entry] ?? []);
  }
  rewriteModules(directory, escapeNonAscii);
}

function rewriteModules(directory: string, rewrite: (code: string) => string): void {
  for (const { name } of listDirectory(directory)) {
    const path = join(directory, name);
    Deno.writeTextFileSync(path, rewrite(Deno.readTextFileSync(path)));
  }
}

/** The minifier leaves regular expressions unescaped, and one character outside ASCII doubles a source's size in V8. */
function escapeNonAscii(code: string): string {
  // A backslash before such a character has no effect, but would escape the backslash of its replacement.
  const unescaped = code.replace(/\\([^])/g, (escape, character) => character > "\x7f" ? character : escape);
  return escapeCodeUnits(unescaped, /[\u0080-\uffff]/g);
}
