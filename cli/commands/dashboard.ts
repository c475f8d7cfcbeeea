import { getStorePath } from "../../core/store/layout.ts";
import { writePrivateFile } from "../../core/system/fs.ts";
import type { Commands } from "../command.ts";
import { FILTER_FLAGS, loadFilteredHistory } from "../filter.ts";
import { createProgressReporter, print, printWarning } from "../io.ts";
import { openInBrowser } from "../open_browser.ts";
import { writeOutputFile } from "../output_file.ts";

export const commands: Commands = {
  dashboard: {
    description:
      "Open an interactive page of costs, failures, rules and sessions\nIt contains your prompts; `report --html` writes a page to share.",
    flags: {
      ...FILTER_FLAGS,
      "out FILE": "Write the page to FILE (default: dashboard.html in the store)",
      "no-open": "Do not open the page in a browser",
    },
    async run(invocation) {
      const { app, hasFlag, getFlag } = invocation;
      const { buildDashboard } = await import("../dashboard/data.ts");
      const { renderDashboardPage } = await import("../dashboard/dashboard_page.ts");
      const selection = await loadFilteredHistory(invocation, { waitsForCommands: true });
      const dashboard = await buildDashboard(app, selection, {
        reportProgress: createProgressReporter("Reading sessions"),
        onError: printWarning,
      });
      const html = await renderDashboardPage(dashboard);
      const outputName = getFlag("out");
      const path = outputName
        ? writeOutputFile(app, outputName, html, { overwrite: true, isPrivate: true })
        : getStorePath(app, "dashboard");
      if (!outputName) writePrivateFile(path, html);
      print(`Wrote ${path}`);
      if (!hasFlag("no-open") && !await openInBrowser(app, path)) {
        print("Cannot start a browser; open that file in one.");
      }
    },
  },
};
