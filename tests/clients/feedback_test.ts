import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { SUBMISSION_TEMPLATE } from "../../core/feedback/experience.ts";
import { listFilesRecursively } from "../../core/system/fs.ts";
import { DAY_MS } from "../../core/util/time.ts";
import { createFeedbackFixture, PAIN, SUBMISSION } from "../support/feedback.ts";
import { countOccurrences, waitUntil } from "../support/sandbox.ts";
import { DRIVERS } from "./agents.ts";
import { claude, openClaude } from "./claude.ts";
import { installDebrief, sendPrompts, withAgents } from "./harness.ts";
import type { ModelRequest } from "./model.ts";

const CORRECTION = "No, that's wrong. Don't touch the zebra table.";
const ANY_SESSION_SETTINGS = { feedback: { min_messages: 2, min_duration_hours: 0 } };
const isReflection = ({ body }: ModelRequest) => body.includes("Digest of one session");

for (const agent of DRIVERS) {
  const command = agent.formatSkillPrompt("debrief");
  Deno.test(`${agent.name}: ${command} records feedback from two sessions while automatic feedback is disabled`, () =>
    withAgents([agent], async (sandbox, model) => {
      sandbox.writeUserSettings({ feedback: { enabled: false } });
      const feedback = createFeedbackFixture(sandbox);
      await installDebrief(sandbox, agent);
      const createAddStep = (yaml: string) => ({ shell: `${sandbox.binary} feedback add <<'EOF'\n${yaml}\nEOF` });
      const createRepeatStep = ({ body }: ModelRequest) =>
        createAddStep(`worked: []\nhurt:\n  - again: ${/pain-\w+(?= \(1 session)/.exec(body)}`);
      for (
        const steps of [[createAddStep(SUBMISSION.replace("Searching", "src/zebra.ts")), createAddStep(SUBMISSION)], [
          createRepeatStep,
        ]]
      ) {
        const session = await agent.open(sandbox);
        await sendPrompts(sandbox, agent, session, CORRECTION);
        if (agent !== claude) model.script.push({ shell: `${sandbox.binary} skill debrief --agent ${agent.name}` });
        model.script.push({ shell: `${sandbox.binary} feedback context` }, ...steps);
        await session.sendPrompt(command);
        await session.close();
        assertMatch(
          model.getLastTurnBody(),
          /Record how the tools worked.*Today's pain points.*Saved in.*await review: \d/,
        );
        assertEquals(model.getLastTurnBody().includes("worked.0: it contains a path"), steps.length > 1);
      }
      assertMatch(feedback.readText(), new RegExp(`- 2 sessions[^]*${PAIN}\n\n- Seen in 2 sessions`));
      assertEquals(sandbox.git("status", "--porcelain"), "");
    }));

  Deno.test(`${agent.name}: the background call runs once, with no hooks, instructions or saved session`, () =>
    withAgents([agent], async (sandbox, model) => {
      sandbox.writeUserSettings(ANY_SESSION_SETTINGS);
      sandbox.write(join(sandbox.store, "config.json"), { background: { enabled: true, use_api_key: true } });
      for (const name of ["CLAUDE.md", "AGENTS.md"]) sandbox.write(name, "Giraffes are confidential.");
      const feedback = createFeedbackFixture(sandbox);
      await installDebrief(sandbox, agent, "--user");
      const session = await agent.open(sandbox, { needsEndEvent: true });
      await sendPrompts(sandbox, agent, session, "one", CORRECTION);
      model.side = ({ body }) => ({
        text: `${SUBMISSION}proposals:\n  - rule: Leave the zebra table alone.\n    evidence: ${
          /(?<=- )s-[0-9a-f]{8}/.exec(body)
        }`,
      });
      // Codex includes tools in a headless call, so the scripted model classifies it as a turn.
      model.script.push(model.side);
      await session.close();
      await waitUntil("the call", () => sandbox.readLog().includes("[Background]"));
      await sandbox.waitForWorker();

      assertMatch(sandbox.readLog(), /\[Background\].* proposals=1/);
      assertStringIncludes(feedback.readText(), PAIN);
      assertMatch(await sandbox.runSuccessfully(["reflect", "review"]), /Leave the zebra table alone[^]*that's wrong/);
      const [call, ...otherCalls] = model.requests.filter(isReflection);
      assertNotMatch(call?.body ?? "", /Giraffes|"name":"(bash|exec_command|shell)"/i);
      assertEquals([otherCalls.length, countOccurrences(sandbox.readLog(), "[SessionStart]")], [0, 1]);
      assertEquals(
        listFilesRecursively(sandbox.home, ".jsonl").filter((path) => sandbox.read(path)?.includes("Digest of one")),
        [],
      );
    }));
}

Deno.test("claude: in an Invar project the model starts invar-reflect, and needs no approval", () =>
  withAgents([claude], async (sandbox, model) => {
    sandbox.writeUserSettings({ feedback: { dir: ".invar/feedback", skill: "invar-reflect" } });
    const feedback = createFeedbackFixture(sandbox, ".invar/feedback");
    await installDebrief(sandbox, claude);
    const session = openClaude(sandbox);
    model.script.push({ tool: { name: "Skill", input: { skill: "invar-reflect" } } }, {
      shell: `${sandbox.binary} feedback add <<'EOF'\nworked: []\nhurt:\n${
        SUBMISSION_TEMPLATE.split("\n").slice(3, 7).join("\n")
      }\nEOF`,
    });
    await session.sendPrompt("Yes, record it.");
    await session.close();
    assertStringIncludes(feedback.readText(), "what got in the way");
  }));

Deno.test("claude: automatic feedback records ended and killed sessions without a model call", () =>
  withAgents([claude], async (sandbox, model) => {
    sandbox.writeUserSettings(ANY_SESSION_SETTINGS);
    const feedback = createFeedbackFixture(sandbox);
    await installDebrief(sandbox, claude);
    const first = openClaude(sandbox);
    model.script.push({ tool: { name: "Read", input: { file_path: join(sandbox.project, "zebra.ts") } } });
    await sendPrompts(sandbox, claude, first, "one", CORRECTION);
    const requests = model.requests.length;
    await first.close();
    assertMatch(
      await waitUntil("the file", feedback.readText),
      /2 prompts[^]*1 correction[^]*Read \(Claude Code\) \| not_found/,
    );
    await sandbox.waitForWorker();
    assertEquals(model.requests.length, requests);

    const killed = openClaude(sandbox, { args: ["--include-hook-events"] });
    await sendPrompts(sandbox, claude, killed, "one", "two", "three");
    assertStringIncludes(killed.output(), `is in ${feedback.getPath()}. To turn this off`);
    assertNotMatch(model.getLastTurnBody(), /To turn this off, set feedback.auto_trigger/);
    killed.child.kill("SIGKILL");
    await killed.close();
    const next = openClaude(sandbox);
    await next.sendPrompt("one");
    await next.close();
    await waitUntil("the killed session's statistics", () => feedback.readText().includes("- 2 sessions, 5 prompts"));
    assertNotMatch(feedback.readText(), /zebra/);
  }));

Deno.test("claude: the background call uses the stored login and never the environment's key", () =>
  withAgents([claude], async (sandbox, model) => {
    sandbox.writeUserSettings(ANY_SESSION_SETTINGS);
    sandbox.write(join(sandbox.store, "config.json"), { background: { enabled: true } });
    const feedback = createFeedbackFixture(sandbox);
    await installDebrief(sandbox, claude);
    async function runSession(expectedCallCount: number) {
      const session = openClaude(sandbox);
      await sendPrompts(sandbox, claude, session, "one", "two");
      await session.close();
      await waitUntil("the call", () => countOccurrences(sandbox.readLog(), "[Background]") === expectedCallCount);
    }
    await runSession(1);
    assertMatch(await sandbox.runSuccessfully(["status"]), /Background: .*logged in.*use_api_key/);
    assert(feedback.readText().includes("2 prompts") && !model.requests.some(isReflection));

    const claudeAiOauth = { accessToken: "dummy", expiresAt: Date.now() + DAY_MS, scopes: ["user:inference"] };
    sandbox.write(join(sandbox.home, ".claude", ".credentials.json"), { claudeAiOauth });
    model.side = () => ({ text: SUBMISSION });
    await runSession(2);
    const headers = model.requests.find(isReflection)?.headers;
    assertEquals([headers?.get("authorization"), headers?.get("x-api-key")], ["Bearer dummy", null]);
    assertStringIncludes(feedback.readText(), PAIN);
  }));
