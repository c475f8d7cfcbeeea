// Writes dist/debrief and runs it once. With --optional, a machine that cannot compile gets a script that runs the bundle.
import { join } from "@std/path";
import { removePath } from "../core/system/fs.ts";
import { getErrorMessage, quoteShellArg } from "../core/util/text.ts";
import { writeBundle } from "./bundle.ts";
import { compileBinary } from "./compile.ts";
import { ROOT } from "./provide.ts";
import { runCommand } from "./run.ts";

const bundle = join(ROOT, "dist", "js");
const main = join(bundle, "main.js");
const binary = join(ROOT, "dist", Deno.build.os === "windows" ? "debrief.exe" : "debrief");

removePath(binary);
writeBundle(bundle);
try {
  compileBinary(main, binary, { isBundle: true });
} catch (error) {
  console.error(`Cannot compile a standalone binary here: ${getErrorMessage(error)}`);
  if (!Deno.args.includes("--optional")) Deno.exit(1);
  console.error("The tests will run the source with Deno instead.");
  const line = [Deno.execPath(), "run", "--allow-all", "--no-config", main].map(quoteShellArg).join(" ");
  // Without DENO_DIR, Deno writes its cache into the HOME of each test.
  const denoDir = quoteShellArg(Deno.env.get("DENO_DIR") ?? join(ROOT, ".tools", "cache"));
  Deno.writeTextFileSync(binary, `#!/bin/sh\nDENO_DIR=${denoDir} DEBRIEF_LAUNCHER="$0" exec ${line} "$@"\n`, {
    mode: 0o755,
  });
}

// A runtime that cannot embed a program produces a binary that opens the Deno REPL.
const version = runCommand(binary, ["--version"]).trim();
if (!version.startsWith("debrief ")) {
  removePath(binary);
  throw new Error(`Cannot verify the binary: expected Debrief's version, got "${version}"`);
}
console.error(`Built dist/debrief: ${version}`);
