import type { Trigger } from "../sessions/trigger.ts";
import { formatCount } from "../util/text.ts";

export function describeTrigger(trigger: Trigger): string {
  switch (trigger.reason) {
    case "messages":
      return `has reached ${formatCount(trigger.count, "prompt")}`;
    case "friction":
      return `had friction (${trigger.causes.slice(0, 3).join(", ")})`;
    case "context":
      return `has used ${trigger.percent}% of its context`;
    case "compaction":
      return `was compacted${trigger.reflection ? ` (reflection saved in ${trigger.reflection})` : ""}`;
  }
}
