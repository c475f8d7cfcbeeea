import { isSettingKey, loadSettings } from "../config/settings.ts";
import { getUserConfigPath } from "../config/user_config.ts";
import { listBackgroundSettings } from "../feedback/background_queue.ts";
import { readPriceOverrides } from "../history/price_overrides.ts";
import { shouldKeepSearchText } from "../search/retention.ts";
import { listSyncSettings } from "../sync/status.ts";
import type { Host } from "../system/host.ts";
import { readExtraDirectories } from "../transcripts/discovery.ts";
import { readJsonc } from "../system/json_file.ts";
import { toObject } from "../util/json.ts";
import { getErrorMessage } from "../util/text.ts";

const SECTIONS_WITH_DEFAULTS = ["background", "search"];

const SECTION_LISTERS = [
  listSyncSettings,
  listBackgroundSettings,
  listPriceSettings,
  listTranscriptSettings,
  listSearchSettings,
];

export interface EffectiveSettings {
  /** By dotted key. `source` is the path of the file that sets the value, or `default`. */
  settings: Record<string, { value: unknown; source: string }>;
  problems: string[];
}

/** Returns the settings of the project at `root`, followed by those of the user's `config.json`. */
export function getEffectiveSettings(host: Host, root: string): EffectiveSettings {
  const { settings: values, sources, problems } = loadSettings(host, root);
  const settings: EffectiveSettings["settings"] = {};
  for (const key of Object.keys(values).filter(isSettingKey)) {
    settings[key] = { value: values[key], source: sources[key] ?? "default" };
  }
  const source = getUserConfigPath(host);
  for (const listSettings of SECTION_LISTERS) {
    try {
      const config = toObject(readJsonc(source));
      for (const [key, value] of Object.entries(listSettings(host))) {
        const [section = "", name = ""] = key.split(".");
        const isDefault = SECTIONS_WITH_DEFAULTS.includes(section) && toObject(config[section])[name] === undefined;
        settings[key] = { value, source: isDefault ? "default" : source };
      }
    } catch (error) {
      problems.push(getErrorMessage(error));
    }
  }
  return { settings, problems: [...new Set(problems)] };
}

function listTranscriptSettings(host: Host): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(readExtraDirectories(host)).map(([agent, paths]) => [`transcripts.${agent}`, paths]),
  );
}

function listSearchSettings(host: Host): Record<string, unknown> {
  return { "search.keep_text": shouldKeepSearchText(host) };
}

function listPriceSettings(host: Host): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(readPriceOverrides(host)).flatMap(([model, rates]) =>
      Object.entries(rates).map(([kind, rate]) => [`prices.${model}.${kind}`, rate])
    ),
  );
}
