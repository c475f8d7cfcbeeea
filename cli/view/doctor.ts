import { type AppContext, getAgent } from "../../core/agent/registry.ts";
import type { Diagnosis } from "../../core/doctor/diagnose.ts";
import { formatCount, sanitizeLine } from "../../core/util/text.ts";
import { formatDuration } from "../../core/util/time.ts";
import { formatColumns } from "./columns.ts";
import { wrapText } from "./wrap.ts";

const TITLES = { problem: ["Problem", "Fix"], warning: ["Warning", "Fix"], pending: ["Pending", "Next"] };

export async function formatDiagnosis(
  app: AppContext,
  { paths, installs, check_hooks, findings }: Diagnosis,
  width: number,
): Promise<string> {
  const pathTable = await formatColumns([
    ["Project:", paths.project],
    ["Store:", paths.store],
    ["Log:", paths.log],
    ["PreCompact log:", paths.compaction_log],
    ["Reflect state:", paths.reflect_state],
  ]);
  const probeTables = await Promise.all(installs.map(async ({ agent, name, file, hooks }) => {
    const rows = hooks.map(({ event, ms, last_fired }) => [
      `  ${ms === undefined ? "✗" : "✓"} ${event}`,
      ms === undefined ? "not verified" : `ran in ${ms} ms`,
      last_fired ? `last fired ${formatDuration(app.now() - Date.parse(last_fired))} ago` : "not yet fired here",
    ]);
    return `${sanitizeLine(`${getAgent(app, agent).displayName}, ${name}: ${file}`)}\n${await formatColumns(rows)}`;
  }));
  const checkHookLines = check_hooks.map(({ agent, file, ms }) =>
    `${sanitizeLine(`${getAgent(app, agent).displayName}, check hooks: ${file}`)}\n  ${
      ms === undefined ? "✗ not verified" : `✓ denied a test command in ${ms} ms`
    }`
  );
  const { problem = [], warning = [], pending = [] } = Object.groupBy(findings, ({ level }) => level);
  const diagnostics = [...problem, ...warning, ...pending].map(({ level, what, fix }) => {
    const [title, fixTitle] = TITLES[level];
    return wrapText(`${title}: ${sanitizeLine(what)}\n    ${fixTitle}: ${sanitizeLine(fix)}`, width, "    ");
  });
  const counts = [
    problem.length ? formatCount(problem.length, "problem") : "No problems",
    warning.length && formatCount(warning.length, "warning"),
    pending.length && formatCount(pending.length, "pending step"),
  ];
  return [pathTable, ...probeTables, ...checkHookLines, ...diagnostics, `${counts.filter(Boolean).join(", ")}.`].join(
    "\n\n",
  );
}
