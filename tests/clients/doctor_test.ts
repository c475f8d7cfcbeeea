import { assert, assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import type { Diagnosis } from "../../core/doctor/diagnose.ts";
import { removePath } from "../../core/system/fs.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { DRIVERS } from "./agents.ts";
import { claude } from "./claude.ts";
import { addToPath } from "./driver.ts";
import { codex } from "./codex.ts";
import { installDebrief, sendPrompts, withAgents } from "./harness.ts";

const runDoctor = async (sandbox: Sandbox, cwd?: string): Promise<Diagnosis> =>
  JSON.parse((await sandbox.run(["doctor", "--json"], { cwd })).out);
const getFindingsText = async (sandbox: Sandbox) =>
  (await runDoctor(sandbox)).findings.map(({ what }) => what).join("\n");

for (const agent of DRIVERS) {
  for (const flags of [[], ["--user", "--live-tools"], ["--shared"]]) {
    Deno.test(`${agent.name}: doctor reports working hooks after ${["init", ...flags].join(" ")}`, () =>
      withAgents([agent], async (sandbox, model) => {
        if (flags.includes("--shared")) addToPath(sandbox, model, { debrief: sandbox.binary });
        await installDebrief(sandbox, agent, ...flags);
        const fresh = await runDoctor(sandbox);
        assertEquals([fresh.ok, fresh.findings, fresh.installs.length, model.requests], [true, [], 1, []]);
        assert(fresh.installs[0]?.hooks.every(({ ms, last_fired }) => ms && !last_fired));
        const session = await agent.open(sandbox);
        await sendPrompts(sandbox, agent, session, "one");
        const fired = (await runDoctor(sandbox)).installs[0]?.hooks.filter(({ last_fired }) => last_fired);
        await session.close();
        assertEquals(fired?.map(({ event }) => event), ["SessionStart", "UserPromptSubmit", "Stop"]);
      }));
  }
}

Deno.test("codex: doctor reports each reason for which Codex skips hooks", () =>
  withAgents([codex], async (sandbox) => {
    await sandbox.runSuccessfully(["init", "--codex", "--yes"]);
    const getLevels = async () => (await runDoctor(sandbox)).findings.map(({ level }) => level);
    assertEquals(await getLevels(), ["pending"]);
    await codex.trust(sandbox);
    const worktree = sandbox.createWorktree();
    assertMatch((await runDoctor(sandbox, worktree)).findings[0]?.what ?? "", /linked worktree that has no \.codex/);
    Deno.mkdirSync(join(worktree, ".codex"));
    assertEquals((await runDoctor(sandbox, worktree)).findings, []);
    sandbox.write(".codex/hooks.json", sandbox.read(".codex/hooks.json")?.replace('"timeout": 10', '"timeout": 11'));
    assertMatch(await getFindingsText(sandbox), /^Codex skips 1 hook in/);
    const config = join(sandbox.home, ".codex", "config.toml");
    sandbox.write(config, sandbox.read(config)?.replace('trust_level = "trusted"', 'trust_level = "untrusted"'));
    assertMatch(await getFindingsText(sandbox), /^Codex does not load .* not trusted/);
    removePath(config);
    assertEquals(await getLevels(), ["pending"]);
  }));

Deno.test("claude: doctor rejects a settings file exactly when the agent runs none of its hooks", () =>
  withAgents([claude], async (sandbox) => {
    await installDebrief(sandbox, claude);
    const path = ".claude/settings.local.json";
    const text = sandbox.read(path) ?? "";
    const additions = [
      '"feedback": {},',
      '"somethingNew": 1,',
      '"disableAllHooks": false,',
      '"disableAllHooks": true,',
      '"disableAllHooks": "false",',
      "// a comment\n",
      '"model": 5,',
      '"env": [],',
      '"env": { "DEBRIEF_DISABLE": "1" },',
      '"statusLine": "x",',
      '"enabledPlugins": [],',
      '"cleanupPeriodDays": "30",',
      '"includeCoAuthoredBy": "no",',
    ];
    const texts = [
      ...additions.map((added) => text.replace("{", `{${added}`)),
      `\uFEFF${text}`,
      text.replace('"allow"', '"deny": "Bash", "allow"'),
      text.replace('"hooks": {', '"hooks": { "PreToolUse": [{ "hooks": [{ "type": "skill" }] }],'),
    ];
    const disagreements = [];
    for (const edited of texts) {
      sandbox.write(path, edited);
      await sandbox.waitForWorker();
      removePath(join(sandbox.store, "debrief.log"));
      await sandbox.exec(join(sandbox.rootDir, "bin", "claude"), ["-p", "hello"]);
      const fired = sandbox.readLog().includes("[SessionStart]");
      if ((await runDoctor(sandbox)).ok !== fired) disagreements.push({ fired, edited: edited.slice(0, 90) });
    }
    assertEquals(disagreements, []);
  }));
