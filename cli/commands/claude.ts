import { updateRuleHooks } from "../../core/services/rule_hooks.ts";
import { findOnPath } from "../../core/system/executable.ts";
import { sanitizeLine } from "../../core/util/text.ts";
import { prepareLaunch } from "../../hooks/claude/packaging/launch.ts";
import type { Commands } from "../command.ts";
import { runInForeground } from "../foreground.ts";
import { printDiagnostic, printError } from "../io.ts";

export const commands: Commands = {
  claude: {
    description:
      "Start Claude Code with Debrief's plugin, which is installed or refreshed first\nARGS go to Claude Code.",
    operands: "[ARGS...]",
    forwardsArgs: true,
    async run({ app, operands }) {
      const [program] = findOnPath(app, "claude");
      if (!program) throw new Error("Cannot start Claude Code: `claude` is not on PATH");
      const { args, warning } = prepareLaunch(app, operands);
      if (warning) printDiagnostic(warning);
      for (const note of await updateRuleHooks(app)) printError(sanitizeLine(note));
      return await runInForeground(program, args);
    },
  },
};
