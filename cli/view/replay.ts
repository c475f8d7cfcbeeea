import { describeTrigger } from "../../core/reminders/message.ts";
import type { ReplayResult } from "../../core/services/replay.ts";
import { formatCount } from "../../core/util/text.ts";
import { formatLocalMinute } from "../../core/util/time.ts";
import { formatColumns } from "./columns.ts";

export async function formatReplay({ triggers, prompts, attended, skipped }: ReplayResult): Promise<string> {
  const table = await formatColumns(triggers.map((trigger) => [
    formatLocalMinute(trigger.at),
    `prompt ${trigger.prompt}`,
    trigger.reason,
    trigger.reason === "session_end" ? "gets an automatic entry in the daily feedback" : describeTrigger(trigger),
  ]));
  const summary = [
    `${formatCount(triggers.length, "trigger")} in ${formatCount(prompts, "prompt")}`,
    !attended && "unattended session",
    skipped && `${formatCount(skipped, "invalid line")} skipped`,
  ];
  return `${table && `${table}\n`}${summary.filter(Boolean).join("; ")}.`;
}
