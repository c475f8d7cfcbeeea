// Converts between a sandbox's HOME and an archive in which every value that depends on a path or port is a placeholder.
import { dirname, join } from "@std/path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Sandbox } from "../support/sandbox.ts";
import {
  expandPlaceholders,
  formatArchive,
  hashText,
  hashTextToHex,
  insertPlaceholders,
  listFiles,
  parseArchive,
  type Substitution,
} from "./archive.ts";

export const OPEN_SESSION_ID = "00000000-0000-4000-8000-00000000000a";
export const USER_NOTE = "My note: ask the platform team about the formatter.";

const ANCHOR_BYTES = 128;
const isTranscript = (path: string) => path.endsWith(".jsonl");
const isPluginFile = (path: string) => path.startsWith(".debrief/claude-plugin/");

function listSubstitutions(sandbox: Sandbox, serverUrl: string): Substitution[] {
  const transcripts = listFiles(sandbox.home).filter(isTranscript).flatMap((path): Substitution[] => {
    const bytes = Deno.readFileSync(join(sandbox.home, path));
    const anchor = hashText([...bytes.subarray(0, ANCHOR_BYTES), ...bytes.subarray(-ANCHOR_BYTES)].join());
    return [
      [`{{CURSOR_AT_END ${path}}}`, `"offset":${bytes.length},"anchor":${anchor}`],
      [`{{PATH_HASH ${path}}}`, String(hashText(join(sandbox.home, path)))],
    ];
  });
  return [
    ...transcripts,
    ...listFiles(sandbox.home).filter(isPluginFile).flatMap((path): Substitution[] => {
      const content = Deno.readTextFileSync(join(sandbox.home, path));
      return content.includes(sandbox.rootDir) ? [[`{{CONTENT_HASH ${path}}}`, hashTextToHex(content)]] : [];
    }),
    ...["notes.txt", "new.txt", "app.ts"].map((name): Substitution => [
      `{{PATH_HASH project/${name}}}`,
      String(hashText(join(sandbox.project, name))),
    ]),
    ["{{PROJECT_HASH}}", hashTextToHex(sandbox.project)],
    ["{{URL_HASH}}", hashTextToHex(serverUrl)],
    ["{{URL}}", serverUrl],
    ["{{ROOT}}", sandbox.rootDir],
  ];
}

/** Returns the archive of the sandbox's HOME. Backups are stored decompressed. */
export function archiveHome(sandbox: Sandbox, serverUrl: string) {
  const substitutions = listSubstitutions(sandbox, serverUrl);
  const files = listFiles(sandbox.home).filter((path) => !/^\.(cache|debrief\/locks)\//.test(path));
  return formatArchive(Object.fromEntries(files.map((path) => {
    const bytes = Deno.readFileSync(join(sandbox.home, path));
    const content = new TextDecoder().decode(path.endsWith(".gz") ? gunzipSync(bytes) : bytes);
    return [insertPlaceholders(path, substitutions), insertPlaceholders(content, substitutions)];
  })));
}

/** Extracts `archive` into the sandbox's HOME, with sync configured for `serverUrl`. */
export function restoreHome(sandbox: Sandbox, serverUrl: string, archive: string) {
  const files = Object.entries(parseArchive(archive));
  // Cursors and content hashes depend on other files, so those are written first.
  for (const group of [files.filter(([path]) => isTranscript(path) || isPluginFile(path)), files]) {
    const substitutions = listSubstitutions(sandbox, serverUrl);
    for (const [relativePath, template] of group) {
      const path = join(sandbox.home, expandPlaceholders(relativePath, substitutions));
      const bytes = new TextEncoder().encode(expandPlaceholders(template, substitutions));
      Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      Deno.writeFileSync(path, path.endsWith(".gz") ? gzipSync(bytes) : bytes, { mode: 0o600 });
    }
  }
}

/** Runs each command with `--json`, and returns the outputs by command line with `{{ROOT}}` for the sandbox's path. */
export async function collectOutputs(sandbox: Sandbox, commandLines: string[]) {
  const outputs: Record<string, unknown> = {};
  for (const commandLine of commandLines) {
    const stdout = await sandbox.runSuccessfully([...commandLine.split(" "), "--json"]);
    outputs[commandLine] = JSON.parse(stdout.replaceAll(sandbox.rootDir, "{{ROOT}}"));
  }
  return outputs;
}
