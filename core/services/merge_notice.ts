import { listRelatedRoots, markNotified } from "../projects/relatives.ts";
import { openRules } from "../rules/rule_store.ts";
import { catchError, isPresent } from "../system/fs.ts";
import type { Host } from "../system/host.ts";
import { formatCount, quoteShellArg, sanitizeLine } from "../util/text.ts";

/** Returns, once for the project at `root`, a line that names a related project with rules and the merge command. */
export function takeMergeNotice(host: Host, root: string): string[] {
  for (const otherRoot of listRelatedRoots(host, root)) {
    const ruleCount = catchError(openRules(host, otherRoot, "project").read)?.rules.length;
    if (!ruleCount) continue;
    if (!markNotified(host, root)) break;
    const operands = (isPresent(otherRoot) ? [root, otherRoot] : [otherRoot, root]).map(quoteShellArg).join(" ");
    return [sanitizeLine(
      `Debrief: ${otherRoot} holds ${formatCount(ruleCount, "rule")}. ` +
        `If this is the same project, run: debrief projects merge ${operands}`,
    )];
  }
  return [];
}
