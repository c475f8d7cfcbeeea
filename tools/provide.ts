// Installs the programs that builds, tests and benchmarks need under .tools/, each once.
import { dirname, join } from "@std/path";
import { findOnPath } from "../core/system/executable.ts";
import { statIfExists } from "../core/system/fs.ts";
import { createHost } from "../core/system/host.ts";
import { runCommand } from "./run.ts";

/** The root directory of the checkout. */
export const ROOT: string = dirname(import.meta.dirname ?? "");

/** Returns the path of `command` on PATH. */
export function findExecutable(command: string): string | undefined {
  return findOnPath(createHost(Deno.env.toObject(), ROOT, ""), command)[0];
}

function installOnce(spec: string, install: (directory: string) => void): string {
  const directory = join(ROOT, ".tools", spec.replace(/^@/, "").replace(/[^\w.]+/g, "-"));
  // Test files run in parallel, and may install the same package.
  Deno.mkdirSync(dirname(directory), { recursive: true });
  using lock = Deno.openSync(`${directory}.lock`, { create: true, write: true });
  lock.lockSync(true);
  if (!statIfExists(join(directory, ".installed"))) {
    console.error(`task: installing ${spec}`);
    install(directory);
    Deno.writeTextFileSync(join(directory, ".installed"), "");
  }
  return directory;
}

/** Installs an npm package, such as `deno@2.9.10`, and returns its `node_modules`. */
export function installNpmPackage(spec: string): string {
  const install = (directory: string): string =>
    runCommand(findExecutable("npm") ?? "npm", [
      "install",
      "--silent",
      "--ignore-scripts",
      "--prefix",
      directory,
      spec,
    ]);
  return join(installOnce(spec, install), "node_modules");
}

/** Installs a conda-forge package, such as `jq=1.8`, and returns its `bin`. */
export function installCondaPackage(spec: string): string {
  return join(
    installOnce(spec, (directory) => {
      if (!findExecutable("micromamba")) {
        throw new Error(`Cannot install ${spec}: it comes from conda-forge, and micromamba is not on PATH`);
      }
      runCommand("micromamba", ["create", "--quiet", "--yes", "--prefix", directory, "--channel", "conda-forge", spec]);
    }),
    "bin",
  );
}
