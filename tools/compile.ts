import { join } from "@std/path";
import { readText, removePath } from "../core/system/fs.ts";
import { writePackageCache } from "./embed_package.ts";
import { installCondaPackage, ROOT } from "./provide.ts";
import { runCommand } from "./run.ts";

/** The newest Deno that can embed a program in its own binary, and so compile without downloading `denort`. */
const SELF_CONTAINED_DENO = "deno=1.41.0";

/** A machine that cannot reach JSR cannot download `denort` either. */
const OFFLINE = readText(join(ROOT, ".tools", "std"))?.trim() === "npm";

/** The flag for the import map that replaces the imports of `deno.json`, if there is one. */
export const IMPORT_MAP: string[] = [Deno.env.get("IMPORT_MAP") || []].flat();

/** Runs are short, so these passes of V8's compilers cost more than they save: in a hook, and in a first report. */
const V8_FLAGS = [
  "--no-ignition-reo",
  "--no-regexp-peephole-optimization",
  "--no-turbo-inline-array-builtins",
  "--max-inlined-bytecode-size-cumulative=100",
  // A hook then ends before the first garbage collection.
  "--min-semi-space-size=4",
];

/** Compiles `script` into a standalone binary. With `isBundle`, its directory holds the rest of the program. */
export function compileBinary(script: string, output: string, { isBundle = false } = {}): void {
  const args = ["compile", "--quiet", "--no-config", "--no-check", "--allow-all", "--output", output];
  args.push(`--v8-flags=${V8_FLAGS.join()}`);
  // The code cache has a fixed name in the shared temporary directory, where another user could put code for us to run.
  if (!OFFLINE) return void runCommand(Deno.execPath(), [...args, "--no-code-cache", script]);
  const deno = join(installCondaPackage(SELF_CONTAINED_DENO), "deno");
  const cacheDirectory = `${output}.cache`;
  const { main, env } = isBundle
    ? writePackageCache(script, cacheDirectory)
    : { main: script, env: { DENO_DIR: cacheDirectory } };
  runCommand(deno, [...args, "--cached-only", "--unstable-fs", main], {
    env: { ...env, DENORT_BIN: deno, DENO_TLS_CA_STORE: "system" },
  });
  removePath(cacheDirectory);
}
