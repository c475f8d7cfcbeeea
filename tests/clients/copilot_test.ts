// Behavior that is specific to Copilot CLI.
import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { listSessionKeys } from "../../core/sessions/state.ts";
import { countOccurrences } from "../support/sandbox.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import { installDebrief, withAgents } from "./harness.ts";

const RULE = "Feed the okapi first.";
const CORRECTION = "No, that's wrong. Don't touch the zebra table.";

const runPrintMode = (sandbox, prompt) =>
  sandbox.exec(join(sandbox.rootDir, "bin", "copilot"), ["-p", prompt, "--allow-all"]);

Deno.test("copilot: the next tool call or prompt after a compaction delivers the rules and the handover once", () =>
  withAgents([copilot], async (sandbox, model) => {
    await installDebrief(sandbox, copilot);
    await sandbox.runSuccessfully(["rules", "add", RULE]);
    const session = await copilot.open(sandbox);
    await session.sendPrompt(CORRECTION);
    const transcriptPath = join(sandbox.home, ".copilot", "session-state", session.id(), "events.jsonl");
    // The compaction runs in the background, and finishes only between requests. One tool call follows it.
    const callToolUntilCompacted = () => {
      if (!sandbox.read(transcriptPath)?.includes("session.compaction_complete")) {
        model.script.push(callToolUntilCompacted);
      }
      return { shell: "true" };
    };
    model.script.push({ context: 97_000, shell: "true" }, callToolUntilCompacted);
    const countCopies = () => [RULE, `“${CORRECTION}”`].map((text) => countOccurrences(model.getLastTurnBody(), text));
    await session.sendPrompt("Go on.");
    assertEquals([model.requests.filter(({ kind }) => kind === "summary").length, countCopies()], [1, [1, 1]]);
    await session.compact();
    await session.sendPrompt("Go on.");
    await session.close();
    assertEquals(countCopies(), [1, 1]);
    const { totals } = await sandbox.runJson(["report"]);
    assertEquals(totals.tokens.output, model.served.turn.output + model.served.summary.output);
  }));

Deno.test("copilot: beside Claude Code's install, an editor's session counts once and stays open between turns", () =>
  withAgents([copilot], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 2 } });
    await installDebrief(sandbox, copilot, "--claude");
    const session = await copilot.open(sandbox);
    for (const prompt of ["one", "remember: feed the zebra first", "/reflect"]) await session.sendPrompt(prompt);
    await session.close();
    const body = model.getLastTurnBody();
    assertEquals(["Debrief: session", "debrief rules accept"].map((text) => countOccurrences(body, text)), [1, 1]);
    assertStringIncludes(body, "skill reflect --agent copilot");
    assertEquals(listSessionKeys(sandbox.createHost()), [`copilot-${session.id()}`]);
    assertEquals((await sandbox.runJson(["status"])).prompts, 2);
    assertNotMatch(sandbox.readLog(), /SessionEnd|Failure/);
  }));

Deno.test("copilot: Claude Code's check hooks allow a call if the binary is missing or crashes", () =>
  withAgents([copilot], async (sandbox, model) => {
    const program = join(sandbox.rootDir, "bin", "debrief");
    Deno.symlinkSync(sandbox.binary, program);
    await installDebrief(sandbox, copilot, "--claude");
    await sandbox.runSuccessfully(["rules", "add", RULE, "--deny-command", "touch"]);
    const session = await copilot.open(sandbox);
    async function canCreateFile(path) {
      model.script.push({ shell: `touch ${path}` });
      await session.sendPrompt("Go on.");
      return sandbox.read(path) !== undefined;
    }
    const results = [await canCreateFile("working")];
    Deno.removeSync(program);
    results.push(await canCreateFile("missing"));
    Deno.writeTextFileSync(program, "#!/bin/sh\nkill -SEGV $$\n", { mode: 0o755 });
    results.push(await canCreateFile("crashing"));
    await session.close();
    assertEquals(results, [false, true, true]);
  }));

Deno.test("copilot: print mode gets the rules but no reminder, and a nested subagent belongs to its session", () =>
  withAgents([copilot], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
    await installDebrief(sandbox, copilot);
    await sandbox.runSuccessfully(["rules", "add", RULE, "--require", "test -d .git", "--before", "mkdir"]);
    model.script.push(copilot.subagentStep, copilot.subagentStep, { shell: "mkdir denied" }, { shell: "true" });
    await runPrintMode(sandbox, "Delegate this.");
    const bodies = model.getTurnRequests().map(({ body }) => body);
    assertEquals(bodies.slice(0, 3).map((body) => countOccurrences(body, RULE)), [1, 1, 1]);
    assertStringIncludes(bodies[3], "Project rule (Debrief)");
    assertNotMatch(bodies.join(), /Debrief: session/);
    assertEquals(listSessionKeys(sandbox.createHost()).length, 1);
    assertMatch(sandbox.readLog(), /SessionEnd/);
    assertEquals((await sandbox.runJson(["report"])).totals.tokens.output, model.served.turn.output);
  }));

Deno.test("copilot: a path check denies apply_patch", () =>
  withAgents([copilot], async (sandbox, model) => {
    // Only a model from the built-in catalog gets this tool.
    Deno.removeSync(join(sandbox.home, ".copilot", "providers.json"));
    Object.assign(sandbox.env, {
      COPILOT_MODEL: "gpt-5.5",
      COPILOT_PROVIDER_BASE_URL: `${model.url}/v1`,
      COPILOT_PROVIDER_WIRE_API: "responses",
    });
    await installDebrief(sandbox, copilot);
    await sandbox.runSuccessfully(["rules", "add", RULE, "--deny-path", "*.lock"]);
    model.script.push(...["a.lock", "a.ts"].map(codex.createWriteStep));
    const { err: summary } = await runPrintMode(sandbox, "Go on.");
    assertEquals([sandbox.read("a.lock"), sandbox.read("a.ts")], [undefined, "x\n"]);
    const { totals } = await sandbox.runJson(["report"]);
    assertEquals([totals.tool_calls, totals.tool_failures], [2, 0]);
    assertMatch(summary, new RegExp(`Changes +\\+${totals.lines_added} -0`));
  }));

Deno.test("copilot: doctor has a finding exactly when the agent runs no hook", () =>
  withAgents([copilot], async (sandbox) => {
    await installDebrief(sandbox, copilot);
    const configurations = [
      { config: {}, settings: {}, expected: /once it trusts/ },
      { config: { trustedFolders: [sandbox.home] }, settings: { disableAllHooks: true }, expected: /disableAllHooks/ },
      { config: { trustedFolders: [sandbox.home] }, settings: {}, expected: /"ok": ?true/ },
    ];
    for (const { config, settings, expected } of configurations) {
      sandbox.write(join(sandbox.home, ".copilot", "config.json"), config);
      sandbox.write(".github/copilot/settings.json", settings);
      await runPrintMode(sandbox, "hello");
      const { out } = await sandbox.run(["doctor", "--json"]);
      assertMatch(out, expected);
      assertEquals(sandbox.readLog().includes("[SessionStart]"), !JSON.parse(out).findings.length, String(expected));
    }
  }));
