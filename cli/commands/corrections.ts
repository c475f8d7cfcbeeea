import { listCorrectionGroups } from "../../core/services/corrections.ts";
import { type Commands, JSON_FLAG } from "../command.ts";
import { FILTER_FLAGS, loadFilteredHistory } from "../filter.ts";
import { print, printJson, printWarning } from "../io.ts";
import { getTerminalWidth } from "../terminal.ts";
import { formatCorrectionGroups } from "../view/corrections.ts";

export const commands: Commands = {
  corrections: {
    description:
      "Show the corrections that you repeat, by topic\nLists the unreviewed corrections of the retention period, or of --since and --until.",
    flags: { ...FILTER_FLAGS, ...JSON_FLAG },
    async run(invocation) {
      const { app, hasFlag } = invocation;
      const selection = await loadFilteredHistory(invocation);
      const result = await listCorrectionGroups(app, selection, printWarning);
      if (hasFlag("json")) return printJson(result);
      print(await formatCorrectionGroups(result, { width: getTerminalWidth(app.env) }));
    },
  },
};
