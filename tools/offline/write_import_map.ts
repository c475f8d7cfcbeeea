// Derives the import map for machines without JSR: each `@std` package points at the file here that stands in for it.
import config from "../../deno.json" with { type: "json" };

const imports = {
  ...config.imports,
  "@std/assert": "./assert.ts",
  "@std/cli/parse-args": "./parse_args.ts",
  "@std/path": "./path.ts",
  "@std/yaml": "./yaml.ts",
};
// Rename into place, because a concurrent `./task` may be reading the file.
const tempPath = new URL(`import_map.json.${Deno.pid}`, import.meta.url);
Deno.writeTextFileSync(tempPath, JSON.stringify({ imports }, null, 2) + "\n");
Deno.renameSync(tempPath, new URL("import_map.json", import.meta.url));
