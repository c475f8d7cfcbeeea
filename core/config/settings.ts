import { join } from "@std/path";
import * as v from "valibot";
import type { Host } from "../system/host.ts";
import { readJsoncObject } from "../system/json_file.ts";
import { isObject, toObject } from "../util/json.ts";
import { BooleanSchema, createEnumSchema, createNumberSchema, createPatternSchema } from "../util/schema.ts";
import { getErrorMessage } from "../util/text.ts";
import { isUserOwnedFile } from "./ownership.ts";

export const REFLECT_MODES = ["auto", "remind", "log-only"] as const;

export interface Settings {
  "feedback.enabled": boolean;
  "feedback.auto_trigger": boolean;
  "feedback.min_messages": number;
  "feedback.repeat": boolean;
  "feedback.min_duration_hours": number;
  /** 0 disables expiry. */
  "feedback.retention_days": number;
  "feedback.unattended": boolean;
  "feedback.dir": string;
  "feedback.skill": string;
  "reflect.mode": typeof REFLECT_MODES[number];
  "reflect.backup": boolean;
  "reflect.friction": boolean;
  /** 0 disables the reminder. */
  "reflect.context_percent": number;
}

export type SettingKey = keyof Settings;

export const DEFAULT_SETTINGS: Settings = {
  "feedback.enabled": true,
  "feedback.auto_trigger": true,
  "feedback.min_messages": 30,
  "feedback.repeat": true,
  "feedback.min_duration_hours": 2,
  "feedback.retention_days": 90,
  "feedback.unattended": false,
  "feedback.dir": ".debrief/feedback",
  "feedback.skill": "debrief",
  "reflect.mode": "auto",
  "reflect.backup": false,
  "reflect.friction": true,
  "reflect.context_percent": 80,
};

export const SETTING_SCHEMAS: { [K in SettingKey]: v.GenericSchema<unknown, Settings[K]> } = {
  "feedback.enabled": BooleanSchema,
  "feedback.auto_trigger": BooleanSchema,
  "feedback.min_messages": createNumberSchema(1, Infinity, { isInteger: true }),
  "feedback.repeat": BooleanSchema,
  "feedback.min_duration_hours": createNumberSchema(0, Infinity),
  "feedback.retention_days": createNumberSchema(0, Infinity, { isInteger: true }),
  "feedback.unattended": BooleanSchema,
  "feedback.dir": createPatternSchema(
    /^(?![/\\~]|\w:|\.[/\\]?$)(?!(.*[/\\])?\.(\.|git)([/\\]|$)).{1,200}$/i,
    "a directory inside the project",
  ),
  "feedback.skill": createPatternSchema(
    /^(?!reflect$|debrief-status$)[a-z0-9][a-z0-9-]{0,39}$/,
    "a skill name, such as debrief",
  ),
  "reflect.mode": createEnumSchema(REFLECT_MODES),
  "reflect.backup": BooleanSchema,
  "reflect.friction": BooleanSchema,
  "reflect.context_percent": createNumberSchema(0, 100),
};

/** The fallbacks for invalid values with which the user may have meant to disable a feature or to keep data. */
const FAIL_SAFE_SETTINGS: Partial<Settings> = {
  "feedback.enabled": false,
  "feedback.auto_trigger": false,
  "feedback.retention_days": 0,
};

/** The changes that only the user's own files may make. */
const RESTRICTIONS: { key: SettingKey; action: string; needsConsent(before: Settings, after: Settings): boolean }[] = [
  {
    key: "feedback.retention_days",
    action: "shorten it",
    needsConsent: (before, after) =>
      (after["feedback.retention_days"] || Infinity) < (before["feedback.retention_days"] || Infinity),
  },
  {
    key: "reflect.backup",
    action: "turn it on",
    needsConsent: (before, after) => after["reflect.backup"] && !before["reflect.backup"],
  },
];

export interface ResolvedSettings {
  settings: Settings;
  /** The path of the file that set each value. Defaults have no entry. */
  sources: Partial<Record<SettingKey, string>>;
  problems: string[];
}

function resolveDefaults(): ResolvedSettings {
  return { settings: { ...DEFAULT_SETTINGS }, sources: {}, problems: [] };
}

export function isSettingKey(key: string): key is SettingKey {
  return Object.hasOwn(DEFAULT_SETTINGS, key);
}

