// OpenCode starts slowly, so each test covers several behaviors in one process.
import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { readSession } from "../../core/sessions/state.ts";
import { countOccurrences, waitUntil } from "../support/sandbox.ts";
import { installDebrief, sendPrompts, withAgents } from "./harness.ts";
import { opencode, openOpencode } from "./opencode.ts";

const RULE = "Never edit generated code.";
const CORRECTION = "No, that's wrong. Don't touch the zebra table.";

const createPatchStep = (path: string) => ({
  tool: { name: "apply_patch", input: { patchText: `*** Begin Patch\n*** Add File: ${path}\n+x\n+y\n*** End Patch` } },
});

Deno.test("opencode: a session with a subagent, an automatic compaction and a fork has exact totals", () =>
  withAgents([opencode], async (sandbox, model) => {
    sandbox.writeUserSettings({ reflect: { backup: true } });
    await sandbox.runSuccessfully(["init", "--claude", "--yes"]);
    assertStringIncludes(await sandbox.runSuccessfully(["init", "--opencode", "--yes"]), "npm install");
    await sandbox.runSuccessfully(["rules", "add", RULE, "--deny-path", "generated/**"]);
    const session = await openOpencode(sandbox);
    const parentId = session.id();

    model.script.push(opencode.subagentStep, opencode.createWriteStep(join(sandbox.project, "generated", "a.ts")));
    await sendPrompts(sandbox, opencode, session, "Delegate this.");
    assertEquals(countOccurrences(model.getTurnRequests()[1].body, `- ${RULE}`), 1);
    assertStringIncludes(model.getTurnRequests()[2].body, `Project rule (Debrief): ${RULE}`);

    model.script.push({ shell: "true", context: 99_000 });
    await sendPrompts(sandbox, opencode, session, CORRECTION);
    assertStringIncludes(model.requests.find(({ kind }) => kind === "summary").body, `“${CORRECTION}”`);
    assertStringIncludes(model.getLastTurnBody(), `“${CORRECTION}”`);
    assertEquals(countOccurrences(model.getLastTurnBody(), `- ${RULE}`), 1);

    model.script.push({ shell: `${sandbox.binary} status --json` });
    await session.sendPrompt("/debrief-status");
    assertStringIncludes(model.getLastTurnBody(), "skill status --agent opencode");
    assertStringIncludes(model.getLastTurnBody(), `session_id\\": \\"${parentId}`);

    await session.fork();
    model.script.push(createPatchStep("generated/b.ts"), createPatchStep("source.ts"));
    await session.post(`/session/${session.id()}/message`, {
      model: { providerID: "local", modelID: "gpt-5" },
      parts: [{ type: "text", text: "Patch the giraffe." }],
    });
    assertEquals([sandbox.read("generated/b.ts"), sandbox.read("source.ts")], [undefined, "x\ny\n"]);
    await session.compact();
    await session.close();
    await waitUntil("both sessions to end", () => countOccurrences(sandbox.readLog(), "[SessionEnd]") === 2);

    // The handover of a manual compaction reaches a later process, and an unattended one.
    await sandbox.exec(join(sandbox.rootDir, "bin", "opencode"), ["run", "--session", session.id(), "Go on."]);
    assertEquals(countOccurrences(model.getLastTurnBody(), "“Patch the giraffe.”"), 1);
    assertEquals(countOccurrences(model.getLastTurnBody(), `- ${RULE}`), 1);
    await sandbox.waitForWorker();

    const { totals } = await sandbox.runJson(["report"]);
    const { turn, summary } = model.served;
    for (const kind of ["input", "output", "cache_read"]) assertEquals(totals.tokens[kind], turn[kind] + summary[kind]);
    assertEquals([totals.sessions, totals.prompts, totals.tool_calls, totals.tool_failures], [2, 4, 6, 0]);
    assertEquals([totals.compactions, totals.lines_added], [2, 2]);
    const { rules: [{ violations }] } = await sandbox.runJson(["rules"]);
    assertEquals(violations.blocked, 2);
    const { matches } = await sandbox.runJson(["search", "zebra"]);
    assertEquals(matches.map(({ session_id }) => session_id), [parentId]);
    const backup = Deno.openSync(join(sandbox.store, "backups", `opencode-${parentId}.jsonl.gz`));
    assertStringIncludes(
      await new Response(backup.readable.pipeThrough(new DecompressionStream("gzip"))).text(),
      "zebra",
    );
    assertNotMatch(sandbox.readLog(), /Failure/);
    assert((await sandbox.runJson(["doctor", "--opencode"])).ok);

    await sandbox.runSuccessfully(["uninstall"]);
    assertEquals([...Deno.readDirSync(sandbox.project)].map(({ name }) => name).sort(), [".git", "source.ts"]);
  }));

Deno.test("opencode run: resume starts an unattended session in the original directory, with rules and no reminder", () =>
  withAgents([opencode], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
    await installDebrief(sandbox, opencode, "--user");
    await sandbox.runSuccessfully(["rules", "add", RULE]);
    await sandbox.exec(join(sandbox.rootDir, "bin", "opencode"), ["run", 'Say "hello" twice.']);
    assertMatch(sandbox.readLog(), /source=startup[^]*\[SessionEnd\]/);
    const { id, turns } = await sandbox.runJson(["show", "ses_"]);
    assertEquals(turns.map(({ prompt }) => prompt), ['Say "hello" twice.']);
    assertEquals(readSession(sandbox.createHost(), `opencode-${id}`).reminderQueue, { pending: [] });

    await sandbox.runSuccessfully(["resume", id], { cwd: sandbox.home, env: { PWD: sandbox.home } });
    for (const text of ["[Debrief resume]", "twice.", `- ${RULE}`]) assertStringIncludes(model.getLastTurnBody(), text);
    const { totals } = await sandbox.runJson(["report"]);
    assertEquals([totals.sessions, totals.prompts], [2, 1]);
  }));
