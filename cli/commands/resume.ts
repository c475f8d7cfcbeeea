import { getAgent } from "../../core/agent/registry.ts";
import { RESUME_LINE_SEPARATOR } from "../../core/agent/resume_text.ts";
import { buildResumeContext } from "../../core/services/resume.ts";
import { fitTextArgument } from "../../core/system/batch_arguments.ts";
import { findOnPath } from "../../core/system/executable.ts";
import { type Commands, JSON_FLAG, parseChoice } from "../command.ts";
import { runInForeground } from "../foreground.ts";
import { hasTerminal, print, printDiagnostic, printJson } from "../io.ts";

export const commands: Commands = {
  resume: {
    description: "Continue a session in a fresh context, in the same agent or another\nID is a prefix of a session id.",
    operands: "ID",
    flags: {
      "agent NAME": "Start this agent (default: the session's own)",
      print: "Print the text, and start no agent",
      ...JSON_FLAG,
    },
    async run(invocation) {
      const { app, operands: [id = ""], hasFlag } = invocation;
      const agentName = parseChoice(invocation, "agent", app.agents.map(({ name }) => name));
      const { session, directory, lines } = await buildResumeContext(app, id);
      if (hasFlag("json")) return printJson({ session_id: session.id, directory, text: lines.join("\n") });
      if (hasFlag("print")) return print(lines.join("\n"));

      const agent = getAgent(app, agentName ?? session.agent);
      const isInteractive = hasTerminal();
      const [name, ...args] = agent.buildStartCommand(lines.join(RESUME_LINE_SEPARATOR), { isInteractive });
      const [program] = findOnPath(app, name);
      if (!program) {
        throw new Error(`Cannot start ${agent.displayName}: \`${name}\` is not on PATH; --print prints the text`);
      }
      if (!directory) printDiagnostic("the session's directory no longer exists; using the current directory");
      return await runInForeground(program, args.map((arg) => fitTextArgument(program, arg)), directory);
    },
  },
};
