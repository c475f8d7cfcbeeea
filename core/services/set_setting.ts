// Validates a setting and writes it to the file that Debrief reads it from, keeping the rest of that file unchanged.
import * as v from "valibot";
import type { AgentAdapter } from "../agent/adapter.ts";
import type { AppContext } from "../agent/registry.ts";
import { isUserOwnedFile } from "../config/ownership.ts";
import {
  DEFAULT_SETTINGS,
  findRestrictedAction,
  getSettingsPaths,
  SETTING_SCHEMAS,
  type SettingKey,
} from "../config/settings.ts";
import { getUserConfigPath } from "../config/user_config.ts";
import { editUserConfig } from "../config/user_config_editor.ts";
import { BackgroundConfig } from "../feedback/background_queue.ts";
import { PriceOverrides } from "../history/price_overrides.ts";
import { readManagedFile } from "../install/plan.ts";
import type { Project } from "../projects/discovery.ts";
import { setGitExclusion } from "../projects/git_exclude.ts";
import type { InstallScope } from "../projects/receipts.ts";
import { SearchConfig } from "../search/retention.ts";
import { CodemieProjectSchema, SyncConfig } from "../sync/config.ts";
import { catchError, statIfExists, writeFileDurably } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { resolveUserPath } from "../transcripts/discovery.ts";
import { createJsoncEditor } from "../util/json_editor.ts";

/** An unknown key, or a value that the key does not accept. */
export class InvalidSettingError extends Error {}

/** The stored `value` of a setting, and the path of its file. */
export interface WrittenSetting {
  value: unknown;
  file: string;
}

/** The sync settings that need a connection test or record consent, each with the flags of `setup` that change it. */
const SETUP_FLAGS_BY_KEY = new Map([
  ["sync.destination", "--otlp URL or --codemie URL"],
  ["sync.url", "--otlp URL or --codemie URL"],
  ["sync.headers", "--header LINE"],
  ["sync.projects", "--project DIR, --without DIR or --all-projects"],
  ["sync.conversations", "--conversations yes|no"],
  ["sync.ca_file", "--ca FILE"],
]);

const JsonText = v.pipe(v.string(), v.transform((text) => catchError(() => JSON.parse(text)) ?? text));
const Rates = PriceOverrides.value;

/** Returns the schemas of the user config's keys, except `prices`, whose keys contain a model name. */
function getUserSchemas(agents: AgentAdapter[], resolvePath: (path: string) => string): Map<string, v.GenericSchema> {
  const { models, ...background } = BackgroundConfig.entries;
  const Directories = v.pipe(
    JsonText,
    v.transform((value) => [value].flat().map((path) => resolvePath(String(path)))),
    v.check(
      (paths) => paths.every((path) => statIfExists(path)?.isDirectory),
      "expected a directory, or a JSON list of directories",
    ),
  );
  return new Map<string, v.GenericSchema>([
    ...Object.entries(background).map(([name, schema]) => [`background.${name}`, schema] as const),
    ...agents.map(({ name }) => [`background.models.${name}`, models.wrapped.value] as const),
    ...agents.map(({ name }) => [`transcripts.${name}`, Directories] as const),
    ["search.keep_text", SearchConfig.entries.keep_text],
    ["sync.codemie_project", CodemieProjectSchema],
    ["sync.timeout_seconds", SyncConfig.entries.timeout_seconds],
  ]);
}

export function listSettableKeys(agents: AgentAdapter[]): string[] {
  return [...Object.keys(DEFAULT_SETTINGS), ...getUserSchemas(agents, String).keys()];
}

function parseValue(key: string, schema: v.GenericSchema, text: string, message?: string): unknown {
  const result = v.safeParse(schema, text);
  if (result.success) return result.output;
  throw new InvalidSettingError(
    `Cannot set ${key}: ${message ?? result.issues[0].message}, got ${JSON.stringify(text)}`,
  );
}

/** Sets `key` in the settings file of `scope`. Throws if that file is shared and may not hold the value. */
export function setProjectSetting(
  host: Host,
  project: Project,
  scope: InstallScope,
  key: SettingKey,
  text: string,
): WrittenSetting {
  const value = parseValue(key, SETTING_SCHEMAS[key], text);
  const file = getSettingsPaths(host, project.root)[scope];
  const currentText = readManagedFile(host, { scope, project }, { path: file });
  const isNewLocalFile = scope === "local" && currentText === undefined;
  const isOwned = scope === "user" ||
    scope === "local" && (isNewLocalFile ? project.git : isUserOwnedFile(host, project.root, file));
  const action = !isOwned && findRestrictedAction(host, project.root, file, key, value);
  if (action) throw new Error(`Cannot set ${key}: ${file} counts as shared, so it cannot ${action}; use --user`);

  const editor = createJsoncEditor(currentText ?? "", file);
  editor.set(key.split("."), value);
  if (isNewLocalFile) setGitExclusion(project, project.root, [file], { isExcluded: true });
  writeFileDurably(file, editor.getText());
  return { value, file };
}

/** Returns the JSON path and the parsed value of `key`, a setting of the user config. */
function parseUserSetting(app: AppContext, key: string, text: string): [path: string[], value: unknown] {
  const setupFlags = SETUP_FLAGS_BY_KEY.get(key);
  if (setupFlags) {
    throw new InvalidSettingError(
      `Cannot set ${key} without a connection test: run \`debrief setup\` with ${setupFlags}`,
    );
  }
  const [, model, rateName] =
    new RegExp(`^prices\\.(.+?)(?:\\.(${Object.keys(Rates.entries).join("|")}))?$`).exec(key) ?? [];
  if (model && rateName) return [["prices", model, rateName], parseValue(key, Rates.entries.input, text)];
  if (model) {
    const message = "expected a JSON object with the rates input, output, cache_write and cache_read";
    return [["prices", model], parseValue(key, v.pipe(JsonText, Rates), text, message)];
  }
  const schema = getUserSchemas(app.agents, (path) => resolveUserPath(app, app.cwd, path)).get(key);
  if (schema) return [key.split("."), parseValue(key, schema, text)];
  const keys = listSettableKeys(app.agents);
  const similarKeys = keys.filter((other) => other.startsWith(`${key.split(".")[0]}.`) || other.endsWith(`.${key}`));
  const hint = similarKeys.length ? `expected one of ${similarKeys.join(", ")}` : "`debrief config` lists the settings";
  throw new InvalidSettingError(`Cannot set ${key}: no such setting; ${hint}`);
}

/** Sets `key` in the user's `config.json`. */
export function setUserSetting(app: AppContext, key: string, text: string): WrittenSetting {
  const [path, value] = parseUserSetting(app, key, text);
  const [section, name] = path;
  editUserConfig(app, (currentText, file) => {
    const editor = createJsoncEditor(currentText, file);
    const hasParent = Boolean(editor.get(path.slice(0, -1)));
    if (section === "sync" && !hasParent) {
      throw new Error(`Cannot set ${key}: sync is off; run \`debrief setup\` first`);
    }
    if (section === "prices" && path.length > 2 && !hasParent) {
      throw new InvalidSettingError(
        `Cannot set ${key}: the model has no prices yet; set prices.${name} to a JSON object first`,
      );
    }
    editor.set(path, value);
    return editor.getText();
  });
  return { value, file: getUserConfigPath(app) };
}
