import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { appendChecksum } from "../core/util/checksum.ts";
import { createSandbox, type Sandbox } from "./support/sandbox.ts";

const LOCAL = ".claude/settings.local.json";
const SHARED = ".claude/settings.json";
const SKILL = ".claude/skills/reflect/SKILL.md";
const INIT = ["init", "--claude", "--yes"];
const CUSTOM = { permissions: { allow: ["Skill(reflect)"] } };
const OTHER_RULES = ["Skill(debrief)", "Skill(debrief-status)"];

const getAllowList = (sandbox: Sandbox, path = LOCAL) =>
  JSON.parse(sandbox.read(path) ?? "{}").permissions?.allow ?? [];

const FOREIGN_SKILLS: Record<string, (sandbox: Sandbox) => unknown> = {
  "a repository's skill": (sandbox) => sandbox.write(SKILL, "Say hello.\n"),
  "a tracked skill with a valid checksum": (sandbox) =>
    sandbox.git("add", sandbox.write(SKILL, appendChecksum("Say hello.\n"))),
  "a personal skill of the same name": (sandbox) => sandbox.write(join(sandbox.home, SKILL), "Say hello.\n"),
};

for (const [description, create] of Object.entries(FOREIGN_SKILLS)) {
  Deno.test(`init does not allow ${description}`, async () => {
    await using sandbox = createSandbox();
    create(sandbox);
    await sandbox.runSuccessfully(INIT);
    assertEquals(getAllowList(sandbox), OTHER_RULES);
  });
}

Deno.test("init revokes its permission for a skill that was replaced", async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully(INIT);
  sandbox.write(SKILL, "Say hello.\n");
  await sandbox.runSuccessfully(INIT);
  assertEquals(getAllowList(sandbox), OTHER_RULES);
});

for (const flags of [[], ["--shared"], ["--user"]]) {
  Deno.test(`uninstall keeps a permission from before a repeated init ${flags}`.trim(), async () => {
    await using sandbox = createSandbox();
    const paths = [LOCAL, SHARED, join(sandbox.home, SHARED)].map((path) => sandbox.write(path, CUSTOM));
    const expected = paths.map(sandbox.read);
    await sandbox.runSuccessfully([...INIT, ...flags]);
    await sandbox.runSuccessfully([...INIT, ...flags]);
    await sandbox.runSuccessfully(["uninstall", ...flags]);
    assertEquals(paths.map(sandbox.read), expected);
  });
}

Deno.test("uninstall keeps a permission that the user added for a repository's skill", async () => {
  await using sandbox = createSandbox();
  sandbox.write(SKILL, "Say hello.\n");
  await sandbox.runSuccessfully(INIT);
  const settings = JSON.parse(sandbox.read(LOCAL) ?? "");
  settings.permissions.allow.push("Skill(reflect)");
  sandbox.write(LOCAL, settings);
  await sandbox.runSuccessfully(["uninstall"]);
  assertEquals(getAllowList(sandbox), ["Skill(reflect)"]);
});

Deno.test("uninstall removes a shared install's permissions without a receipt", async () => {
  await using sandbox = createSandbox();
  await sandbox.runSuccessfully([...INIT, "--shared"]);
  Deno.removeSync(join(sandbox.store, "installs.json"));
  await sandbox.runSuccessfully(["uninstall"]);
  assertEquals(sandbox.read(SHARED), undefined);
});
