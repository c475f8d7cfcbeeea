// Splitting scatters a program's code over dozens of chunks, which cost more to load than to run. These functions merge
// the chunks that are loaded together into one module. The small chunks remain, for the rare lazy imports of a hook.
import { join } from "@std/path";
import { listDirectory, removePath } from "../core/system/fs.ts";
import { runCommand } from "./run.ts";

const COMMAND_PREFIX = "command-";
/** The modules whose static imports are merged for all commands. */
const COMMAND_ROOTS = ["dispatch", "report"];
/** An import of a chunk, as the minifier prints it: the bindings, if any, and the chunk's file name. */
const CHUNK_IMPORT = /\bimport(?:\{([^}]*)\}from)?"\.\/(chunk-\w+\.js)"/g;
const SPECIFIER = /"\.\/([\w.-]+\.js)"/g;

export function runBundler(...args: string[]): string {
  // For the platform `deno`, a CommonJS dependency makes every chunk import `node:module`, which slows each import.
  return runCommand(Deno.execPath(), ["bundle", "--quiet", "--minify", "--platform=browser", ...args]);
}

function listModules(directory: string): string[] {
  return listDirectory(directory).map(({ name }) => name);
}

/** Returns the file names of the lazily imported modules whose source is `SOURCE_NAME.ts`. Throws if there is none. */
function findModules(directory: string, sourceName: string): string[] {
  const names = listModules(directory).filter((name) => new RegExp(`^${sourceName}-\\w+\\.js$`).test(name));
  if (names.length) return names;
  throw new Error(`Cannot merge the chunks in ${directory}: expected a lazy import of ${sourceName}.ts, got none`);
}

/** Returns `rootNames` and the chunks in `directory` that they import, directly or not. */
function listStaticImports(directory: string, rootNames: string[]): Set<string> {
  const names = new Set(rootNames);
  for (const name of names) {
    const code = Deno.readTextFileSync(join(directory, name));
    for (const [, , chunk = ""] of code.matchAll(CHUNK_IMPORT)) names.add(chunk);
  }
  return names;
}

/** Returns one module with the `statements`, in which the modules `inlinedNames` of `directory` are inlined. */
function bundleStatements(directory: string, statements: Iterable<string>, inlinedNames: Set<string>): string {
  const path = join(directory, "statements.js");
  const importedNames = [...inlinedNames].flatMap((name) =>
    [...Deno.readTextFileSync(join(directory, name)).matchAll(SPECIFIER)].map(([, imported = ""]) => imported)
  );
  const externalFlags = [...new Set(importedNames).difference(inlinedNames)].map((name) => `--external=*/${name}`);
  Deno.writeTextFileSync(path, [...statements].join("\n"));
  const code = runBundler("--no-config", ...externalFlags, path);
  removePath(path);
  return code;
}

/** Makes `code` import the chunks `mergedNames` from the module `target`. Adds the needed exports to `statements`. */
function redirectImports(code: string, mergedNames: Set<string>, target: string, statements: Set<string>): string {
  return code.replace(CHUNK_IMPORT, (statement, bindings: string | undefined, chunk: string) => {
    if (!mergedNames.has(chunk)) return statement;
    const renamed = (bindings?.split(",") ?? []).map((binding) => {
      const [exported, local = exported] = binding.split(" as ");
      const alias = `${exported}_${[...mergedNames].indexOf(chunk)}`;
      statements.add(`export { ${exported} as ${alias} } from "./${chunk}";`);
      return `${alias} as ${local}`;
    });
    return `import{${renamed.join()}}from"./${target}"`;
  });
}

/** Replaces each module name in the imports of `code` with its value in `newNames`, if it has one. */
function renameImports(code: string, newNames: Map<string, string>): string {
  return code.replace(SPECIFIER, (_, name) => `"./${newNames.get(name) ?? name}"`);
}

/** Gives the commands a copy of the bundle in `directory`, in which the chunks that most of them share are one module. */
export function mergeSharedChunks(directory: string): void {
  const target = `${COMMAND_PREFIX}shared.js`;
  const rootNames = COMMAND_ROOTS.flatMap((name) => findModules(directory, name));
  const mergedNames = listStaticImports(directory, rootNames).difference(new Set(rootNames));
  const statements = new Set([...mergedNames].map((name) => `import "./${name}";`));
  const newNames = new Map(
    listModules(directory).filter((name) => name !== "main.js" && !name.includes("_entry-") && !mergedNames.has(name))
      .map((name) => [name, COMMAND_PREFIX + name]),
  );
  const writeModule = (name: string, code: string): void =>
    Deno.writeTextFileSync(join(directory, name), renameImports(code, newNames));
  for (const [name, newName] of [...newNames, ["main.js", "main.js"] as const]) {
    const code = Deno.readTextFileSync(join(directory, name));
    writeModule(newName, redirectImports(code, mergedNames, target, statements));
  }
  writeModule(target, bundleStatements(directory, statements, mergedNames));
}

/**
 * Inlines the static imports of the module `entry` in `directory`. Each of its `lazyGroups` becomes one module too,
 * which imports from the entry the code that they share. All are named by their source files, without the extension.
 */
export function mergeEntryChunks(directory: string, entry: string, lazyGroups: string[][]): void {
  const [target = ""] = findModules(directory, entry);
  const mergedNames = listStaticImports(directory, [target]);
  const formatExport = (name: string): string => `export * from "./${name}";`;
  const statements = new Set([formatExport(target)]);
  const groups = lazyGroups.map((sourceNames) => ({
    path: `${entry}.${sourceNames[0]}.js`,
    names: sourceNames.flatMap((name) => findModules(directory, name)),
  }));
  const newNames = new Map(groups.flatMap(({ path, names }) => names.map((name) => [name, path])));
  const writeModule = (name: string, code: string): void =>
    Deno.writeTextFileSync(join(directory, name), renameImports(code, newNames));
  for (const { path, names } of groups) {
    const inlinedNames = listStaticImports(directory, names).difference(mergedNames);
    const code = bundleStatements(directory, names.map(formatExport), inlinedNames);
    writeModule(path, redirectImports(code, mergedNames, target, statements));
  }
  writeModule(target, bundleStatements(directory, statements, mergedNames));
}
