import { createDetailBuilder } from "../../core/search/session_detail.ts";
import { findSessionInHistory } from "../../core/services/find_session.ts";
import { type Commands, JSON_FLAG } from "../command.ts";
import { loadHistory } from "../filter.ts";
import { printJson, printWarning } from "../io.ts";
import { getTerminalWidth, printStyled } from "../terminal.ts";
import { formatSessionDetail } from "../view/session_detail.ts";

export const commands: Commands = {
  show: {
    description: "Show a session turn by turn, with its cost by token type, model and subagent\n" +
      "ID is any unique prefix or suffix of a session's ID, in any project.",
    operands: "ID",
    flags: JSON_FLAG,
    async run({ app, operands: [id = ""], hasFlag }) {
      const history = await loadHistory(app);
      const { summary, ledger } = await findSessionInHistory(app, history, id);
      const detail = await createDetailBuilder(app, history)(summary, ledger);
      detail.errors.forEach(printWarning);
      if (hasFlag("json")) printJson(detail);
      else printStyled(app.env, await formatSessionDetail(detail, getTerminalWidth(app.env)));
    },
  },
};