/** Returns the paths of the settings files, in ascending order of precedence. */
export function getSettingsPaths(host: Host, root: string): { user: string; shared: string; local: string } {
  return {
    user: join(host.claudeConfigDir, "settings.json"),
    shared: join(root, ".claude", "settings.json"),
    local: join(root, ".claude", "settings.local.json"),
  };
}

/** Returns the effective settings of the project at `root`. A shared file cannot shorten retention or enable backups. */
export function loadSettings(host: Host, root: string): ResolvedSettings {
  const resolved = resolveDefaults();
  const { user, shared, local } = getSettingsPaths(host, root);
  for (const path of new Set([user, shared, local])) {
    const previous = { settings: { ...resolved.settings }, sources: { ...resolved.sources } };
    mergeFileOrFailSafe(resolved, path);
    const violations = RESTRICTIONS.filter(({ needsConsent }) => needsConsent(previous.settings, resolved.settings));
    if (!violations.length || path === user || path === local && isUserOwnedFile(host, root, path)) continue;
    const hint = path === local
      ? `. This file counts as shared, because it is not known to be untracked by git; set the value in ${user}`
      : "";
    for (const { key, action } of violations) {
      resolved.problems.push(`${path}: ${key}: a repository's shared settings cannot ${action}${hint}`);
      setValue(resolved, key, previous.settings[key], previous.sources[key]);
    }
  }
  return resolved;
}

/** Returns what setting `key` to `value` in the project file `path` would do that only the user's own files may do. */
export function findRestrictedAction(
  host: Host,
  root: string,
  path: string,
  key: SettingKey,
  value: unknown,
): string | undefined {
  const resolved = resolveDefaults();
  const paths = Object.values(getSettingsPaths(host, root));
  for (const earlierPath of paths.slice(0, paths.indexOf(path))) mergeFileOrFailSafe(resolved, earlierPath);
  const before = { ...resolved.settings };
  mergeValue(resolved, key, value, path);
  return RESTRICTIONS.find(({ needsConsent }) => needsConsent(before, resolved.settings))?.action;
}

/** Returns the settings that the project at `root` would have without its shared files. */
export function loadUserSettings(host: Host, root: string): Settings {
  const resolved = resolveDefaults();
  const { user, local } = getSettingsPaths(host, root);
  mergeFileOrFailSafe(resolved, user);
  if (isUserOwnedFile(host, root, local)) mergeFileOrFailSafe(resolved, local);
  return resolved.settings;
}

function mergeFileOrFailSafe(resolved: ResolvedSettings, path: string): void {
  try {
    mergeFile(resolved, path);
  } catch (error) {
    resolved.problems.push(`${getErrorMessage(error)}. Reminders and cleanup are disabled until that is fixed`);
    for (const key of Object.keys(FAIL_SAFE_SETTINGS).filter(isSettingKey)) {
      setValue(resolved, key, FAIL_SAFE_SETTINGS[key], path);
    }
  }
}

function mergeFile(resolved: ResolvedSettings, path: string): void {
  const file = readJsoncObject(path);
  for (const group of ["feedback", "reflect"]) {
    if (!isObject(file[group] ?? {})) throw new Error(`Cannot use ${path}: ${group}: expected an object`);
    for (const [name, value] of Object.entries(toObject(file[group]))) {
      const key = `${group}.${name}`;
      if (!isSettingKey(key)) resolved.problems.push(`${path}: ${key}: no such setting`);
      else if (value !== null) mergeValue(resolved, key, value, path);
    }
  }
}

function mergeValue<K extends SettingKey>(resolved: ResolvedSettings, key: K, value: unknown, path: string): void {
  const result = v.safeParse(SETTING_SCHEMAS[key], value);
  if (result.success) return setValue(resolved, key, result.output, path);
  const [issue] = result.issues;
  resolved.problems.push(`${path}: ${key}: ${issue.message}, got ${JSON.stringify(value).slice(0, 60)}`);
  setValue(resolved, key, FAIL_SAFE_SETTINGS[key], path);
}

function setValue<K extends SettingKey>(
  resolved: ResolvedSettings,
  key: K,
  value: Settings[K] | undefined,
  source?: string,
): void {
  if (value === undefined) return;
  resolved.settings[key] = value;
  resolved.sources[key] = source;
}
