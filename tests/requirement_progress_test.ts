import { assertEquals, assertNotMatch } from "@std/assert";
import { join } from "@std/path";
import * as fc from "fast-check";
import { compileCheck } from "../core/rules/checks/matcher.ts";
import { isRequirementMet, readRecordedCalls } from "../core/rules/checks/recorded_calls.ts";
import { hasRequiredCommandSucceeded } from "../core/rules/checks/requirement_progress.ts";
import { getStorePath } from "../core/store/layout.ts";
import { claude } from "../hooks/claude/adapter.ts";
import { createSandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

Deno.test("hasRequiredCommandSucceeded equals a full read after every row, and after a truncation", async () => {
  await using sandbox = createSandbox();
  const [host, source] = [sandbox.createHost(), { ...claude.transcripts, streamedWriteDelayMs: 1 }];
  const matcher = compileCheck({ kind: "require", require: "task lint", before: "git commit" });
  const steps = fc.array(fc.constantFrom("edit", "lint", "failed lint", "other"), { minLength: 3, maxLength: 6 });
  const outcomes = new Set<boolean>();
  const checkSteps = (steps: string[]) => {
    const session = createClaudeSession(sandbox);
    session.appendReply("x".repeat(300_000));
    const head = sandbox.read(session.path) ?? "";
    for (const step of steps) {
      if (step === "edit") session.appendEdit(join(sandbox.project, "a.ts"));
      else {
        const command = step === "other" ? "ls" : "task lint";
        session.appendToolCall("Bash", { input: { command }, failed: step === "failed lint" });
      }
    }
    const rows = (sandbox.read(session.path) ?? "").slice(head.length).split(/(?<=\n)/);
    const checked = { key: `claude-${session.id}`, id: session.id, source, locations: [session.path] };
    for (const rowCount of [...rows.keys(), rows.length, 0]) {
      sandbox.write(session.path, head + rows.slice(0, rowCount).join(""));
      const expected = isRequirementMet(matcher, readRecordedCalls(host, source, [session.path]));
      assertEquals(hasRequiredCommandSucceeded(host, matcher, checked), expected);
      assertNotMatch(Deno.readTextFileSync(getStorePath(host, "checkProgress", checked.key)), /task lint/);
      outcomes.add(expected);
    }
  };
  await fc.assert(fc.property(steps, checkSteps), { seed: 1, numRuns: 10 });
  assertEquals(outcomes.size, 2);
});

Deno.test("hasRequiredCommandSucceeded reads again only if Claude Code can have buffered rows", async () => {
  await using sandbox = createSandbox();
  const matcher = compileCheck({ kind: "require", require: "task lint", before: "git commit" });
  const session = createClaudeSession(sandbox);
  session.appendToolCall("Bash", { input: { command: "task lint" } });
  const lintText = Deno.readTextFileSync(session.path);
  session.appendEdit(join(sandbox.project, "a.ts"));
  const fullText = Deno.readTextFileSync(session.path);
  const isAllowed = (writtenText: string, ageMs: number) => {
    sandbox.write(session.path, writtenText);
    const now = Number(Deno.statSync(session.path).mtime) + ageMs;
    const readEntries = (...args) => {
      claude.transcripts.readEntries(...args);
      sandbox.write(session.path, fullText);
      Deno.utimeSync(session.path, 0, new Date(now - ageMs));
    };
    const checked = { key: "claude-a", source: { ...claude.transcripts, readEntries }, locations: [session.path] };
    return hasRequiredCommandSucceeded({ ...sandbox.createHost(), now: () => now }, matcher, checked);
  };
  const textWithoutEditResult = fullText.replace(/.*\n$/, "");
  assertEquals([isAllowed(lintText, 0), isAllowed(textWithoutEditResult, 5000), isAllowed(lintText, 5000)], [
    false,
    false,
    true,
  ]);
});
