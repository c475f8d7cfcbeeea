// Demonstrates Debrief in a temporary HOME. The agent is simulated; all output comes from the binary.
import { join } from "@std/path";
import { parseCommandLine } from "../../core/util/shell.ts";
import { formatLocalDay } from "../../core/util/time.ts";
import { createOtlpBackend } from "../../tests/support/otlp.ts";
import { createSandbox } from "../../tests/support/sandbox.ts";
import { createClaudeSession } from "../../tests/support/session.ts";
import { startSyncServer } from "../../tests/support/sync_server.ts";
import { ROOT } from "../provide.ts";
import { writePastTranscripts } from "./past.ts";

await using sandbox = createSandbox();
// Days are local, so the binary keeps this machine's time zone.
sandbox.env.TZ = Intl.DateTimeFormat().resolvedOptions().timeZone;
await using collector = startSyncServer(createOtlpBackend());

const printHeading = (title: string): void => console.log(`\n%c== ${title} ==`, "font-weight: bold");

function printBlock(label: string, text = ""): void {
  if (!text) throw new Error(`Cannot print "${label}": expected text, got none`);
  console.log(`\n${label}\n${text.trimEnd().replaceAll(sandbox.home, "~").replace(/^(?=.)/gm, "    ")}`);
}

async function runDebrief(line: string, stdin?: string): Promise<string> {
  const out = await sandbox.runSuccessfully(parseCommandLine(`debrief ${line}`).commands[0]?.args ?? [], { stdin });
  printBlock(`$ debrief ${line}${stdin ? ` <<EOF\n${stdin}\nEOF` : ""}`, out);
  return out;
}

printHeading("Install into a project that has three weeks of sessions");
writePastTranscripts(sandbox);
await runDebrief("init --claude --yes");

printHeading("A session: a correction, a rule, and 30 prompts");
const session = createClaudeSession(sandbox, { installed: true });
await session.start();
const prompts = [
  "Add a --json flag.",
  "No, that's wrong. Use pnpm here, not npm.",
  "Remember: never edit files under vendor/.",
];
for (let n = 1; n <= 30; n++) {
  const prompt = prompts[n - 1] ?? `Go on with step ${n}.`;
  const modelContext = await session.sendPrompt(prompt);
  if (n <= prompts.length) console.log(`> ${prompt}`);
  if (modelContext || n === 30) printBlock(`At prompt ${n} the agent is told:`, modelContext);
  if (n % 10 === 1) session.appendEdit(join(sandbox.project, "src", `step${n}.ts`));
  if (n % 12 === 1) session.appendToolCall("Edit", { failed: true, output: "String to replace not found in file." });
}
await runDebrief("status");

printHeading("A compaction");
printBlock("Afterwards the agent is told:", (await session.compact()).model);

printHeading("/reflect: the agent proposes, and you approve");
const digest = await runDebrief("reflect digest");
const evidence = digest.split(/^- /m).flatMap((item) => /^(s-\w+)[^“]*“.*pnpm/.exec(item)?.[1] ?? []);
const proposed = await runDebrief(
  "reflect propose",
  `proposals:\n  - rule: Use pnpm, never npm.\n    evidence: [${evidence.join(", ")}]\n` +
    "    checks:\n      - deny_command: npm install",
);
await runDebrief(/To accept: debrief (.*pnpm.*)/.exec(proposed)?.[1] ?? "");

printHeading("The remember: prompt is a proposal too");
await runDebrief("rules accept");

printHeading("The next session gets the rules, and the check denies a call");
const nextSession = createClaudeSession(sandbox, { installed: true, start: Date.now() });
printBlock("Any agent is told:", (await nextSession.start()).model);
await nextSession.sendPrompt("Add zod.");
for (const command of ["CI=1 npm install zod", "pnpm install zod"]) {
  const response = await nextSession.runHook("PreToolUse", { tool_name: "Bash", tool_input: { command } });
  const reason = JSON.parse(response || "{}").hookSpecificOutput?.permissionDecisionReason;
  printBlock(`The agent runs \`${command}\`:`, reason ?? "Allowed.");
  const denial = reason && { failed: true, output: `PreToolUse:Bash hook error: ${reason}` };
  nextSession.appendToolCall("Bash", { input: { command }, ...denial });
}
await runDebrief("rules");

printHeading("/debrief: feedback for the tools' maintainers");
await runDebrief(
  `feedback add --session ${session.id}`,
  "worked: []\nhurt:\n  - what: Edits failed when the same lines had just been reformatted.\n    tool: Edit\nsuggestions: []",
);
printBlock("Today's file:", sandbox.read(`.debrief/feedback/feedback-${formatLocalDay(Date.now())}.md`));

printHeading("History, and sync to a receiver on this machine");
await session.end();
await runDebrief("report --by week");
const page = join(ROOT, "dist", "dashboard.html");
await sandbox.runSuccessfully(["dashboard", "--no-open", "--out", page]);
await runDebrief(`setup --otlp ${collector.url}`);
await runDebrief("sync --past");

printHeading("Diagnose and uninstall");
await runDebrief("doctor");
await runDebrief("uninstall");
console.log(
  `\n\`git status\` there shows ${
    sandbox.git("status", "--short") || "nothing"
  }. The dashboard is dist/dashboard.html.`,
);
