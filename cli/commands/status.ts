import { readPriceOverrides } from "../../core/history/price_overrides.ts";
import { getSessionStatus } from "../../core/services/status.ts";
import { catchError } from "../../core/system/fs.ts";
import { type Commands, JSON_FLAG, SESSION_FLAG } from "../command.ts";
import { print, printJson, printWarning } from "../io.ts";
import { printStatusline } from "../statusline.ts";
import { formatStatusPanel } from "../view/status.ts";

export const commands: Commands = {
  status: {
    description: "Show the current session: time, tokens, cost, tools, files, next reminder, sync",
    flags: { ...SESSION_FLAG, ...JSON_FLAG },
    async run({ app, hasFlag, getFlag }) {
      const status = await getSessionStatus(app, getFlag("session"));
      catchError(() => readPriceOverrides(app), printWarning);
      if (hasFlag("json")) printJson(status);
      else print(await formatStatusPanel(status, app.now()));
    },
  },
  statusline: {
    description:
      "Print the session in one line, for an agent's status line\nReads the agent's JSON on stdin, and always exits with 0.",
    flags: SESSION_FLAG,
    run: ({ app, getFlag }) => printStatusline(app, getFlag("session")),
  },
};
