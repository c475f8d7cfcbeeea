import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { POSIX } from "../support/sandbox.ts";
import { AGENTS, assertContainsValues, createSandbox, loadRecording, RECORDED_TOTALS } from "./testdata.ts";

const RULE = "Answer in English.";
const CORRECTION = "No, never use npm here. Always use pnpm.";
const EXPECTED = {
  claude: { skill: "/debrief", failedTool: "Bash", compactsAt: 200_000 },
  codex: { skill: "$debrief", failedTool: "exec_command", compactsAt: 244_800 },
  pi: { skill: "/skill:debrief", failedTool: "bash", compactsAt: 83_616 },
};

for (const agent of AGENTS) {
  Deno.test(`hook: payloads recorded from ${agent}`, POSIX, async (test) => {
    await using sandbox = createSandbox();
    sandbox.writeUserSettings({ feedback: { min_messages: 2, retention_days: 0 } });
    await sandbox.runSuccessfully(["reflect", "propose"], { stdin: `proposals:\n  - rule: ${RULE}\n` });
    await sandbox.runSuccessfully(["reflect", "apply", (await sandbox.runJson(["reflect", "review"])).proposals[0].id]);
    const recording = loadRecording(sandbox, agent);
    const responses = await recording.playEvents();
    const getOutputs = (name: string) => responses.filter(({ event }) => event === name).map(({ stdout }) => stdout);
    const getContexts = (name: string) =>
      getOutputs(name).map((stdout) => {
        if (!stdout) return "";
        const { hookSpecificOutput, systemMessage: _, ...unknownFields } = JSON.parse(stdout);
        assertEquals([hookSpecificOutput.hookEventName, unknownFields], [name, {}]);
        return hookSpecificOutput.additionalContext;
      });
    const { skill, failedTool, compactsAt } = EXPECTED[agent];

    await test.step("SessionStart delivers the rule at startup and after the compaction", () => {
      assertEquals(getContexts("SessionStart").map((context) => context.includes(RULE)), [true, true]);
    });
    await test.step("SessionStart delivers the correction after the compaction", () => {
      assertStringIncludes(getContexts("SessionStart")[1], CORRECTION);
    });
    await test.step("UserPromptSubmit delivers a reminder at prompt min_messages only", () => {
      assertEquals(getContexts("UserPromptSubmit").map((context) => context.includes(skill)), [false, true, false]);
    });
    await test.step("PreCompact prints the correction for Claude Code only", () => {
      assertMatch(getOutputs("PreCompact").join(), agent === "claude" ? /^[^{].*Always use pnpm/s : /^$/);
    });
    await test.step("tool events, Stop and SessionEnd print nothing", () => {
      assertEquals(responses.filter(({ event, stdout }) => stdout && /Tool|Stop|End/.test(event)), []);
    });
    await test.step("status has the session's totals", async () => {
      assertContainsValues(await sandbox.runJson(["status", "--session", recording.sessionId]), {
        ...RECORDED_TOTALS[agent],
        agent,
        project: sandbox.project,
        files: 2,
        context: { compacts_at: compactsAt },
        skipped_lines: 0,
        failure: undefined,
      });
    });
    await test.step("report attributes the failure to the shell tool", async () => {
      const rows: { key: string; tool_failures: number }[] = (await sandbox.runJson(["report", "--by", "tool"])).rows;
      assertEquals(rows.filter((row) => row.tool_failures).map(({ key }) => key), [failedTool]);
    });
  });
}
