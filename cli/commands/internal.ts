// Commands that agents and Debrief itself run.
import { getAgent } from "../../core/agent/registry.ts";
import { getErrorMessage, quoteShellArg } from "../../core/util/text.ts";
import { formatFeedbackInstructions } from "../../hooks/skills/feedback.ts";
import { formatPowerShellInstructions } from "../../hooks/skills/powershell.ts";
import { formatReflectInstructions } from "../../hooks/skills/reflect.ts";
import { type Commands, type Invocation, UsageError } from "../command.ts";
import { handleHookInput } from "../hook.ts";
import { print } from "../io.ts";

export const commands: Commands = {
  hook: {
    description: "Handle one agent event, given as JSON on stdin; always exits 0\n" +
      "EVENT is session_start, session_end, prompt, stop, tool_before, tool_after or precompact; by default the payload's.",
    operands: "[EVENT]",
    flags: {
      "agent NAME": "The agent that sends the event (default: claude)",
      remind: "At a compaction, hand over and remind",
      auto: "The same, and write a reflection file if auto-reflect is on",
      "log-only": "At a compaction, only write the log line",
      backup: "At a compaction, keep a compressed copy of the transcript",
      verbose: "Print the event and its effects to stderr",
    },
    run: ({ app }) => handleHookInput(app.agents, Deno.args.slice(1), { isExplicit: true }).then(() => 0),
  },
  skill: {
    description: "Print a skill's instructions for the agent: debrief, reflect or status",
    operands: "NAME",
    flags: {
      "agent NAME": "The agent that will read them",
      "as PROGRAM": "The command with which that agent runs Debrief",
    },
    run: printSkill,
  },
  worker: {
    description: "Run queued background jobs until the queue is empty",
    flags: {
      background: "Exit immediately if another worker is waiting",
      "ingest PID": "Read a share of the transcripts that process PID has queued",
      "extract PID": "Write the search text for a share of them",
    },
    async run({ app, hasFlag, getFlag }) {
      if (getFlag("ingest")) {
        const { ingestForParent } = await import("../../core/history/parallel_ingest.ts");
        return print(await ingestForParent(app, Number(getFlag("ingest"))));
      }
      if (getFlag("extract")) {
        const { extractForParent } = await import("../../core/search/parallel_extraction.ts");
        return await extractForParent(app, Number(getFlag("extract")));
      }
      const { runWorker } = await import("../../core/jobs/worker.ts");
      await runWorker(app, { isBackground: hasFlag("background") });
    },
  },
};

async function printSkill({ app, operands: [name], getFlag }: Invocation): Promise<void> {
  const program = getFlag("as") ?? "debrief";
  const agent = getAgent(app, getFlag("agent") ?? "claude");
  const printInstructions = (text: string, subcommand: string): void =>
    print(Deno.build.os === "windows" ? `${text}\n\n${formatPowerShellInstructions(program, subcommand)}` : text);
  if (name === "reflect") {
    printInstructions(formatReflectInstructions(quoteShellArg(program)), "reflect propose");
  } else if (name === "debrief") {
    const reflectCommand = agent.formatSkillCommand("reflect", app.env);
    printInstructions(formatFeedbackInstructions(quoteShellArg(program), reflectCommand), "feedback add");
  } else if (name === "status") {
    const { getSessionStatus } = await import("../../core/services/status.ts");
    const { formatStatusPanel } = await import("../view/status.ts");
    // Print an error as text, because a nonzero exit code aborts the skill.
    const panel = await getSessionStatus(app).then((status) => formatStatusPanel(status, app.now()), getErrorMessage);
    print(`Show the user this, as it is, in a code block, and add nothing:\n\n${panel}`);
  } else throw new UsageError(`Cannot select a skill: expected debrief, reflect or status; got "${name}"`);
}
