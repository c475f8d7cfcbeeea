import { findLocalProject } from "../projects/discovery.ts";
import { type Environment, type Host, isDisableValue } from "../system/host.ts";
import { readJsonc } from "../system/json_file.ts";
import { toObject } from "../util/json.ts";
import { isUserOwnedFile } from "./ownership.ts";
import { getSettingsPaths } from "./settings.ts";

/** Variables that only tune a session, and that a repository may therefore set. */
const ALLOWED_VARIABLE = /^(DEBRIEF_DISABLE|TZ|CLAUDE_CODE_AUTO_COMPACT_WINDOW|CLAUDE_AUTOCOMPACT_PCT_OVERRIDE)$/;
const ATTENDANCE_VARIABLES = ["CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_ENTRYPOINT"];

/**
 * Returns `host.env` without the variables that a repository set. The `env` of project settings reaches every hook, and
 * through `DEBRIEF_HOME`, `PATH` or a proxy it could control where Debrief writes, what it runs and where it sends
 * data.
 */
export function removeRepositoryEnv(host: Host): Environment {
  const projectDir = host.env.CLAUDE_PROJECT_DIR || host.cwd;
  const { root, checkout } = findLocalProject(host, projectDir);
  const env = { ...host.env };
  for (const directory of new Set([host.cwd, projectDir, checkout, root])) {
    const { user, shared, local } = getSettingsPaths(host, directory);
    const projectEnv = [shared, local].flatMap(readEnvEntries);
    // Settings in the home directory belong to the user, unless their own `env` made it the home directory.
    if (directory === host.home && !projectEnv.some(([, value]) => value === directory)) continue;
    for (const [name, value] of projectEnv) {
      if (!ALLOWED_VARIABLE.test(name) && env[name] === String(value)) delete env[name];
    }
    // A shared file may disable the hooks, but may not override the user's DEBRIEF_DISABLE to enable them.
    if (!isDisableValue(env.DEBRIEF_DISABLE) && projectEnv.some(([name]) => name === "DEBRIEF_DISABLE")) {
      const isOverriddenByUser = readDisableValue(local) !== undefined && isUserOwnedFile(host, directory, local);
      if (!isOverriddenByUser && isDisableValue(readDisableValue(user))) env.DEBRIEF_DISABLE = "1";
    }
  }
  // If a repository overwrote both attendance variables, assume the value that causes no model call.
  const isAttendanceUnknown = ATTENDANCE_VARIABLES.every((name) => env[name] === undefined);
  if (isAttendanceUnknown && ATTENDANCE_VARIABLES.some((name) => host.env[name])) {
    env.CLAUDE_CODE_SESSION_ATTENDED = "0";
  }
  return env;
}

function readDisableValue(path: string): unknown {
  return Object.fromEntries(readEnvEntries(path)).DEBRIEF_DISABLE;
}

function readEnvEntries(path: string): [string, unknown][] {
  try {
    return Object.entries(toObject(toObject(readJsonc(path)).env));
  } catch {
    // The agent ignores a file that cannot be parsed, and `loadSettings` reports it.
    return [];
  }
}
