// The checks that apply to every agent.
import { dirname, join } from "@std/path";
import { createProblem, createWarning, type Diagnostic } from "../agent/diagnostic.ts";
import { AUTO_REFLECT_FILE, getAutoReflectPath, listAutoReflectDirs, readAutoReflect } from "../config/auto_reflect.ts";
import { loadSettings } from "../config/settings.ts";
import { getBackgroundProblem } from "../feedback/background_queue.ts";
import { loadCues } from "../signals/custom_cues.ts";
import { canContainType, STORE_FILE_TYPES } from "../store/identification.ts";
import { getCompactionLogPath, getLogPath, readLastFailure } from "../store/log.ts";
import { getSyncStatus } from "../sync/status.ts";
import { getTemporaryPath, listDirectory, statIfExists } from "../system/fs.ts";
import { type Host, isDisableValue } from "../system/host.ts";
import { getErrorMessage } from "../util/text.ts";
import { formatDuration } from "../util/time.ts";

/** Writes and deletes a file in `directory`, or in its nearest existing ancestor. Throws if that fails. */
function assertWritable(directory: string): void {
  if (!statIfExists(directory) && dirname(directory) !== directory) return assertWritable(dirname(directory));
  const path = getTemporaryPath(join(directory, "doctor"));
  try {
    Deno.writeTextFileSync(path, "probe");
  } finally {
    if (statIfExists(path)) Deno.removeSync(path);
  }
}

function checkStore(host: Host): Diagnostic[] {
  try {
    assertWritable(host.storeDir);
    for (const { name, isDirectory } of listDirectory(host.storeDir)) {
      const path = join(host.storeDir, name);
      if (isDirectory && STORE_FILE_TYPES.some((type) => canContainType(host, path, type))) assertWritable(path);
    }
    return [];
  } catch (error) {
    const fix = "Fix its owner and permissions, free disk space, or set DEBRIEF_HOME to another directory";
    return [createProblem(`Cannot write to the store ${host.storeDir}: ${getErrorMessage(error)}`, fix)];
  }
}

function checkSettings(host: Host, root: string): Diagnostic[] {
  const { settings, sources, problems } = loadSettings(host, root);
  const disabledKey = (["feedback.enabled", "feedback.auto_trigger"] as const).find((key) => !settings[key]);
  if (problems.length) {
    return problems.map((message) => createProblem(message, "Correct that file; `debrief config` shows the result"));
  }
  return disabledKey
    ? [
      createWarning(
        `Reminders are disabled: ${disabledKey} is false in ${sources[disabledKey]}`,
        `To enable them, run \`debrief config set ${disabledKey} true\``,
      ),
    ]
    : [];
}

async function checkAutoReflectState(host: Host): Promise<Diagnostic[]> {
  await readAutoReflect(host);
  const expectedPath = getAutoReflectPath(host);
  const ignoredPath = listAutoReflectDirs(host).map((directory) => join(directory, AUTO_REFLECT_FILE)).find((path) =>
    statIfExists(path)
  );
  return ignoredPath && !statIfExists(expectedPath)
    ? [createWarning(`${ignoredPath} is not read: expected the auto-reflect state in ${expectedPath}`, "Move it there")]
    : [];
}

function checkBackgroundWork(host: Host, root: string): Diagnostic[] {
  const [failure, sync, backgroundProblem] = [
    readLastFailure(host),
    getSyncStatus(host, root),
    getBackgroundProblem(host),
  ];
  const age = formatDuration(host.now() - (failure?.at ?? 0));
  const fix = sync.state === "failing" || sync.state === "connected" ? "debrief sync" : "debrief setup";
  return [
    failure &&
    createWarning(
      `A hook or job failed ${age} ago: ${failure.message}`,
      `See ${getLogPath(host)} for details`,
    ),
    sync.last_error && createProblem(`Sync: ${sync.line}`, `Resolve that error, and run \`${fix}\``),
    backgroundProblem &&
    createProblem(
      `Background reflection: ${backgroundProblem}`,
      "Resolve that error, or run `debrief config set background.enabled false`",
    ),
  ].flatMap((diagnostic) => diagnostic || []);
}

export async function checkEnvironment(host: Host, root: string): Promise<Diagnostic[]> {
  const checks = [
    () => checkStore(host),
    () =>
      isDisableValue(host.env.DEBRIEF_DISABLE)
        ? [createProblem("DEBRIEF_DISABLE disables every hook", "Unset it")]
        : [],
    () => checkSettings(host, root),
    () => checkAutoReflectState(host),
    () => (loadCues(host), assertWritable(dirname(getCompactionLogPath(host))), []),
    () => checkBackgroundWork(host, root),
  ];
  const diagnostics: Diagnostic[] = [];
  for (const check of checks) diagnostics.push(...await runCheck(check));
  return diagnostics;
}

/** Reports `error`, whose message names the file that caused it. */
export function createFileProblem(error: unknown): Diagnostic {
  return createProblem(getErrorMessage(error), "Correct that file, or move it elsewhere");
}

/** Returns the diagnostics of `check`. If it throws, returns the error as a problem, so other checks still run. */
export async function runCheck(check: () => Diagnostic[] | Promise<Diagnostic[]>): Promise<Diagnostic[]> {
  try {
    return await check();
  } catch (error) {
    return [createFileProblem(error)];
  }
}
