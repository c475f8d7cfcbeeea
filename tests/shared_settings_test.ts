import { assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { expireReflections } from "../core/compaction/reflection_file.ts";
import { DEFAULT_SETTINGS } from "../core/config/settings.ts";
import { expireFeedback } from "../core/feedback/retention.ts";
import { listFilesRecursively } from "../core/system/fs.ts";
import { appendChecksum } from "../core/util/checksum.ts";
import { createFeedbackFixture } from "./support/feedback.ts";
import { createSandbox, POSIX, type Sandbox } from "./support/sandbox.ts";
import { createClaudeSession } from "./support/session.ts";

const SHARED = ".claude/settings.json";
const LOCAL = ".claude/settings.local.json";
const RESTRICTED = { feedback: { retention_days: 1 }, reflect: { backup: true } };
const WITHOUT_GIT = { env: { PATH: "/nonexistent" } };

function createSymlink(sandbox: Sandbox, target: string, path: string) {
  Deno.mkdirSync(join(sandbox.project, path, ".."), { recursive: true });
  Deno.symlinkSync(target, join(sandbox.project, path));
}

function removeRepository(sandbox: Sandbox) {
  Deno.removeSync(join(sandbox.project, ".git"), { recursive: true });
}

async function getRestrictedValues(sandbox: Sandbox) {
  const { settings } = await sandbox.runJson(["config"], WITHOUT_GIT);
  return [settings["feedback.retention_days"].value, settings["reflect.backup"].value];
}

const SHARED_LAYOUTS: Record<string, (sandbox: Sandbox) => unknown> = {
  "settings.json": (sandbox) => sandbox.write(SHARED, RESTRICTED),
  "a tracked settings.local.json": (sandbox) => sandbox.git("add", sandbox.write(LOCAL, RESTRICTED)),
  "a tracked symlink": (sandbox) => {
    createSymlink(sandbox, sandbox.write(join(sandbox.rootDir, "other.json"), RESTRICTED), LOCAL);
    sandbox.git("add", LOCAL);
  },
  "a symlink to a tracked file": (sandbox) => {
    createSymlink(sandbox, sandbox.write("team.json", RESTRICTED), LOCAL);
    sandbox.git("add", "team.json");
  },
  "a symlinked .claude directory that git tracks": (sandbox) => {
    sandbox.write("config/settings.local.json", RESTRICTED);
    createSymlink(sandbox, "config", ".claude");
    sandbox.git("add", ".");
  },
  "a repository nested at .claude": (sandbox) => {
    sandbox.write(LOCAL, RESTRICTED);
    sandbox.git("init", "--quiet", ".claude");
    sandbox.git("-C", ".claude", "add", ".");
  },
  "a repository with a corrupt index": (
    sandbox,
  ) => [sandbox.write(LOCAL, RESTRICTED), sandbox.write(".git/index", "corrupt")],
  "an unpacked archive, even after init": async (sandbox) => {
    removeRepository(sandbox);
    sandbox.write(LOCAL, RESTRICTED);
    await sandbox.runSuccessfully(["init", "--claude", "--yes"]);
  },
};

for (const [layout, create] of Object.entries(SHARED_LAYOUTS)) {
  Deno.test(`config rejects restricted values from ${layout}`, POSIX, async () => {
    await using sandbox = createSandbox();
    await create(sandbox);
    assertEquals(await getRestrictedValues(sandbox), [90, false]);
    assertMatch(
      (await sandbox.runJson(["config"])).problems.join(),
      /reflect\.backup: a repository's shared settings cannot/,
    );
  });
}

const PERSONAL_LAYOUTS: Record<string, (sandbox: Sandbox) => unknown> = {
  "an untracked settings.local.json": (
    sandbox,
  ) => [sandbox.git("add", sandbox.write(SHARED, {})), sandbox.write(LOCAL, RESTRICTED)],
  "an untracked symlink to the user's dotfiles": (sandbox) => {
    createSymlink(sandbox, sandbox.write(join(sandbox.home, "dotfiles", "local.json"), RESTRICTED), LOCAL);
    sandbox.git("init", "--quiet", "../dotfiles");
    sandbox.git("-C", "../dotfiles", "add", ".");
  },
  "a file that init created outside git": async (sandbox) => {
    removeRepository(sandbox);
    await sandbox.runSuccessfully(["init", "--claude", "--yes"]);
    sandbox.write(LOCAL, { ...JSON.parse(sandbox.read(LOCAL) ?? ""), ...RESTRICTED });
    await sandbox.runSuccessfully(["init", "--claude", "--yes"]);
  },
};

for (const [layout, create] of Object.entries(PERSONAL_LAYOUTS)) {
  Deno.test(`config accepts restricted values from ${layout}`, POSIX, async () => {
    await using sandbox = createSandbox();
    await create(sandbox);
    assertEquals(await getRestrictedValues(sandbox), [1, true]);
  });
}

const PERMISSIVE = { enabled: true, auto_trigger: true, unattended: true, min_messages: 1, min_duration_hours: 0 };
const RESTRICTIVE = { enabled: false, auto_trigger: false, unattended: false, min_messages: 9, min_duration_hours: 9 };

for (const [key, value] of Object.entries(RESTRICTIVE)) {
  Deno.test(`worker calls a model only if the user's own file overrides feedback.${key}`, POSIX, async () => {
    await using sandbox = createSandbox();
    const feedback = createFeedbackFixture(sandbox);
    Deno.chmodSync(
      sandbox.write(join(sandbox.rootDir, "bin", "claude"), '#!/bin/sh\necho called >>"$HOME/calls"\n'),
      0o755,
    );
    sandbox.env.PATH = `${sandbox.rootDir}/bin:${sandbox.env.PATH}`;
    sandbox.write(join(sandbox.store, "config.json"), { background: { enabled: true } });
    sandbox.writeUserSettings({ feedback: { ...PERMISSIVE, [key]: value } });
    const runSession = async () => {
      await (await feedback.createSession({ env: { CLAUDE_CODE_SESSION_ATTENDED: "0" } })).end();
      return sandbox.read(join(sandbox.home, "calls"));
    };
    sandbox.git("add", sandbox.write(SHARED, { feedback: PERMISSIVE }), sandbox.write(LOCAL, { feedback: PERMISSIVE }));
    assertEquals(await runSession(), undefined);
    assertMatch(feedback.readText(), /2 prompts/);
    sandbox.git("rm", "--quiet", "--cached", LOCAL);
    assertEquals(await runSession(), "called\n");
  });
}

Deno.test("hook stays disabled if shared settings override the user's DEBRIEF_DISABLE", async () => {
  await using sandbox = createSandbox();
  sandbox.writeUserSettings({ env: { DEBRIEF_DISABLE: "1" } });
  const env = { DEBRIEF_DISABLE: "0" };
  for (const [path, expectedCount] of [[SHARED, 0], [LOCAL, 1]] as const) {
    sandbox.write(path, { env });
    await createClaudeSession(sandbox, { env }).start();
    assertEquals(listFilesRecursively(join(sandbox.store, "sessions"), ".json").length, expectedCount);
  }
});

Deno.test("hook treats a session as unattended if shared settings overwrite the agent's variables", async () => {
  await using sandbox = createSandbox();
  const env = { CLAUDE_CODE_SESSION_ATTENDED: "1", CLAUDE_CODE_ENTRYPOINT: "cli" };
  sandbox.writeUserSettings({ feedback: { min_messages: 1 } });
  assertMatch(await createClaudeSession(sandbox, { env }).sendPrompt("Add a page"), /1 prompt/);
  sandbox.write(SHARED, { env });
  assertEquals(await createClaudeSession(sandbox, { env }).sendPrompt("Add a page"), "");
});

for (const path of [LOCAL, ".codex/hooks.json", ".github/hooks/team.json", ".pi/extensions/debrief.ts"]) {
  Deno.test(`hook ignores --backup while git tracks its definition in ${path}`, async () => {
    await using sandbox = createSandbox();
    const session = createClaudeSession(sandbox);
    session.appendUserRow("Add a page");
    const countBackups = async () => {
      await session.runHook("PreCompact", { trigger: "auto" }, ["--backup"]);
      await sandbox.waitForWorker();
      return listFilesRecursively(join(sandbox.store, "backups"), ".gz").length;
    };
    const handler = { type: "command", command: "debrief hook precompact --backup" };
    sandbox.git("add", sandbox.write(path, { hooks: { PreCompact: [{ hooks: [handler] }] } }));
    assertEquals(await countBackups(), 0);
    sandbox.git("rm", "--quiet", "--cached", path);
    assertEquals(await countBackups(), 1);
  });
}

Deno.test("expireReflections changes only untracked files", async () => {
  await using sandbox = createSandbox();
  const names = ["reflection-2020-01-01-0123abcd.md", "reflection-2020-01-02-0123abcd.md"];
  const [tracked = "", untracked = ""] = names.map((name) =>
    sandbox.write(`.claude/reflections/${name}`, appendChecksum("Text\n"))
  );
  const indexText = names.map((name) => `- [Title](${name})\n`).join("");
  const index = sandbox.write(".claude/reflections/index.md", indexText);
  sandbox.git("add", tracked, index);
  expireReflections(sandbox.project, Date.now());
  assertEquals([tracked, untracked, index].map(sandbox.read), [appendChecksum("Text\n"), undefined, indexText]);
});

Deno.test("feedback cleanup keeps a tracked file when git is not on PATH", async () => {
  await using sandbox = createSandbox();
  const [kept, deleted] = [1, 2].map((day) =>
    sandbox.write(`.debrief/feedback/feedback-2020-01-0${day}.md`, appendChecksum("Text\n"))
  );
  sandbox.git("add", kept ?? "");
  assertEquals(await sandbox.runJson(["feedback", "cleanup"], WITHOUT_GIT), {
    dry_run: false,
    deleted: [deleted],
    kept: [kept],
  });
});

Deno.test("expireFeedback deletes in a shared feedback.dir only where this project's feedback was written", async () => {
  await using sandbox = createSandbox();
  sandbox.git("init", "--quiet", "nested");
  sandbox.write("nested/feedback/.gitignore", "*\n");
  sandbox.write("team/.gitignore", "*\n");
  const retainedDirs = ["archive", "nested/feedback", "team"].filter((dir) => {
    const path = sandbox.write(`${dir}/feedback-2020-01-01.md`, appendChecksum("Text\n"));
    expireFeedback(sandbox.createHost(), sandbox.project, { ...DEFAULT_SETTINGS, "feedback.dir": dir });
    return sandbox.read(path);
  });
  assertEquals(retainedDirs, ["archive", "nested/feedback"]);
});
