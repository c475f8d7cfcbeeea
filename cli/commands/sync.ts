import { readSyncConfig } from "../../core/sync/config.ts";
import { getSyncStatus } from "../../core/sync/status.ts";
import { formatCount, getErrorMessage } from "../../core/util/text.ts";
import { type Commands, getExclusiveFlag, JSON_FLAG, parseDayFlag } from "../command.ts";
import { createProgressReporter, print, printDiagnostic, printError, printJson } from "../io.ts";

export const commands: Commands = {
  sync: {
    description: "Send queued records and the changes in open sessions\nExits with 1 if anything could not be sent.",
    flags: {
      "dry-run": "Print the requests, with the credentials hidden, and send nothing",
      past: "Also send the chosen projects' sessions from before the setup",
      "since DAY": "The same, for those that ran on this local day or later: 2027-01-04, today, or 7d",
      refused: "Retry the records that the server rejected",
      json: `${JSON_FLAG.json}; with --dry-run, one request per line`,
    },
    async run(invocation) {
      const { app, hasFlag } = invocation;
      const since = getExclusiveFlag(invocation, ["past", "since"]) && (parseDayFlag(invocation, "since") ?? "");
      const options = { since, refused: hasFlag("refused") };
      const config = readSyncConfig(app);
      if (!config) throw new Error("Sync is off. `debrief setup` chooses a destination");
      const { listPendingRequests, syncNow } = await import("../../core/sync/manual.ts");

      if (hasFlag("dry-run")) {
        const { formatSyncRequest } = await import("../view/sync.ts");
        let requestCount = 0;
        for await (const request of listPendingRequests(app, config, options)) {
          print(formatSyncRequest(config, request, { json: hasFlag("json") }));
          requestCount++;
        }
        return printError(`${formatCount(requestCount, "request")} would be made. Nothing was sent.`);
      }

      let skippedCount = 0;
      const sent = await syncNow(app, config, options, createProgressReporter("Queueing sessions"), (error) => {
        skippedCount++;
        printDiagnostic(`skipped a session: ${getErrorMessage(error)}`);
      });
      const status = getSyncStatus(app);
      if (hasFlag("json")) printJson({ records: sent, ...status });
      else print(`Sent ${formatCount(sent.accepted, "record")} to ${config.url}.\n${status.line}`);
      return status.queued || sent.refused || skippedCount ? 1 : 0;
    },
  },
};
