// Deno 1.41 copies and hashes a program's modules at every start, but reads the files of an npm package on demand. So
// the bundle is embedded as a package, from a cache that is written here and needs no registry.
import { basename, dirname, join } from "@std/path";
import { listDirectory, removePath } from "../core/system/fs.ts";

const PACKAGE = { name: "debrief", version: "0.0.0", type: "module" };

/**
 * Copies the modules beside `script` into a Deno cache in `cacheDirectory`. Returns a program that imports `script`
 * from there, and the environment in which `deno compile --cached-only` finds it.
 */
export function writePackageCache(
  script: string,
  cacheDirectory: string,
): { main: string; env: Record<string, string> } {
  const { name, version } = PACKAGE;
  const packageDirectory = join(cacheDirectory, "npm", "localhost", name, version);
  removePath(cacheDirectory);
  Deno.mkdirSync(packageDirectory, { recursive: true });
  for (const file of listDirectory(dirname(script)).filter((entry) => entry.name.endsWith(".js"))) {
    Deno.copyFileSync(join(dirname(script), file.name), join(packageDirectory, file.name));
  }
  const versions = { [version]: { version, dist: { tarball: "", shasum: "" } } };
  Deno.writeTextFileSync(
    join(packageDirectory, "..", "registry.json"),
    JSON.stringify({ name, versions, "dist-tags": {} }),
  );
  Deno.writeTextFileSync(join(packageDirectory, "package.json"), JSON.stringify(PACKAGE));
  const main = join(cacheDirectory, "main.js");
  Deno.writeTextFileSync(main, `import "npm:${name}@${version}/${basename(script)}";\n`);
  return { main, env: { DENO_DIR: cacheDirectory, NPM_CONFIG_REGISTRY: "http://localhost/" } };
}
