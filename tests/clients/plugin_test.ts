import { assert, assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { ROOT } from "../../tools/provide.ts";
import { PLUGIN_DIR } from "../../tools/write_plugin.ts";
import { countOccurrences, type Sandbox } from "../support/sandbox.ts";
import { claude, openClaude } from "./claude.ts";
import { addToPath } from "./driver.ts";
import { installDebrief, sendPrompts, withAgents } from "./harness.ts";
import type { Model } from "./model.ts";

const DEVELOPMENT_PLUGIN_DIR = join(ROOT, PLUGIN_DIR);

async function runClaude(sandbox: Sandbox, ...args: string[]) {
  const { code, out, err } = await sandbox.exec(join(sandbox.rootDir, "bin", "claude"), args);
  assertEquals(code, 0, out + err);
  return out + err;
}

/** Replaces `claude` on PATH with a script that starts it through `debrief claude`. */
function installLauncherShim(sandbox: Sandbox) {
  const [realBinDir, path] = [join(sandbox.rootDir, "real"), join(sandbox.rootDir, "bin", "claude")];
  Deno.mkdirSync(realBinDir);
  Deno.renameSync(path, join(realBinDir, "claude"));
  Deno.writeTextFileSync(path, `#!/bin/sh\nPATH='${realBinDir}':$PATH exec '${sandbox.binary}' claude "$@"\n`, {
    mode: 0o755,
  });
}

/** Each function installs the plugin by one method, and returns the arguments for Claude Code. */
const INSTALL_METHODS: Record<string, (sandbox: Sandbox, model: Model) => Promise<string[]> | string[]> = {
  automatic: (sandbox) => (installLauncherShim(sandbox), []),
  development: (
    sandbox,
    model,
  ) => (addToPath(sandbox, model, { debrief: sandbox.binary }), ["--plugin-dir", DEVELOPMENT_PLUGIN_DIR]),
  manual: async (sandbox) => (await sandbox.runSuccessfully(["plugin", "install"]), []),
  async marketplace(sandbox, model) {
    addToPath(sandbox, model, { debrief: sandbox.binary });
    await runClaude(sandbox, "plugin", "marketplace", "add", ROOT);
    await runClaude(sandbox, "plugin", "install", "debrief@debrief");
    return [];
  },
  async "all at once, with init"(sandbox) {
    await installDebrief(sandbox, claude);
    await installDebrief(sandbox, claude, "--user");
    await sandbox.runSuccessfully(["plugin", "install"]);
    installLauncherShim(sandbox);
    return [];
  },
};

for (const [method, setUp] of Object.entries(INSTALL_METHODS)) {
  Deno.test(`plugin (${method}) handles each event of a session once`, () =>
    withAgents([claude], async (sandbox, model) => {
      sandbox.writeUserSettings({ feedback: { min_messages: 3 } });
      const args = await setUp(sandbox, model);
      const session = openClaude(sandbox, { args });
      await sendPrompts(
        sandbox,
        claude,
        session,
        "one",
        "No, that's wrong. Don't touch the zebra table.",
        "three",
        "four",
      );
      assertEquals(model.getTurnRequests().map(({ body }) => countOccurrences(body, "has reached 3")).toSpliced(2, 1), [
        0,
        0,
        1,
      ]);
      await session.compact();
      await session.sendPrompt("/debrief:debrief-status");
      assertEquals(countOccurrences(model.getLastTurnBody(), "Debrief handover from"), 1);
      assertMatch(model.getLastTurnBody(), new RegExp(`Session ID: +${session.id()}.*Prompts: +4;`));
      await session.close();
      assertNotMatch(session.output(), /hook error|failed with|non-blocking|"outcome":"error"/i);
      assertEquals(countOccurrences(sandbox.readLog(), "[SessionStart]"), 1);
      const { totals } = await sandbox.runJson(["report"]);
      assertEquals([totals.sessions, totals.prompts, totals.tokens.output], [1, 4, model.served.turn.output]);
      assertEquals(sandbox.git("status", "--porcelain"), "");
      const { ok, findings } = await sandbox.runJson(["doctor", ...args]);
      assertEquals([ok, findings.length], [true, method.includes("init") ? 1 : 0]);
    }));
}

Deno.test("claude plugin validate accepts every plugin copy and the marketplace", () =>
  withAgents([claude], async (sandbox) => {
    await sandbox.runSuccessfully(["plugin", "install", "--live-tools"]);
    assertMatch(await sandbox.runSuccessfully(["claude", "--version"]), /Claude Code/);
    const copies = [join(sandbox.store, "claude-plugin"), join(sandbox.home, ".claude", "skills", "debrief-plugin")];
    for (const directory of [ROOT, DEVELOPMENT_PLUGIN_DIR, ...copies]) {
      const output = await runClaude(sandbox, "plugin", "validate", directory);
      assertMatch(output, /Validation passed$/m);
    }
  }));

Deno.test("debrief claude forwards its arguments to the agent", () =>
  withAgents([claude], async (sandbox, model) => {
    assertEquals(await sandbox.runSuccessfully(["claude", "say something", "-p"]), "ok\n");
    assertStringIncludes(model.getLastTurnBody(), "say something");
    assertMatch(await sandbox.runSuccessfully(["claude", "mcp", "list"]), /No MCP servers/);
    const { code, err } = await sandbox.run(["claude", "--no-such-flag"]);
    assert(code === 1 && err.includes("unknown option"), err);
  }));
