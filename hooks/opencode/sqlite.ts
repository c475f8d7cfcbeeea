// Only native SQLite can take the locks of a WAL database that another process is writing, and Deno 1.41 has none. The
// `opencode` executable embeds Bun, which has. With BUN_BE_BUN, as OpenCode itself sets for its formatters, it runs a
// script instead of the agent. Unlike `opencode db`, that opens the database read-only and applies no migration.
import { dirname, join } from "@std/path";
import { findOnPath } from "../../core/system/executable.ts";
import { statIfExists } from "../../core/system/fs.ts";
import type { Host } from "../../core/system/host.ts";
import { createCommand } from "../../core/system/process.ts";
import { getErrorMessage, sanitizeLine } from "../../core/util/text.ts";

/** The plugin sets this variable to the path of the running OpenCode, which may not be on PATH. */
export const PROGRAM_VARIABLE = "DEBRIEF_OPENCODE_BIN";

const SCRIPT = `import("bun:sqlite").then(({ Database }) => {
  const { path, queries } = JSON.parse(process.env.DEBRIEF_QUERY);
  const database = new Database(path, { readonly: true });
  database.run("PRAGMA busy_timeout = 5000");
  const results = database.transaction(() => queries.map((sql) => "[" + database.query(sql).values().join() + "]"))();
  process.stdout.write("[" + results.join() + "]");
}).catch((error) => {
  process.stderr.write(error.message);
  process.exitCode = 1;
});`;

function findProgram(host: Host): string {
  const installerPath = join(host.home, ".opencode", "bin", Deno.build.os === "windows" ? "opencode.exe" : "opencode");
  const program = [host.env[PROGRAM_VARIABLE], ...findOnPath(host, "opencode"), installerPath]
    .find((path) => path && statIfExists(path));
  if (!program) throw new Error("the `opencode` program is not on PATH");
  return program;
}

/** Runs `queries` in one read transaction, and returns the rows of each. A query selects one column of JSON text. */
export function queryDatabase(host: Host, path: string, queries: string[]): unknown[][] {
  try {
    const variables = { BUN_BE_BUN: "1", DEBRIEF_SCRIPT: SCRIPT, DEBRIEF_QUERY: JSON.stringify({ path, queries }) };
    const program = findProgram(host);
    const { code, stdout, stderr } = createCommand(program, { ...host.env, ...variables }, {
      // A Windows `.cmd` shim cannot receive the script as an argument.
      args: ["--eval", "eval(process.env.DEBRIEF_SCRIPT)"],
      // Bun would load a repository's bunfig.toml from the working directory.
      cwd: dirname(path),
      stdin: "null",
    }).outputSync();
    const decoder = new TextDecoder();
    if (code) throw new Error(`${program} exited with ${code}: ${sanitizeLine(decoder.decode(stderr)).slice(0, 300)}`);
    return JSON.parse(decoder.decode(stdout));
  } catch (cause) {
    throw new Error(`${path}: cannot read OpenCode's sessions: ${getErrorMessage(cause)}`, { cause });
  }
}

/** Returns a value that changes with each write to the database at `path`, or undefined if there is no database. */
export function getDatabaseStamp(path: string): string | undefined {
  const info = statIfExists(path);
  // A reader may create an empty WAL file.
  return info && [info, statIfExists(`${path}-wal`)].map((file) => file?.size ? [file.size, Number(file.mtime)] : "")
    .join();
}
