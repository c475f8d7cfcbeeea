import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { countOccurrences } from "../support/sandbox.ts";
import { claude, openClaude } from "./claude.ts";
import { installDebrief, sendPrompts, withAgents } from "./harness.ts";

Deno.test("claude: a rule with --paths reaches the model once, after it reads a matching file", () =>
  withAgents([claude], async (sandbox, model) => {
    await installDebrief(sandbox, claude);
    const rules = {
      "Feed the okapi.": ["--paths", "web/**"],
      "Feed the zebra.": ["--paths", "./web/"],
      "Feed the tapir.": ["--paths", "*.{ts,tsx}", "--all-projects"],
      "Feed the llama.": ["--paths", "docs/**"],
    };
    for (const [text, flags] of Object.entries(rules)) await sandbox.runSuccessfully(["rules", "add", text, ...flags]);
    model.script.push({ tool: { name: "Read", input: { file_path: sandbox.write("web/src/a.ts", "export {};\n") } } });
    const session = openClaude(sandbox);
    await session.sendPrompt("hello");
    await session.close();
    assertEquals(
      model.getTurnRequests().map(({ body }) => Object.keys(rules).map((text) => countOccurrences(body, text))),
      [[0, 0, 0, 0], [1, 1, 1, 0]],
    );
  }));

Deno.test("claude: a remember: prompt tells the model the command that accepts it", () =>
  withAgents([claude], async (sandbox, model) => {
    await installDebrief(sandbox, claude);
    const session = openClaude(sandbox);
    await sendPrompts(sandbox, claude, session, "remember: feed the zebra first", "go on");
    await session.close();
    assertMatch(model.getLastTurnBody(), /debrief rules accept p-\w{8}/);
    assertStringIncludes(await sandbox.runSuccessfully(["rules", "accept"]), "feed the zebra first");
  }));

Deno.test("claude: the reflect skill may test a check, but needs permission to add a rule", () =>
  withAgents([claude], async (sandbox, model) => {
    await installDebrief(sandbox, claude);
    const program = /Bash\((.*?) skill/.exec(sandbox.read(".claude/skills/reflect/SKILL.md"))[1];
    model.script.push(
      { shell: `${program} rules test --deny-command 'npm install' --json` },
      { shell: `${program} rules add 'Use pnpm.' --deny-command 'npm install'` },
    );
    const session = openClaude(sandbox);
    await session.sendPrompt("/reflect");
    await session.close();
    assertStringIncludes(model.getLastTurnBody(), "match_count");
    assertEquals([model.getTurnRequests().length, (await sandbox.runJson(["rules"])).rules], [3, []]);
  }));
