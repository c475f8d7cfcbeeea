// The user's `config.json` in the store is the only file that can enable sending data or calling a model.
import type * as v from "valibot";
import { getStorePath } from "../store/layout.ts";
import type { Host } from "../system/host.ts";
import { readJsoncObject } from "../system/json_file.ts";
import { parseWithSchema } from "../util/schema.ts";

export function getUserConfigPath(host: Host): string {
  return getStorePath(host, "userConfig");
}

/**
 * Returns the top-level `section` of the user config, or undefined if absent. Throws an error naming any invalid field.
 */
export function readUserConfig<S extends v.GenericSchema>(
  host: Host,
  section: string,
  schema: S,
): v.InferOutput<S> | undefined {
  const path = getUserConfigPath(host);
  const config = readJsoncObject(path);
  const value = config[section] ?? undefined;
  return value === undefined ? undefined : parseWithSchema(schema, value, `"${section}" in ${path}`);
}
