// Reads the installed script of an agent that has no command hooks, so that `doctor` can probe it.
import { createProblem, createWarning, type Diagnostic } from "../../core/agent/diagnostic.ts";
import { describeInitInstallation, type InspectionResult, type Installation } from "../../core/agent/inspector.ts";
import type { InstallScope } from "../../core/projects/receipts.ts";
import { readText } from "../../core/system/fs.ts";
import { appendChecksum } from "../../core/util/checksum.ts";
import { normalizeLineEndings } from "../../core/util/text.ts";
import { createInstalledHook } from "./hook_inspection.ts";

const EVENTS = ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"];
const LIVE_EVENTS = EVENTS.toSpliced(2, 0, "PreToolUse", "PostToolUse", "PostToolUseFailure");

interface ScriptLayout extends Pick<Installation, "slot"> {
  agent: string;
  userFile: string;
  projectFile: string;
  generateSource(program: string, options: { liveTools: boolean }): string;
  /** Follows the path of a script that differs from `generateSource`. */
  mismatchMessage: string;
  /** Reports why the agent would not load a script that is installed at `scope`. */
  checkLoading(scope: InstallScope): Diagnostic[];
}

/** Inspects both scripts. A project's script is untrusted code, so a hook is only the command that it would spawn. */
export function inspectScripts(
  { agent, userFile, projectFile, slot, generateSource, mismatchMessage, checkLoading }: ScriptLayout,
): InspectionResult {
  const installs: Installation[] = [];
  const findings: Diagnostic[] = [];
  for (const file of [userFile, projectFile]) {
    const text = normalizeLineEndings(readText(file) ?? "");
    if (!text) continue;
    const program = String(JSON.parse(/^const PROGRAM = ("(?:[^"\\\n]|\\["\\])*");$/m.exec(text)?.[1] ?? '""'));
    const liveTools = text.includes('"PreToolUse"');
    const projectScope = program === "debrief" ? "shared" : "local";
    const scope = file === userFile ? "user" : projectScope;
    const description = describeInitInstallation(agent, scope);
    if (text !== appendChecksum(generateSource(program, { liveTools }), "script")) {
      const fix = `${description.repair}; if you edited the file, delete it first`;
      findings.push((program ? createWarning : createProblem)(`${file} ${mismatchMessage}`, fix));
    }
    if (!program) continue;
    const hooks = (liveTools ? LIVE_EVENTS : EVENTS).map((event) =>
      createInstalledHook(event, program, [program, "hook", "--agent", agent], 30)
    );
    installs.push({ ...description, file, hooks, slot });
    findings.push(...checkLoading(scope));
  }
  return { installs, findings };
}
