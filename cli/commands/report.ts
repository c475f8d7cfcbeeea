import { addPreviousPeriod } from "../../core/history/comparison.ts";
import type { AppContext } from "../../core/agent/registry.ts";
import { buildReport, GROUPINGS } from "../../core/history/report.ts";
import { SORT_FIELDS, sortRows } from "../../core/history/sorting.ts";
import { takeInvalidLines } from "../../core/services/invalid_lines.ts";
import { formatLocalDay } from "../../core/util/time.ts";
import { sanitizeLine } from "../../core/util/text.ts";
import { createIdAbbreviator } from "../../core/sessions/id_prefix.ts";
import { type Commands, getExclusiveFlag, JSON_FLAG, parseChoice, parseLimitFlag } from "../command.ts";
import { FILTER_FLAGS, loadFilteredHistory } from "../filter.ts";
import { print, printJson, printWarning } from "../io.ts";
import { writeOutputFile } from "../output_file.ts";
import { getTerminalWidth } from "../terminal.ts";
import { formatInvalidLines } from "../view/invalid_lines.ts";
import { formatReportCsv, formatReportTable } from "../view/report.ts";

function formatSearchedDirectories(app: AppContext): string {
  // `loadFilteredHistory` has already printed the errors.
  const directories = app.agents.flatMap(({ transcripts }) => transcripts.listDirectories(app, () => {}));
  return [
    "Searched for transcripts in:",
    ...directories.map((directory) => `  ${sanitizeLine(directory)}`),
    "To add a directory, run `debrief config set transcripts.AGENT DIR`.",
  ].join("\n");
}

export const commands: Commands = {
  report: {
    description:
      "Show this project's history: sessions, tokens, cost and tools\nSessions from before the install count too.",
    flags: {
      "by FIELD": `Group by ${GROUPINGS.join(", ")} (default: day)`,
      "sort FIELD": `Sort by ${SORT_FIELDS.join(", ")}`,
      "limit N": "Show at most N rows",
      ...FILTER_FLAGS,
      ...JSON_FLAG,
      csv: "Print CSV",
      "html FILE": "Write a page with charts to share: no prompts, no script",
    },
    async run(invocation) {
      const { app, getFlag } = invocation;
      const by = parseChoice(invocation, "by", GROUPINGS) ?? "day";
      const format = getExclusiveFlag(invocation, ["json", "csv", "html"]);
      const order = { field: parseChoice(invocation, "sort", SORT_FIELDS), limit: parseLimitFlag(invocation) };
      const waitsForCommands = by === "command" || by === "error" || format === "html";
      const selection = await loadFilteredHistory(invocation, { allProjects: by === "project", waitsForCommands });
      const { sessions, period } = selection;
      const report = sortRows(
        addPreviousPeriod(buildReport(sessions, by, period), sessions, period, formatLocalDay(app.now())),
        order,
      );
      if (format === "json") return printJson(report);
      if (format === "csv") return print(formatReportCsv(report));
      if (!format) {
        const searchNote = sessions.some(({ buckets }) => buckets.length) ? [] : [formatSearchedDirectories(app)];
        const invalidLines = report.skipped_lines ? formatInvalidLines(takeInvalidLines(app, sessions)) : "";
        const table = await formatReportTable(report, getTerminalWidth(app.env), selection);
        return print([table, invalidLines && `Skipped ${invalidLines}`, ...searchNote].filter(Boolean).join("\n"));
      }
      const { renderReportPage } = await import("../dashboard/report_page.tsx");
      const { buildOverview } = await import("../../core/services/dashboard.ts");
      const overview = await buildOverview(app, selection, printWarning);
      const abbreviateId = createIdAbbreviator(selection.history.sessions);
      const sessionRows = buildReport(sessions, "session", period).rows.map((row) => ({
        ...row,
        key: abbreviateId(row.key),
      }));
      const html = renderReportPage(overview, report, sessionRows);
      print(`Wrote ${writeOutputFile(app, getFlag("html") ?? "", html, { overwrite: true })}`);
    },
  },
};
