// Writes the rate table from the pinned price packages or, with --latest, from their latest releases.
import { join } from "@std/path";
import { hashTextToHex } from "../../core/util/hash.ts";
import { findExecutable, ROOT } from "../provide.ts";
import { runCommand } from "../run.ts";
import { PINNED_VERSIONS } from "./sources.ts";
import { buildRateTable, serializeRateTable } from "./table.ts";

const versions = { ...PINNED_VERSIONS };
if (Deno.args.includes("--latest")) {
  for (const name of ["@pydantic/genai-prices", "@earendil-works/pi-ai"] as const) {
    versions[name] = runCommand(findExecutable("npm") ?? "npm", ["view", name, "version"]).trim();
  }
}

const text = serializeRateTable(await buildRateTable(versions));
const directory = join(ROOT, "core", "history", "rates");
Deno.writeTextFileSync(join(directory, "table.json"), text);
// The index is invalidated by this checksum, without loading the table.
Deno.writeTextFileSync(join(directory, "checksum.json"), `"${hashTextToHex(text)}"\n`);
console.error(`Wrote the rate table from ${Object.entries(versions).map((entry) => entry.join("@")).join(" and ")}`);
